// Package backup moves all that a [store.KV] holds to and from a file of JSON
// Lines. It copies keys and values as bytes, so no feature can be left out.
// Start at [Export] and [Import].
//
// A file is a header, the items in the order of their keys, and a closing line
// with their count and checksum.
package backup

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"

	"contextweaver/internal/store"
)

const (
	kind   = "contextweaver export"
	format = 1
	// maxLineBytes holds the largest item in base64.
	maxLineBytes = store.MaxBatchBytes/3*4 + 1024
)

var errDamaged = errors.New("the file is not a whole export")

type header struct {
	Kind   string `json:"kind"`
	Format int    `json:"format"`
}

type item struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
}

func (it item) fitsAStore() bool {
	validKey := len(it.Key) > 0 && len(it.Key) <= store.MaxKeyBytes
	return validKey && len(it.Key)+len(it.Value) <= store.MaxBatchBytes
}

// A trailer is a file's closing line.
type trailer struct {
	Count  int    `json:"count"`
	SHA256 string `json:"sha256"`
}

// A digest counts and hashes the items of a file, to make or check its trailer.
type digest struct {
	count int
	hash  hash.Hash
}

func newDigest() *digest { return &digest{hash: sha256.New()} }

func (t *digest) add(it item) {
	t.count++
	fmt.Fprintf(t.hash, "%d %d ", len(it.Key), len(it.Value))
	t.hash.Write(it.Key)
	t.hash.Write(it.Value)
}

func (t *digest) trailer() trailer {
	return trailer{Count: t.count, SHA256: hex.EncodeToString(t.hash.Sum(nil))}
}

// read calls use for each item of a file. Damage may be found after use has seen
// some or all of them.
func read(r io.Reader, use func(item) error) (trailer, error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	if err := readHeader(lines); err != nil {
		return trailer{}, err
	}
	seen := newDigest()
	for number := 2; lines.Scan(); number++ {
		var line struct {
			item
			trailer
		}
		if json.Unmarshal(lines.Bytes(), &line) != nil {
			return trailer{}, damaged("line %d is cut or garbled", number)
		}
		if line.SHA256 != "" {
			return line.trailer, readEnd(lines, line.trailer, seen.trailer())
		}
		if !line.fitsAStore() {
			return trailer{}, damaged("line %d is no item that a store can hold", number)
		}
		seen.add(line.item)
		if err := use(line.item); err != nil {
			return trailer{}, err
		}
	}
	return trailer{}, stopped(lines, "its closing line is missing")
}

func readHeader(lines *bufio.Scanner) error {
	if !lines.Scan() {
		return stopped(lines, "it is empty")
	}
	var h header
	if json.Unmarshal(lines.Bytes(), &h) != nil || h.Kind != kind || h.Format < 1 {
		return damaged("its first line is not an export's header")
	}
	return store.RefuseNewer("the file", h.Format, format)
}

func readEnd(lines *bufio.Scanner, stated, seen trailer) error {
	if stated.Count != seen.Count {
		return damaged("it has %d items and should have %d", seen.Count, stated.Count)
	}
	if stated != seen {
		return damaged("its checksum does not match")
	}
	for lines.Scan() {
		if len(bytes.TrimSpace(lines.Bytes())) > 0 {
			return damaged("it goes on after its closing line")
		}
	}
	return lines.Err()
}

// stopped explains why there is no next line.
func stopped(lines *bufio.Scanner, atEnd string) error {
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return damaged("a line is longer than %d bytes", maxLineBytes)
	case err != nil:
		return err
	}
	return damaged("%s", atEnd)
}

func damaged(why string, args ...any) error {
	return fmt.Errorf("%w: %s; copy or export it again", errDamaged, fmt.Sprintf(why, args...))
}
