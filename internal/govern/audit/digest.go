package audit

import (
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
)

// ErrBadDigest means that a digest did not come from [Log.Verify].
var ErrBadDigest = errors.New("not a digest of the audit trail; copy the whole of it, from cw1 on")

// digest spells h as cw1-NUMBER-TIME-HASH-CHECK. The time says how long the link must stay, and
// the check keeps a slip in copying from looking like an attack.
func (h head) digest() string {
	text := fmt.Sprintf("cw1-%d-%.*s-%s", h.Number, timeDigits, h.Newest, h.Hash)
	return fmt.Sprintf("%s-%04x", text, crc32.ChecksumIEEE([]byte(text))>>16)
}

// parseDigest undoes [head.digest]. Of Newest, it returns only the time.
func parseDigest(text string) (head, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	parts := strings.Split(text, "-")
	if len(parts) != 5 {
		return head{}, ErrBadDigest
	}
	number, err := strconv.ParseUint(parts[1], 10, 64)
	h := head{Number: number, Newest: parts[2], Hash: parts[3]}
	if err != nil || number == 0 || h.digest() != text {
		return head{}, ErrBadDigest
	}
	return h, nil
}
