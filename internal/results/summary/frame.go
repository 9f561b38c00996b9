package summary

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/results/records"
)

// placeOf numbers a record, or a line that far below its start, by line or,
// where a line holds many records, by row or byte.
func (s *survey) placeOf(r *records.Record, below int) string {
	switch {
	case r.InnerLine > 0:
		return fmt.Sprintf("line %d of %s", r.InnerLine+below, s.name(r.Set))
	case s.startsLine(r):
	case r.Row > 0:
		return fmt.Sprintf("row %d", r.Row)
	case r.Start > 0:
		return fmt.Sprintf("byte %d", r.Start)
	}
	return fmt.Sprintf("line %d", r.Line+below)
}

// startsLine reports whether little but indentation or a key precedes a record
// on a line of readable length.
func (s *survey) startsLine(r *records.Record) bool {
	const indentBytes, longestLine = 120, 8 << 10
	before := s.data[max(r.Start-indentBytes, 0):r.Start]
	after := s.data[r.Start:min(r.Start+longestLine, len(s.data))]
	isNearStart := r.Start < indentBytes || bytes.IndexByte(before, '\n') >= 0
	isShort := len(after) < longestLine || bytes.IndexByte(after, '\n') >= 0
	return s.lines > 1 && isNearStart && isShort
}

func (p *page) head() string {
	head := fmt.Sprintf("%d bytes of %s.\n", len(p.data), p.extent())
	if p.Handle != "" {
		head = printable(p.Handle) + " holds " + head
	}
	return head
}

// foot says what was left out, and how to see it.
func (p *page) foot() string {
	sentences := p.leftOut()
	if p.Handle == "" {
		return strings.TrimSpace(sentences + " The full result was not stored.")
	}
	lead, selector := "More", p.selector()
	isComputed := p.query.wants.aggregate || p.query.wants.extreme
	switch {
	case p.unlisted != 0:
		lead, selector = "All matches", `"search":`+quote(strings.Join(p.query.spell(p.unlisted), " "))
	case p.failures < p.output.failures && p.isRoomy():
		lead, selector = "All errors", `"search":"errors"`
	case isComputed && p.table() != nil:
		lead, selector = "To count, sum or rank", p.sqlView()
	}
	view := fmt.Sprintf(`%s: tool_view {"handle":%s,%s}`, lead, quote(p.Handle), selector)
	if p.isRoomy() {
		view += " (or " + strings.Join(p.otherViews(selector), ", ") + ")" + p.sqlTypes()
	}
	return strings.TrimSpace(sentences + " " + view)
}

// isRoomy reports whether the budget leaves room for advice.
func (p *page) isRoomy() bool { return p.Budget > 4*passageTokens }

func quote(text string) string { return string(rawjson.Quote(printable(text))) }

func (p *page) leftOut() string {
	total, unit := 0, "records"
	for _, t := range p.sets {
		total += t.rows
	}
	if len(p.sets) == 1 {
		unit = p.sets[0].unit
	}
	hidden := total - p.counted
	switch errors := p.output.failures - p.failures; {
	case hidden <= 0:
		return ""
	case errors > 0:
		return fmt.Sprintf("Left out: %s, %d with errors.", count(hidden, unit), errors)
	}
	return "Left out: " + count(hidden, unit) + "."
}

// otherViews names the further selectors that suit the payload.
func (p *page) otherViews(offered string) []string {
	var views []string
	if p.table() != nil {
		views = append(views, p.sqlView())
	}
	if slices.ContainsFunc(p.headings, func(it *item) bool { return it.LastLine > 0 && it.InnerLine == 0 }) {
		views = append(views, `"part":"name"`)
	}
	views = append(views, `"search":"words"`, `"grep":"regexp"`)
	if i := slices.IndexFunc(p.sets, func(t *set) bool { return t.path != "" }); i >= 0 {
		views = append(views, `"jq":`+quote("limit(5; "+p.sets[i].path+")"))
	} else if p.hasJSON {
		views = append(views, `"jq":"keys"`)
	}
	name, _, _ := strings.Cut(offered, ":")
	return slices.DeleteFunc(views, func(view string) bool { return strings.HasPrefix(view, name) })
}

// selector is the view that shows the first finding whole, with its neighbours.
func (p *page) selector() string {
	const margin = 2 // lines
	var r *records.Record
	switch {
	case p.isAnswered():
		r = &p.answer.groups[0].findings[0].Record
	case len(p.notable) > 0:
		r = &p.notable[0].Record
	case len(p.quotable) > 0:
		r = &slices.MaxFunc(p.quotable, func(a, b *line) int { return cmp.Compare(a.worth, b.worth) }).entry.Record
	default:
		return `"offset":0`
	}
	if r.InnerLine > 0 || !p.startsLine(r) {
		return fmt.Sprintf(`"offset":%d`, r.Start)
	}
	last := r.Line + bytes.Count(p.data[r.Start:r.End], []byte("\n"))
	return fmt.Sprintf(`"lines":"%d-%d"`, max(r.Line-margin, 1), min(last+margin, p.lines))
}
