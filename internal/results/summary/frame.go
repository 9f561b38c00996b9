package summary

import (
	"bytes"
	"fmt"
	"strings"

	"contextweaver/internal/base/rawjson"
)

// place numbers an item by line or, where a line holds many, by row or byte.
func (s *survey) place(it *item) string {
	place := fmt.Sprintf("line %d", it.Line)
	switch {
	case s.startsLine(it):
	case it.Row > 0:
		place = fmt.Sprintf("row %d", it.Row)
	case it.Start > 0:
		place = fmt.Sprintf("byte %d", it.Start)
	}
	return place
}

// startsLine reports whether little but indentation or a key precedes an item
// on a line of readable length.
func (s *survey) startsLine(it *item) bool {
	const indentBytes, lineBytes = 120, 8 << 10
	before := s.data[max(it.Start-indentBytes, 0):it.Start]
	after := s.data[it.Start:min(it.Start+lineBytes, len(s.data))]
	return s.lines > 1 && (it.Start < indentBytes || bytes.IndexByte(before, '\n') >= 0) &&
		(len(after) < lineBytes || bytes.IndexByte(after, '\n') >= 0)
}

func (p *packer) head() string {
	head := fmt.Sprintf("%d bytes of %s.\n", len(p.data), p.extent())
	if p.Handle != "" {
		head = printable(p.Handle) + " holds " + head
	}
	if p.query.intent != 0 && len(p.matches) == 0 && p.trail.count > 0 {
		head += "No record stands out for the intent.\n"
	}
	return head
}

// foot says what was left out, and how to see it.
func (p *packer) foot() string {
	total, unit := 0, "records"
	for _, t := range p.sets {
		total += t.rows
	}
	if len(p.sets) == 1 {
		unit = p.sets[0].unit
	}
	hidden := total
	for _, b := range p.blocks {
		if b.item != nil && !b.item.set.isLead {
			hidden--
		}
	}
	var sentences []string
	if hidden > 0 {
		sentences = append(sentences, "Left out: "+count(hidden, unit)+".")
	}
	if p.Handle == "" {
		return strings.Join(append(sentences, "The full result was not stored."), " ")
	}
	view := fmt.Sprintf(`More: tool_view {"handle":%s,%s}`, rawjson.Quote(printable(p.Handle)), p.selector())
	if p.Budget > 4*findingTokens {
		view += ` (or "search":"words", "grep":"regexp"` + p.filter() + ")"
	}
	return strings.Join(append(sentences, view), " ")
}

// filter offers a jq view of the main rows, if the payload has a JSON form.
func (p *packer) filter() string {
	if !p.hasJSON {
		return ""
	}
	filter := "keys"
	if len(p.sets) > 0 && len(p.sets[0].samples) > 0 && p.sets[0].samples[0].Array != "" {
		filter = p.sets[0].samples[0].Array + "[:5]"
	} else if len(p.sets) > 0 && (p.sets[0].name == "" || p.sets[0].name == ".[]") {
		filter = "limit(5; .[])" // a table or a map
	}
	return fmt.Sprintf(`, "jq":%s`, rawjson.Quote(filter))
}

// selector is the view that shows the best finding whole, with its neighbours.
func (p *packer) selector() string {
	const margin = 2 // lines
	best := p.notable
	if len(p.matches) > 0 && p.query.intent != 0 {
		best = p.matches
	}
	if len(best) == 0 {
		return `"offset":0`
	}
	it := best[0].item
	if !p.startsLine(it) {
		return fmt.Sprintf(`"offset":%d`, it.Start)
	}
	last := it.Line + bytes.Count(p.data[it.Start:it.End], []byte{'\n'})
	return fmt.Sprintf(`"lines":"%d-%d"`, max(it.Line-margin, 1), min(last+margin, p.lines))
}
