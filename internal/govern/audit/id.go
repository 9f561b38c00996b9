package audit

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
)

// An id is hexadecimal: microseconds since 1970, then a serial number that
// each log starts at random.
const (
	timeDigits = 14
	idDigits   = 24
)

func makeID(t time.Time, serial uint64) string {
	var raw [16]byte
	const maxMicros = 1<<(4*timeDigits) - 1
	micros := min(max(t.UnixMicro(), 0), maxMicros)
	binary.BigEndian.PutUint64(raw[:], uint64(micros)<<8)      // the first 7 bytes
	binary.BigEndian.PutUint64(raw[timeDigits/2:], serial<<24) // the next 5
	return hex.EncodeToString(raw[:idDigits/2])
}

// idFloor sorts after the ids from before t, and before all others.
func idFloor(t time.Time) string { return makeID(t, 0)[:timeDigits] }

// idTime returns the time that an id starts with.
func idTime(id string) time.Time {
	micros, _ := strconv.ParseInt(id[:min(len(id), timeDigits)], 16, 64)
	return time.UnixMicro(micros).UTC()
}

func validID(id string) bool {
	return len(id) == idDigits && strings.Trim(id, "0123456789abcdef") == ""
}
