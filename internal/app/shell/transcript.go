package shell

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

const (
	// chunkBytes is the most that is read at once, and the size up to which chunks are merged.
	chunkBytes = 64 << 10
	// chunkOverhead is about the memory that a chunk takes beside its data.
	chunkOverhead = 64
)

// A chunk is a piece of a command's output, with the stream that it is for.
type chunk struct {
	stream io.Writer
	data   []byte
	isSent bool
}

func (c *chunk) weight() int { return len(c.data) + chunkOverhead }

// A transcript keeps a command's output in order. Past its limit it keeps the
// beginning and the end, where a command says what it set out to do and how that went.
type transcript struct {
	limit int

	head    []*chunk // set aside when the limit was first reached
	tail    []*chunk
	weight  int   // of head and tail
	size    int64 // of all that was added
	dropped int64 // bytes between head and tail
	// openLine is the stream on which send stopped in the middle of a line, or nil.
	openLine io.Writer
}

func (t *transcript) add(c *chunk) {
	t.size += int64(len(c.data))
	if len(t.tail) > 0 {
		last := t.tail[len(t.tail)-1]
		isAlike := last.stream == c.stream && last.isSent == c.isSent
		if isAlike && len(last.data)+len(c.data) <= min(chunkBytes, t.limit/4) {
			last.data = append(last.data, c.data...)
			t.weight += len(c.data)
			return
		}
	}
	t.tail = append(t.tail, c)
	t.weight += c.weight()
}

func (t *transcript) isFull() bool { return t.weight > t.limit }

// dropMiddle makes room.
func (t *transcript) dropMiddle() {
	if t.head == nil {
		for weight := 0; len(t.tail) > 1 && weight < t.limit/4; {
			weight += t.tail[0].weight()
			t.head = append(t.head, t.shift())
		}
	}
	for t.isFull() && len(t.tail) > 1 {
		oldest := t.shift()
		t.weight -= oldest.weight()
		t.dropped += int64(len(oldest.data))
	}
}

func (t *transcript) shift() *chunk {
	oldest := t.tail[0]
	t.tail[0] = nil
	t.tail = t.tail[1:]
	return oldest
}

// chunks returns all that is kept, with a line in the place of what is not.
func (t *transcript) chunks() []*chunk {
	if t.dropped == 0 {
		return slices.Concat(t.head, t.tail)
	}
	gap := *t.tail[0]
	gap.data = fmt.Appendf(nil, "\n[contextweaver: %d bytes are missing here]\n", t.dropped)
	return slices.Concat(t.head, []*chunk{&gap}, t.tail)
}

// text returns both streams as one.
func (t *transcript) text() []byte {
	text := make([]byte, 0, t.weight)
	for _, c := range t.chunks() {
		text = append(text, c.data...)
	}
	return text
}

// passOn writes to its own stream each chunk that has not been written yet.
func (t *transcript) passOn() {
	for _, c := range t.chunks() {
		if !c.isSent {
			t.send(c)
		}
	}
}

func (t *transcript) send(c *chunk) {
	_, _ = c.stream.Write(c.data) // There is nowhere left to report a failure.
	c.isSent = true
	t.openLine = nil
	if !bytes.HasSuffix(c.data, []byte("\n")) {
		t.openLine = c.stream
	}
}
