package records

import (
	"fmt"
	"iter"
	"runtime/debug"
)

const (
	// minAheadBytes is the size from which a second processor saves more than it costs.
	minAheadBytes = 256 << 10
	// A handover takes about as long as splitting a few dozen records.
	recordsPerHandover = 512
	fieldsPerHandover  = 4096
	handoversAhead     = 3
)

// A handover is records that the splitter has copied for their reader.
type handover struct {
	records []Record
	fields  []Field
}

// add copies a record, and reports whether there is room for more.
func (h *handover) add(r *Record) bool {
	start := len(h.fields)
	h.fields = append(h.fields, r.Fields...)
	h.records = append(h.records, *r)
	h.records[len(h.records)-1].Fields = h.fields[start:len(h.fields):len(h.fields)]
	return len(h.records) < recordsPerHandover && len(h.fields) < fieldsPerHandover
}

// Ahead returns the same records, but splits a large payload in another goroutine while the caller reads them.
func Ahead(records iter.Seq[*Record], payloadBytes int) iter.Seq[*Record] {
	if payloadBytes < minAheadBytes {
		return records
	}
	return func(yield func(*Record) bool) {
		full, empty := make(chan *handover, handoversAhead), make(chan *handover, handoversAhead)
		defer close(empty)
		for range handoversAhead {
			empty <- &handover{}
		}
		var failure error
		go func() {
			defer close(full)
			defer func() { // The caller may recover from a panic, but not from another goroutine's.
				if cause := recover(); cause != nil {
					failure = fmt.Errorf("%v\n%s", cause, debug.Stack())
				}
			}()
			fill(records, empty, full)
		}()
		for h := range full {
			for i := range h.records {
				if !yield(&h.records[i]) {
					return
				}
			}
			h.records, h.fields = h.records[:0], h.fields[:0]
			empty <- h
		}
		if failure != nil {
			panic(failure)
		}
	}
}

// fill puts records into empty handovers, until they end or the reader has left.
func fill(records iter.Seq[*Record], empty <-chan *handover, full chan<- *handover) {
	h := <-empty
	for r := range records {
		if h.add(r) {
			continue
		}
		full <- h
		if h = <-empty; h == nil {
			return
		}
	}
	full <- h
}
