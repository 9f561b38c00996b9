package summary

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"contextweaver/internal/base/tokens"
	"contextweaver/internal/results/records"
)

// A page is a summary being written.
type page struct {
	*survey
	Options
	answer   answer
	near     []*item // to the intent in meaning
	quotable []*line
	notable  []finding
	missing  []string
	costs    map[string]int // the tokenizer is slow, and a page is laid out more than once

	draft
}

// A draft is one attempt at the layout.
type draft struct {
	room   int   // tokens left to the section being written
	place  place // where it stands
	blocks []block
	facts  []Fact
	spans  []Span

	shown    map[int]bool    // records, by ordinal
	quoted   map[string]bool // lines of output, by their text
	counted  int             // how many of the records are in sets
	failures int             // and how many report a failure
	unlisted termSet         // the words of a group of matches that is not all there
}

type block struct {
	place place
	text  string
}

func newPage(s *survey, opts Options) *page {
	p := &page{survey: s, Options: opts, costs: map[string]int{}}
	matched := s.answer()
	if !s.asksOnlyWhatFailed() {
		p.near = s.nearest(matched, opts.Nearest)
	}
	p.answer = s.narrow(matched)
	p.quotable = s.outputLines()
	p.notable = varied(s.surprising.ranked(), weights.leastSurprise, s.reasonsOf)
	// A word of the call itself, such as the table that was queried, says what the whole result is.
	hint := strings.ToLower(opts.Hint)
	p.missing = slices.DeleteFunc(s.notFound(), func(word string) bool {
		return !hasDigit(word) && strings.Contains(hint, strings.ToLower(word))
	})
	return p
}

// narrow keeps the matches that are worth a list. None are if the question is
// just why the output failed. Where every row matches, only those are that are
// odd in a column that was asked about.
func (s *survey) narrow(a answer) answer {
	q := s.query
	if s.asksOnlyWhatFailed() {
		return answer{}
	}
	isUsual := func(f finding) bool {
		return !slices.ContainsFunc(f.cells, func(c cell) bool { return c.column.isAsked && c.oddness() > 0 })
	}
	for i := range a.groups {
		g := &a.groups[i]
		best := g.findings[0]
		isAll := best.set.rows <= g.total && g.total <= best.set.rows+len(s.leads)
		isVague := q.intent == 0 && g.total*2 > s.count
		// So many failures are better told by their causes than listed.
		isVague = isVague || (g.words&q.failure != 0 && g.total > maxRepeats && best.Role == records.Entry)
		if isVague || (isAll && g.total >= minRows && len(best.cells) > 0) {
			g.findings, g.isWhole = slices.DeleteFunc(g.findings, isUsual), true
		}
	}
	a.groups = slices.DeleteFunc(a.groups, func(g group) bool { return len(g.findings) == 0 })
	return a
}

func (s *survey) asksOnlyWhatFailed() bool {
	q := s.query
	return q.failure != 0 && s.output.failures > 0 && (q.failure | q.whole).holds(q.telling)
}

// isAnswered reports whether an intent has matches, which then come first.
func (p *page) isAnswered() bool { return p.query.intent != 0 && len(p.answer.groups) > 0 }

// cost returns the tokens of a text. It counts a token for each 4.8 bytes at
// least, so that indentation stays short in clients that count characters.
func (p *page) cost(text string) int {
	total := 0
	for rest := text; rest != ""; {
		// No token spans the start of a line, unless that line is blank.
		line := rest[:lineEnd(rest)]
		rest = rest[len(line):]
		if _, isKnown := p.costs[line]; !isKnown {
			p.costs[line] = tokens.Count(line)
		}
		total += p.costs[line]
	}
	return max(total, (len(text)*5+23)/24)
}

// lineEnd returns the end of the first line of text, and of the blank ones below it.
func lineEnd(text string) (end int) {
	for line := range strings.Lines(text) {
		if end > 0 && strings.TrimSpace(line) != "" {
			break
		}
		end += len(line)
	}
	return end
}

// write returns the text. The last line depends on what the sections show, and
// blocks are counted apart, so the whole is checked and may be laid out again.
func (p *page) write() string {
	head := p.head()
	for room := p.Budget - p.cost(head) - p.cost(p.foot()); room > 0; {
		p.layOut(room)
		text := head + p.body() + p.foot()
		excess := p.cost(text) - p.Budget
		if excess <= 0 {
			return text
		}
		room -= excess + room/50
	}
	p.draft = draft{}
	if text := head + p.foot(); p.cost(text) <= p.Budget {
		return text
	}
	return tokens.Prefix(string(records.FirstPiece([]byte(head), p.Budget*4)), p.Budget)
}

// layOut writes the sections twice. The first time each has its share, which
// shows how much of it each needs. The second time each may also take what the
// others have left, the most important first.
func (p *page) layOut(total int) {
	needs := make([]int, len(sections))
	p.draft = draft{shown: map[int]bool{}, quoted: map[string]bool{}}
	left := total
	for i, sec := range sections {
		needs[i] = p.writeSection(sec, min(sec.room(total, p.isAnswered()), left))
		left -= needs[i]
	}
	p.draft = draft{shown: map[int]bool{}, quoted: map[string]bool{}}
	for i, sec := range sections {
		room := left + needs[i]
		if sec.isFixed && p.isAnswered() {
			room = min(room, sec.room(total, true))
		}
		left += needs[i] - p.writeSection(sec, room)
	}
}

func (p *page) writeSection(sec section, room int) (spent int) {
	p.room, p.place = room, sec.place
	sec.write(p)
	return room - p.room
}

func (p *page) body() string {
	var text strings.Builder
	slices.SortStableFunc(p.blocks, func(a, b block) int { return cmp.Compare(a.place, b.place) })
	for _, b := range p.blocks {
		text.WriteString(b.text)
	}
	return text.String()
}

// add puts a line on the page, whose cost the caller has allowed for.
func (p *page) add(text string) {
	p.blocks = append(p.blocks, block{p.place, text + "\n"})
	p.room -= p.cost(text + "\n")
}

// fit returns the fullest form of a line that takes at most allowance tokens, or
// "". write is given a size in bytes to aim at.
func (p *page) fit(allowance int, write func(limit int) string) string {
	const leastTokens, attempts, bytesPerToken = 8, 6, 4
	allowance = min(allowance, p.room)
	limit := allowance * bytesPerToken
	for i := 0; i < attempts && allowance >= leastTokens; i++ {
		text := write(limit)
		cost := p.cost(text + "\n")
		if cost <= allowance {
			return text
		}
		limit = min(limit, len(text))*allowance/cost - bytesPerToken*i
	}
	return ""
}

// addFitted adds as much of a line as fits in an allowance.
func (p *page) addFitted(allowance int, write func(limit int) string) {
	if text := p.fit(allowance, write); text != "" {
		p.add(text)
	}
}

// addItem states a record after a label and its place, and reports whether it fitted.
func (p *page) addItem(label string, it *item, allowance int) bool {
	prefix := label + p.placeOf(&it.Record, 0) + ": "
	text := p.fit(allowance, func(limit int) string { return prefix + p.statement(it, limit-len(prefix), p.quoted) })
	isScrap := min(allowance, p.room) < rowTokens/2 && strings.Contains(text, gapMark)
	if text == "" || isScrap {
		return false
	}
	p.add(text)
	p.addSpan(&it.Record, Span{it.Start, it.End})
	fact := text[len(prefix):]
	if p.place <= notablePlace {
		isFinding := p.place != leadPlace && p.place != nearPlace
		p.facts = append(p.facts, Fact{
			Text: fact, Line: it.Line, Row: it.Row, Offset: it.Start, End: it.End, Lasting: isFinding,
		})
	}
	if it.Role == records.Entry {
		for line := range strings.Lines(fact) {
			p.quoted[strings.Trim(line, gapMark+" \t\n")] = true
		}
	}
	p.markShown(it.ordinal, it.set, it.Role == records.Entry && it.severity >= failure)
	return true
}

// addSpan notes a quotation from a record, unless that was unwrapped from a string and so has no place of its own.
func (p *page) addSpan(r *records.Record, span Span) {
	if r.InnerLine == 0 {
		p.spans = append(p.spans, span)
	}
}

// spanOf returns the place of one line of a record.
func (p *page) spanOf(r *records.Record, index int) Span {
	start := r.Start
	for line := range bytes.Lines(p.data[r.Start:r.End]) {
		if index == 0 {
			return Span{start, start + len(bytes.TrimRight(line, "\r\n"))}
		}
		start += len(line)
		index--
	}
	return Span{r.Start, r.End}
}

func (p *page) markShown(ordinal int, in *set, isFailure bool) {
	if p.shown[ordinal] {
		return
	}
	p.shown[ordinal] = true
	if !in.isApart {
		p.counted++
	}
	if isFailure {
		p.failures++
	}
}

// addList adds as many items as fit, each in least tokens or its share of the
// room, under a heading that is told how many they are. It returns that number.
func (p *page) addList(heading func(shown int) string, items []*item, least int) (shown int) {
	at, reserved := len(p.blocks), 0
	if heading != nil {
		reserved = max(p.cost(heading(len(items))+"\n"), p.cost(heading(max(len(items)-1, 0))+"\n"))
	}
	p.room -= reserved
	for i, it := range items {
		isScrap := p.room < least*2/3 && len(p.blocks) > at
		if isScrap || !p.addItem("", it, max(least, p.room/(len(items)-i))) {
			break
		}
		shown++
	}
	p.room += reserved
	if heading != nil && len(p.blocks) > at {
		text := heading(shown) + "\n"
		p.blocks = slices.Insert(p.blocks, at, block{p.place, text})
		p.room -= p.cost(text)
	}
	return shown
}

// titled returns a heading that stands once in its place, however many sections write there.
func (p *page) titled(title string) func(int) string {
	isTitle := func(b block) bool {
		return b.place == p.place && strings.HasPrefix(b.text, strings.TrimSuffix(title, ":"))
	}
	if slices.ContainsFunc(p.blocks, isTitle) {
		return nil
	}
	return func(int) string { return title }
}

// unshown returns the items that are not on the page yet, each once.
func (p *page) unshown(items []*item) (unshown []*item) {
	seen := maps.Clone(p.shown)
	for _, it := range items {
		if !seen[it.ordinal] {
			seen[it.ordinal] = true
			unshown = append(unshown, it)
		}
	}
	return unshown
}

func itemsOf(findings []finding) []*item {
	items := make([]*item, len(findings))
	for i, f := range findings {
		items[i] = f.item
	}
	return items
}
