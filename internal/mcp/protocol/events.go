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
	var (
		name    string
		id      = r.LastID
		data    = messageBuffer{limit: r.limit}
		hasData bool
	)
	for {
		field, hasValue, err := r.field()
		if err != nil {
			return Event{}, err
		}
		var value []byte
		keep := func(part []byte) {
			room := maxFieldBytes + 1 - len(value) // the extra byte shows that it is too long
			value = append(value, part[:min(len(part), room)]...)
		}
		if field == "data" {
			if hasData {
				data.add([]byte{'\n'})
			}
			keep = data.add
			hasData = true
		}
		if hasValue {
			if err := r.value(keep); err != nil {
				return Event{}, err
			}
		}
		switch {
		case len(value) > maxFieldBytes: // ignored
		case field == "event":
			name = string(value)
		case field == "id" && !bytes.ContainsRune(value, 0):
			id = string(value)
		case field == "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				r.Retry = time.Duration(ms) * time.Millisecond
			}
		case field == "" && !hasValue: // a blank line ends the event
			r.LastID = id
			if data.size > 0 {
				whole, err := data.finish()
				return Event{Name: name, Data: whole}, err
			}
			name, hasData = "", false
		}
	}
}

// field reads a line up to its colon, or its end if it has none. It cuts short a name too long to be known.
func (r *EventReader) field() (name string, hasValue bool, err error) {
	const maxNameBytes = 16
	read := make([]byte, 0, maxNameBytes)
	for {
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
		case len(read) < maxNameBytes:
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
