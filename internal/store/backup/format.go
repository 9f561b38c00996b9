// Package backup moves all that a [store.KV] holds to and from a file of JSON
// Lines. It copies keys and values as bytes, so no feature can be left out.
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

type closing struct {
	Count  int    `json:"count"`
	SHA256 string `json:"sha256"`
}

// A tally follows the items of a file, to give its closing line.
type tally struct {
	count int
	hash  hash.Hash
}

func newTally() *tally { return &tally{hash: sha256.New()} }

func (t *tally) add(it item) {
	t.count++
	fmt.Fprintf(t.hash, "%d %d ", len(it.Key), len(it.Value))
	t.hash.Write(it.Key)
	t.hash.Write(it.Value)
}

func (t *tally) closing() closing {
	return closing{Count: t.count, SHA256: hex.EncodeToString(t.hash.Sum(nil))}
}

// read hands each item to use. Only its result says whether the file was whole.
func read(r io.Reader, use func(item) error) (closing, error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	if err := readHeader(lines); err != nil {
		return closing{}, err
	}
	seen := newTally()
	for lines.Scan() {
		var line struct {
			item
			closing
		}
		if json.Unmarshal(lines.Bytes(), &line) != nil {
			return closing{}, damaged("line %d is cut or garbled", seen.count+2)
		}
		if line.SHA256 != "" {
			return line.closing, readEnd(lines, line.closing, seen.closing())
		}
		if len(line.Key) == 0 || len(line.Key) > store.MaxKeyBytes || len(line.Key)+len(line.Value) > store.MaxBatchBytes {
			return closing{}, damaged("line %d is no item that a store can hold", seen.count+2)
		}
		seen.add(line.item)
		if err := use(line.item); err != nil {
			return closing{}, err
		}
	}
	return closing{}, stopped(lines, "its closing line is missing")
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

func readEnd(lines *bufio.Scanner, stated, seen closing) error {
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
