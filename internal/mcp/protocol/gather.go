package protocol

import (
	"bytes"
	"fmt"
	"runtime"
)

const (
	partBytes = 16 << 10
	// edgeBytes is how much of each end of an oversized message is searched for its id.
	edgeBytes = 1 << 10
	// The collector lets the heap grow to twice what it last saw alive, which for a message
	// of hugeBytes or more is too much. So it is run when there is most to free.
	hugeBytes = 16 << 20
)

// A TooLargeError reports a message that was skipped for its size.
type TooLargeError struct {
	Limit int64
	// Message has the id and method, where they could be made out.
	Message Message
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the message is larger than the limit of %d bytes", e.Limit)
}

// A gatherer collects a message as it arrives. Past its limit it keeps only the two ends.
type gatherer struct {
	limit, size int64
	full        [][]byte // joined once at the end, which touches less memory than growing would
	last        []byte
}

// add keeps a copy of part.
func (g *gatherer) add(part []byte) {
	if g.size < hugeBytes && g.size+int64(len(part)) >= hugeBytes {
		go runtime.GC() // what is left of the last huge message makes room for this one
	}
	if g.size += int64(len(part)); len(g.last) >= partBytes {
		g.full, g.last = append(g.full, g.last), nil
	}
	if g.size > g.limit && len(g.full) > 2 {
		g.full = [][]byte{g.full[0], g.full[len(g.full)-1]}
	}
	g.last = append(g.last, part...)
}

// finish returns the message, or a [TooLargeError].
func (g *gatherer) finish() ([]byte, error) {
	data := g.last
	if g.full != nil {
		data = bytes.Join(append(g.full, g.last), nil)
	}
	if g.size > g.limit {
		edge := min(len(data), edgeBytes)
		return nil, &TooLargeError{Limit: g.limit, Message: salvage(data[:edge], data[len(data)-edge:])}
	}
	if g.size >= hugeBytes {
		g.full = nil
		go runtime.GC() // the parts make room for its unquoted text
	}
	return data, nil
}
