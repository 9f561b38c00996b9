package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
)

// edgeBytes is how much of each end of an oversized message is searched for its id.
const edgeBytes = 1 << 10

// A TooLargeError reports a message that was skipped for its size.
type TooLargeError struct {
	Limit int64
	// Message has the id and method, where they could be made out.
	Message Message
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the message is larger than the limit of %d bytes", e.Limit)
}

// A LineReader reads lines of any length up to a limit.
type LineReader struct {
	in    *bufio.Reader
	limit int64
}

// NewLineReader reads lines of at most limit bytes from r.
func NewLineReader(r io.Reader, limit int64) *LineReader {
	return &LineReader{in: bufio.NewReaderSize(r, 64<<10), limit: limit}
}

// Next returns the next line without its line end. The line is the caller's
// to keep. After a [TooLargeError], reading can go on with the line that follows.
func (r *LineReader) Next() ([]byte, error) {
	var parts [][]byte
	for size := int64(0); ; {
		part, err := r.in.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if size += int64(len(part)); size > r.limit {
			parts = append(parts, part)
			return nil, r.skip(parts, more)
		}
		if more {
			parts = append(parts, bytes.Clone(part))
			continue
		}
		if err != nil && size == 0 {
			return nil, err
		}
		return bytes.TrimRight(join(parts, part), "\r\n"), nil
	}
}

// join returns a copy of a message that was read in parts, which touches less memory than a growing buffer would.
func join(parts [][]byte, last []byte) []byte {
	const hugeBytes = 8 << 20
	if parts == nil {
		return bytes.Clone(last)
	}
	whole := bytes.Join(append(parts, last), nil)
	if len(whole) > hugeBytes {
		// The collector has just seen the message twice, and would let the heap grow to four times
		// its size. Freed now, the parts are the memory into which its text is unquoted.
		clear(parts)
		go runtime.GC()
	}
	return whole
}

// skip discards the rest of a line that began with parts.
func (r *LineReader) skip(parts [][]byte, more bool) error {
	head := bytes.Clone(parts[0][:min(len(parts[0]), edgeBytes)])
	var tail []byte
	keep := func(part []byte) {
		tail = append(tail[max(0, len(tail)-edgeBytes):], part[max(0, len(part)-edgeBytes):]...)
	}
	for _, part := range parts[max(0, len(parts)-2):] {
		keep(part)
	}
	for more {
		part, err := r.in.ReadSlice('\n')
		more = errors.Is(err, bufio.ErrBufferFull)
		keep(part)
	}
	return &TooLargeError{Limit: r.limit, Message: salvage(head, tail)}
}
