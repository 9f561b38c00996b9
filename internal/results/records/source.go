package records

import "bytes"

// A source is the text given to a splitter.
type source struct {
	data  []byte
	start int // where the content begins, after any byte order mark
	depth int // how many strings this text was unwrapped from
}

// head returns the start of the content, from which to guess its format.
func (s source) head() []byte {
	return s.data[s.start:min(s.start+sniffBytes, len(s.data))]
}

// lineAt returns the line that starts at data[i], without its LF or CRLF, and
// where the next line starts.
func lineAt(data []byte, i int) (line []byte, next int) {
	line, next = data[i:], len(data)
	if n := bytes.IndexByte(line, '\n'); n >= 0 {
		line, next = line[:n], i+n+1
	}
	if n := len(line); n > 0 && line[n-1] == '\r' {
		line = line[:n-1]
	}
	return line, next
}

// A lineCounter turns offsets into line numbers, at a cost that depends on the
// distance from the offset before.
type lineCounter struct {
	data             []byte
	offset, newlines int
}

func (c *lineCounter) at(offset int) int {
	if offset >= c.offset {
		c.newlines += bytes.Count(c.data[c.offset:offset], []byte{'\n'})
	} else {
		c.newlines -= bytes.Count(c.data[offset:c.offset], []byte{'\n'})
	}
	c.offset = offset
	return c.newlines + 1
}

func isBlank(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 }
func isDigit(c byte) bool      { return '0' <= c && c <= '9' }
