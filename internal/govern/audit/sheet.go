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

// A sheet is the tallies of some stretch of time. A name starts with its kind.
type sheet map[string]*tally

const (
	ofAll       = "*"
	ofTool      = "t"
	ofPrincipal = "p"

	// Other stands for tools that do not exist, and for names past the thousands that a day keeps apart.
	Other = "(other)"

	sheetFormat = 1
	endOfTally  = counters // the first byte that is no counter's number
	maxNames    = 4000
	// Anyone can make up the id of a call that is refused, so those get little room.
	maxRefusedNames = 300
	maxTallyName    = 256 // bytes
)

func (s sheet) at(name string) *tally {
	t := s[name]
	if t == nil {
		t = new(tally)
		s[strings.Clone(name)] = t
	}
	return t
}

func (s sheet) count(e *Event) {
	s.at(ofAll).count(e)
	s.at(ofPrincipal + e.Principal[:min(len(e.Principal), maxTallyName)]).count(e)
	switch {
	case e.Type == Lookup && e.Handle == "": // it shows no tool's result
	case e.Code == string(fault.ToolNotFound) && e.Status == Refused:
		s.at(ofTool + Other).count(e)
	default:
		s.at(ofTool + e.ToolID[:min(len(e.ToolID), maxTallyName)]).count(e)
	}
}

// absorb adds another sheet, and keeps the number of names bounded.
func (s sheet) absorb(other sheet) {
	for _, name := range slices.Sorted(maps.Keys(other)) {
		t, room := other[name], maxNames
		if name[:1] == ofTool && t[calls] == t[refusals] && t[lookups] == 0 {
			room = maxRefusedNames
		}
		if s[name] == nil && len(s) >= room {
			name = name[:1] + Other
		}
		s.at(name).add(t)
	}
}

// encode spells a sheet tersely, since a query reads a hundred of them: the
// format, then for each tally its name and its counters that are not zero.
func (s sheet) encode() []byte {
	data := append(make([]byte, 0, 64*len(s)), sheetFormat)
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

// addEncoded adds a stored sheet to s, and its tally of everything to whole as well.
func (s sheet) addEncoded(data []byte, whole *tally) error {
	if len(data) == 0 {
		return errDamaged
	} else if data[0] > sheetFormat {
		return store.RefuseNewer("a sheet of totals", int(data[0]), sheetFormat)
	}
	for data = data[1:]; len(data) > 0; data = data[1:] {
		length, width := binary.Uvarint(data)
		if width <= 0 || length == 0 || length > uint64(len(data)-width) {
			return errDamaged
		}
		name := string(data[width:][:length])
		t := s.at(name)
		for data = data[width+len(name):]; len(data) > 0 && data[0] < endOfTally; data = data[1+width:] {
			var n int64
			if n, width = binary.Varint(data[1:]); width <= 0 {
				return errDamaged
			}
			if t[data[0]] += n; name == ofAll && whole != nil {
				whole[data[0]] += n
			}
		}
		if len(data) == 0 {
			return errDamaged
		}
	}
	return nil
}
