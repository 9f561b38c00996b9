package summary

import (
	"bytes"

	"contextweaver/internal/results/records"
)

const (
	maxKeptEntries = 4000 // past this, only new kinds of failure are kept, up to as many again
	maxRepeats     = 30   // of one failure; if there are more, one stands for all
	maxLogRepeats  = 8    // likewise, in a log
	trailLength    = 64   // entries kept above an exit, and at the end
	nearEntries    = 6    // kept on either side of a failure
)

// An entry is what is kept of a record of output.
type entry struct {
	records.Record
	ordinal  int
	set      *set
	template *template
	repeat   int
	severity severity
}

// output keeps the entries of a program's output that may say what happened: the
// first of each template, failures with their surroundings, and what leads up
// to an exit or to the end.
type output struct {
	kept     []entry // in no order
	timed    int     // entries
	failures int     // entries that report one, kept or not

	trail   [trailLength]entry // the latest, in a ring; one that is already kept has no Text
	count   int
	follows int // how many more to keep below a failure
}

func (o *output) observe(it *item) {
	e := &o.trail[o.count%trailLength]
	e.Record, e.ordinal, e.set, e.template, e.repeat = it.Record, it.ordinal, it.set, it.template, it.repeat
	e.severity = it.severity
	o.count++
	o.follows--
	if it.Timed {
		o.timed++
	}
	if it.severity >= failure {
		o.failures++
	}

	isNew := it.template != nil && it.repeat == 0
	isGrave := it.severity >= destructive && (isNew || !e.areTooMany(it.repeat+1))
	hasRoom := len(o.kept) < maxKeptEntries
	switch {
	case isGrave && (hasRoom || (isNew && len(o.kept) < 2*maxKeptEntries)):
		o.follows = nearEntries
		if bytes.Contains(it.Text, []byte("xit")) { // as in exit, or Exited
			o.flush(trailLength)
		}
		o.flush(nearEntries + 1)
	case hasRoom && (isNew || o.follows >= 0):
		o.flush(1)
	}
}

// flush keeps the latest n entries.
func (o *output) flush(n int) {
	for i := max(o.count-n, 0); i < o.count; i++ {
		if e := &o.trail[i%trailLength]; e.Text != nil {
			o.kept = append(o.kept, *e)
			e.Text = nil
		}
	}
}

// isLog reports whether the output is that of a service, whose routine says what it is.
func (o *output) isLog() bool { return o.timed*2 > o.count }

// areTooMany reports whether that many entries like this one are better counted than listed.
func (e *entry) areTooMany(count int) bool {
	if !e.Timed {
		return count > maxRepeats
	}
	return e.severity < failure || count > maxLogRepeats
}
