package protocol

import (
	"bytes"
	"fmt"
	"runtime"
	"sync/atomic"
)

const (
	// partBytes is the size at which a buffer starts a new part.
	partBytes = 16 << 10
	// edgeBytes is how much of each end of an oversized message is searched for its id.
	edgeBytes = 1 << 10
	// hugeBytes is the size from which [EnableEagerGC] applies to a message.
	hugeBytes = 16 << 20
)

var eagerGC atomic.Bool

// EnableEagerGC runs the garbage collector around each message of 16 MiB or more.
// That lowers peak memory, because the heap otherwise grows to twice its live size.
// It affects the whole process, so only a main package should call it.
func EnableEagerGC() { eagerGC.Store(true) }

func collectIfEager() {
	if eagerGC.Load() {
		go runtime.GC()
	}
}

// A TooLargeError reports a message that was skipped for its size.
type TooLargeError struct {
	Limit int64
	// Message has the id and method, where they could be made out.
	Message Message
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the message is larger than the limit of %d bytes", e.Limit)
}

// A messageBuffer collects a message as it arrives. Past its limit it keeps only the two ends.
type messageBuffer struct {
	limit, size int64
	full        [][]byte // joined once at the end, which touches less memory than growing would
	last        []byte
}

// add keeps a copy of part.
func (b *messageBuffer) add(part []byte) {
	if b.size < hugeBytes && b.size+int64(len(part)) >= hugeBytes {
		collectIfEager() // frees the previous huge message before this one grows
	}
	b.size += int64(len(part))
	if len(b.last) >= partBytes {
		b.full = append(b.full, b.last)
		b.last = nil
	}
	if b.size > b.limit && len(b.full) > 2 {
		b.full = [][]byte{b.full[0], b.full[len(b.full)-1]}
	}
	b.last = append(b.last, part...)
}

// finish returns the message, or a [TooLargeError].
func (b *messageBuffer) finish() ([]byte, error) {
	data := b.last
	if b.full != nil {
		data = bytes.Join(append(b.full, b.last), nil)
	}
	if b.size > b.limit {
		edge := min(len(data), edgeBytes)
		head, tail := data[:edge], data[len(data)-edge:]
		head = head[max(0, bytes.IndexByte(head, '{')):] // a print may have run into the message
		return nil, &TooLargeError{Limit: b.limit, Message: salvageID(head, tail)}
	}
	if b.size >= hugeBytes {
		b.full = nil
		collectIfEager() // frees the parts before the message is decoded
	}
	return data, nil
}
