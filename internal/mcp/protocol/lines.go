package protocol

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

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
	line := messageBuffer{limit: r.limit}
	for {
		part, err := r.in.ReadSlice('\n')
		line.add(part)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if line.size == 0 {
			return nil, err
		}
		data, err := line.finish()
		return bytes.TrimRight(data, "\r\n"), err
	}
}
