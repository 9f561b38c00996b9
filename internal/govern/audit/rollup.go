package audit

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strings"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/store"
)

// A rollup holds the tallies of one period, by name. A name starts with its kind: ofAll, ofTool or ofPrincipal.
type rollup map[string]*tally

const (
	ofAll       = "*"
	ofTool      = "t"
	ofPrincipal = "p"

	// Other stands for tools that do not exist, and for names past the thousands that a day keeps apart.
	Other = "(other)"

	rollupFormat = 2
	endOfTally   = counters // the first byte that is no counter's number
	maxNames     = 4000
	// Anyone can make up the id of a call that is refused, so those get little room.
	maxRefusedNames = 300
	maxTallyName    = 256 // bytes
)

func (s rollup) at(name string) *tally {
	t := s[name]
	if t == nil {
		t = new(tally)
		s[strings.Clone(name)] = t
	}
	return t
}

func (s rollup) count(e *Event) {
	s.at(ofAll).count(e)
	s.at(ofPrincipal + e.Principal[:min(len(e.Principal), maxTallyName)]).count(e)
	switch {
	case e.Type == Lookup && e.Handle == "": // browsing and hydrating count for no tool
	case e.Code == string(fault.ToolNotFound) && e.Status == Refused:
		s.at(ofTool + Other).count(e)
	default:
		s.at(ofTool + e.ToolID[:min(len(e.ToolID), maxTallyName)]).count(e)
	}
}

// merge adds another rollup to s. Names past the limit are counted under [Other].
func (s rollup) merge(other rollup) {
	for _, name := range slices.Sorted(maps.Keys(other)) {
		t, room := other[name], maxNames
		onlyRefused := t[calls] == t[refusals] && t[lookups] == 0
		if name[:1] == ofTool && onlyRefused {
			room = maxRefusedNames
		}
		if s[name] == nil && len(s) >= room {
			name = name[:1] + Other
		}
		s.at(name).add(t)
	}
}

// encode returns the stored form, which is binary because one query reads a hundred rollups:
// the format, then for each tally its name, its counters that are not zero, and endOfTally.
func (s rollup) encode() []byte {
	data := append(make([]byte, 0, 64*len(s)), rollupFormat)
	for name, t := range s {
		data = append(binary.AppendUvarint(data, uint64(len(name))), name...)
		for i, n := range t {
			if n != 0 {
				data = binary.AppendVarint(append(data, byte(i)), n)
			}
		}
		data = append(data, endOfTally)
	}
	return data
}

var errDamaged = errors.New("stored totals are damaged")

// addEncoded adds a stored rollup to s. If whole is not nil, the rollup's ofAll tally is added to it too.
func (s rollup) addEncoded(data []byte, whole *tally) error {
	if len(data) == 0 {
		return errDamaged
	}
	format, data := int(data[0]), data[1:]
	if format > rollupFormat {
		return store.RefuseNewer("a sheet of totals", format, rollupFormat)
	}
	for len(data) > 0 {
		length, width := binary.Uvarint(data)
		if width <= 0 || length == 0 || length > uint64(len(data)-width) {
			return errDamaged
		}
		name := string(data[width:][:length])
		encoded := data[width+len(name):]
		rest, err := s.at(name).addEncoded(encoded, format)
		if err != nil {
			return err
		}
		if name == ofAll && whole != nil {
			_, _ = whole.addEncoded(encoded, format) // these bytes have just been read without error
		}
		data = rest
	}
	return nil
}

// addEncoded adds the tally at the start of data to t, and returns what follows it.
func (t *tally) addEncoded(data []byte, format int) (rest []byte, err error) {
	if format > 1 {
		return t.addCounters(data, endOfTally)
	}
	// Format 1 ends a tally after the histogram. Its excess is taken at the most, so as not to overstate savings.
	var old tally
	rest, err = old.addCounters(data, histogramEnd)
	old[excessTokens] = old.mostExcess()
	t.add(&old)
	return rest, err
}

func (t *tally) addCounters(data []byte, end byte) (rest []byte, err error) {
	for len(data) > 0 {
		counter := data[0]
		if counter >= end {
			return data[1:], nil
		}
		n, width := binary.Varint(data[1:])
		if width <= 0 {
			return nil, errDamaged
		}
		t[counter] += n
		data = data[1+width:]
	}
	return nil, errDamaged
}
