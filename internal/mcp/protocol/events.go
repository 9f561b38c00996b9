package protocol

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
	"strings"
	"time"
)

// maxFieldBytes bounds an event's name, id and retry; a longer one is ignored.
const maxFieldBytes = 4 << 10

// An Event is a server-sent event. Its Data is the receiver's to keep.
type Event struct {
	Name string
	Data []byte
}

// An EventReader reads a text/event-stream.
type EventReader struct {
	// LastID is the id to resume from: the last one in an event that came whole.
	LastID string
	// Retry is how long the server wants a client to wait before it reconnects, or 0.
	Retry time.Duration

	in      *bufio.Reader
	limit   int64
	afterCR bool // a line feed that comes next belongs to the last line's end
}

// NewEventReader reads events with at most limit bytes of data from r.
func NewEventReader(r io.Reader, limit int64) *EventReader {
	return &EventReader{in: bufio.NewReaderSize(r, 16<<10), limit: limit}
}

// Resume goes on with a new stream, keeping LastID and Retry.
func (r *EventReader) Resume(in io.Reader) {
	r.in.Reset(in)
	r.afterCR = false
}

// Next returns the next event that has data. After a [TooLargeError], reading
// can go on. An event that the end of the stream cuts short is dropped.
func (r *EventReader) Next() (Event, error) {
	name, id, data, begun := "", r.LastID, gatherer{limit: r.limit}, false
	for {
		field, hasValue, err := r.field()
		if err != nil {
			return Event{}, err
		}
		var value []byte
		keep := func(part []byte) { value = append(value, part[:min(len(part), maxFieldBytes+1-len(value))]...) }
		if field == "data" {
			if begun {
				data.add([]byte{'\n'})
			}
			keep, begun = data.add, true
		}
		if hasValue {
			if err := r.value(keep); err != nil {
				return Event{}, err
			}
		}
		switch {
		case len(value) > maxFieldBytes:
		case field == "event":
			name = string(value)
		case field == "id" && !bytes.ContainsRune(value, 0):
			id = string(value)
		case field == "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				r.Retry = time.Duration(ms) * time.Millisecond
			}
		case field == "" && !hasValue:
			if r.LastID = id; data.size > 0 {
				whole, err := data.finish()
				return Event{Name: name, Data: whole}, err
			}
			name, begun = "", false
		}
	}
}

// field reads a line up to its colon, or its end if it has none. It cuts short a name too long to be known.
func (r *EventReader) field() (name string, hasValue bool, err error) {
	for read := make([]byte, 0, 16); ; {
		b, err := r.in.ReadByte()
		if err != nil {
			return "", false, err
		}
		afterCR := r.afterCR
		r.afterCR = b == '\r'
		switch {
		case b == '\n' && afterCR:
		case b == ':' || b == '\n' || b == '\r':
			return strings.TrimPrefix(string(read), "\ufeff"), b == ':', nil
		case len(read) < cap(read):
			read = append(read, b)
		}
	}
}

// value passes the rest of a line to keep, in parts that are only valid during the call.
func (r *EventReader) value(keep func([]byte)) error {
	for first := true; ; first = false {
		if _, err := r.in.Peek(1); err != nil {
			return err
		}
		buffered, _ := r.in.Peek(r.in.Buffered())
		part, _, _ := bytes.Cut(buffered, []byte{'\n'})
		part, _, r.afterCR = bytes.Cut(part, []byte{'\r'})
		used := len(part)
		if first {
			part = bytes.TrimPrefix(part, []byte{' '})
		}
		keep(part)
		_, _ = r.in.Discard(min(used+1, len(buffered)))
		if used < len(buffered) {
			return nil
		}
	}
}
