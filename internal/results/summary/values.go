package summary

import (
	"bytes"
	"cmp"

	"contextweaver/internal/results/literal"
)

// A valueKind is what a value looks like.
type valueKind uint8

const (
	otherValue valueKind = iota
	numberValue
	timeValue
	linkValue
	missingValue // NA, which may also be a name
	nameValue    // short, and without digits
	valueKinds
)

func kindOf(value []byte) (valueKind, quantity) {
	if isTime(value) {
		return timeValue, quantity{}
	}
	if q, ok := parseQuantity(value); ok {
		return numberValue, q
	}
	switch {
	case string(value) == "NA", string(value) == "N/A", string(value) == "n/a", string(value) == "#N/A":
		return missingValue, quantity{}
	case literal.IsLink(value):
		return linkValue, quantity{}
	case len(value) <= maxTalliedBytes && !hasDigit(value):
		return nameValue, quantity{}
	}
	return otherValue, quantity{}
}

// isTime reports whether a value starts with a date that sorts as text.
func isTime(v []byte) bool {
	return len(v) >= 10 && len(v) <= 40 && (v[4] == '-' || v[4] == '/') && v[7] == v[4] && isDigit(v[0]) && isDigit(v[5]) && isDigit(v[9])
}

// zoneOf returns the offset that ends a time, or nil for UTC or none.
func zoneOf(time []byte) []byte {
	i := bytes.LastIndexAny(time, "+-")
	if i < len("2006-01-02T15") {
		return nil
	}
	return time[i:]
}

func isEmpty(value []byte) bool {
	switch string(value) {
	case "", "null", "[]", "NULL":
		return true
	}
	return false
}

// isOpaque reports whether a value is a hash or the like, which costs many
// tokens and tells a reader little.
func isOpaque(value []byte) bool {
	return len(value) >= 20 && hasDigit(value) && !bytes.ContainsAny(value, " ./:")
}

// A point is a number or a time, which has a place in its column's order.
type point struct {
	number   float64 // zero for a time
	spelling []byte
}

func (p point) compare(other point) int {
	if p.number != other.number {
		return cmp.Compare(p.number, other.number)
	}
	// Times sort as text, and so do integers that are too large for a float to tell apart.
	const exactIntegers = 1 << 53
	switch {
	case p.number < -exactIntegers:
		return bytes.Compare(other.spelling, p.spelling)
	case p.number > exactIntegers, isTime(p.spelling):
		return bytes.Compare(p.spelling, other.spelling)
	}
	return 0
}

// An extreme is one end of a column.
type extreme struct {
	point
	ties     int     // how many rows have it
	runnerUp float64 // the number next to it
	row      *item   // the first that has it, if the query asks for extremes
}

// offer takes one more value, given how it compares: above zero, it lies further out.
// It reports whether the value is the new extreme.
func (e *extreme) offer(p point, order int, isFurtherThanRunnerUp bool) bool {
	switch {
	case order > 0:
		e.runnerUp, e.point, e.ties = e.number, p, 1
		return true
	case order == 0:
		e.runnerUp = p.number
		e.ties++
	case isFurtherThanRunnerUp:
		e.runnerUp = p.number
	}
	return false
}

// A series holds the running statistics of a column's numbers or times.
type series struct {
	count          int
	dimensions     dimension
	hasZones       bool    // its times are not all in one, and so do not sort as text
	mean, variance float64 // variance is not yet divided by count
	low, high      extreme
	last           point
	rises, falls   int
}

// add reports whether the value is the lowest or the highest so far.
func (s *series) add(p point) (isLow, isHigh bool) {
	s.count++
	delta := p.number - s.mean
	s.mean += delta / float64(s.count)
	s.variance += delta * (p.number - s.mean)
	last := s.last
	s.last = p
	if s.count == 1 {
		s.low = extreme{point: p, ties: 1, runnerUp: p.number}
		s.high = s.low
		return true, true
	}
	switch p.compare(last) {
	case 1:
		s.rises++
	case -1:
		s.falls++
	}
	isSecond := s.count == 2
	isLow = s.low.offer(p, s.low.compare(p), isSecond || p.number < s.low.runnerUp)
	isHigh = s.high.offer(p, p.compare(s.high.point), isSecond || p.number > s.high.runnerUp)
	return isLow, isHigh
}
