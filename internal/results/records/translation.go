package records

import "sort"

// maxTranslatedLevels bounds the nesting of a translation; deeper text is not claimed.
const maxTranslatedLevels = 200

// A translation is YAML, XML or a Python value written as JSON, so that it is split as JSON is.
type translation struct {
	source
	json    []byte
	origins []origin // in the order of the JSON
	rest    int      // where the text begins that could not be parsed
	isCut   bool     // it ends inside a value, even if all of it was parsed
}

// An origin says which bytes of the source a JSON value stands for.
type origin struct {
	at, start, end int
}

// mark notes the origin of the value that is written next.
func (t *translation) mark(start, end int) {
	start = min(start, len(t.data)-1)
	t.origins = append(t.origins, origin{len(t.json), start, max(end, start+1)})
}

func (t *translation) isWhole() bool { return !t.isCut && isBlank(t.data[t.rest:]) }

// wholeValue returns the JSON form, or nil if part of the text is missing from
// it: a query would then give a wrong answer that looks exact.
func (t *translation) wholeValue() func() []byte {
	if !t.isWhole() {
		return nil
	}
	return func() []byte { return t.json }
}

func (t *translation) records(yield func(*Record) bool) {
	lines, isWhole := lineCounter{data: t.data}, t.isWhole()
	if doc, ok := splitJSON(source{data: t.json, depth: t.depth}); ok {
		var record Record
		for r := range doc.Records {
			after := sort.Search(len(t.origins), func(i int) bool { return t.origins[i].at > r.Start })
			from := t.origins[max(after-1, 0)]
			record = *r
			record.Start, record.End, record.Line = from.start, from.end, lines.at(from.start)
			if !isWhole {
				dropPath(&record)
			}
			if !yield(&record) {
				return
			}
		}
	}
	eachEntry(&lines, t.rest, len(t.data), Item, yield)
}
