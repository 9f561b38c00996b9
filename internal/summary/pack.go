package summary

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/rawjson"
	"contextweaver/internal/records"
	"contextweaver/internal/tokens"
)

// Options are those of the firewall package. Budget must be positive.
type Options struct {
	Intent, Hint string
	Budget       int
	Handle       string
}

// A Summary is the text for a model, and its parts for other uses.
type Summary struct {
	Text, Overview string
	Facts          []Fact
}

// A Fact is a statement about one record, and that record's place.
type Fact struct {
	Text              string
	Line, Row, Offset int
}

// Of summarizes data, which doc is the split of.
func Of(data []byte, doc records.Document, opts Options) Summary {
	s := newSurvey(data, doc, opts)
	p := packer{survey: s, Options: opts, page: page{left: budgetOf(opts.Budget)}}
	p.matches = s.relevant.best(leastRelevance, maxFindings, (*item).textGist)
	p.notable = s.surprising.best(leastSurprise, maxFindings, (*item).oddGist)
	if len(p.matches) > 0 {
		least := p.matches[0].score * 0.4
		p.matches = slices.DeleteFunc(p.matches, func(f finding) bool { return f.score < least })
	}
	p.spend(costOf(p.head()))
	p.spend(costOf(p.foot()))
	p.fill()
	return Summary{Text: p.text(), Overview: s.overview(), Facts: p.facts()}
}

const (
	leastRelevance = 0.5

	// Allowances, in tokens.
	findingTokens = 75
	sampleTokens  = 90
	leadTokens    = 120
)

// A packer decides what goes on the page.
type packer struct {
	*survey
	Options
	page
	matches, notable []finding
}

// fill spends the budget in order of importance, so that a small one buys the
// best finding and a large one the description and samples too.
func (p *packer) fill() {
	total := p.left.tokens
	part := func(percent int) int { return total * percent / 100 }
	var answers []finding // A hint alone is too weak to come first.
	if p.query.intent != 0 {
		answers = p.matches
	}
	great := slices.DeleteFunc(slices.Clone(p.notable), func(f finding) bool { return f.score < greatSurprise })

	if len(answers) > 0 {
		p.addItem(matchSection, answers[0].item, max(part(40), findingTokens))
	} else if len(great) > 0 {
		p.addItem(notableSection, great[0].item, max(part(25), findingTokens))
	}
	p.addLeads(max(part(25), leadTokens))
	if len(answers) > 0 {
		p.addFindings(matchSection, answers[:min(len(answers), 3)], max(part(20), findingTokens), part(30))
		p.addFindings(matchSection, answers, findingTokens, part(20))
		p.addFindings(notableSection, great, findingTokens, part(15))
	} else {
		p.addFindings(notableSection, great, max(part(12), findingTokens), part(45))
	}
	if len(p.sets) > 0 {
		p.addText(max(part(25), findingTokens), func(limit int) string { return p.describe(p.sets[0], limit) })
	}
	if len(answers) == 0 {
		p.addFindings(matchSection, p.matches, findingTokens, part(20))
		p.addText(max(part(25), min(part(60), 8*len(p.headings))), p.outline)
		p.addEnds()
	}
	p.addFindings(matchSection, answers, findingTokens, total)
	for _, t := range p.sets[min(len(p.sets), 1):min(len(p.sets), describedSets)] {
		p.addText(part(12), func(limit int) string { return p.describe(t, limit) })
	}
	if len(answers) == 0 {
		p.addFindings(notableSection, p.notable, findingTokens, total)
		p.addSamples(part(80))
	}
	if len(p.leads) > 0 && len(p.sets) == 0 {
		p.widen(p.leads[0])
	}
}

func (p *packer) addLeads(share int) {
	stop := p.left.tokens - share
	for i, it := range p.leads {
		p.addItem(leadSection, it, max((p.left.tokens-stop)/min(len(p.leads)-i, 2), min(p.left.tokens-stop, findingTokens)))
	}
}

// widen gives all that is left to an item, when the payload has nothing else.
func (p *packer) widen(it *item) {
	i := p.indexOf(it)
	if i < 0 {
		return
	}
	old := p.blocks[i]
	freed := costOf(old.text)
	p.left = cost{p.left.tokens + freed.tokens, p.left.bytes + freed.bytes}
	if p.add(old.section, p.left.tokens, p.writer(it)) {
		p.blocks = slices.Delete(p.blocks, i, i+1)
	}
}

// addFindings adds findings of at most each tokens until share is spent.
func (p *packer) addFindings(in section, findings []finding, each, share int) {
	const scrap = 45 // tokens, too few to say anything about a further record
	stop := max(p.left.tokens-share, scrap)
	for _, f := range findings {
		if p.left.tokens <= stop {
			return
		}
		p.addItem(in, f.item, each)
	}
}

// addEnds shows how the main set starts and, for text, how the payload ends:
// that is where programs print their totals.
func (p *packer) addEnds() {
	if len(p.sets) == 0 || len(p.sets[0].samples) == 0 {
		return
	}
	ends := []finding{{item: p.sets[0].samples[0]}}
	if p.current.Text != nil {
		ends = append(ends, finding{item: &p.current})
	}
	p.addFindings(sampleSection, ends, sampleTokens, p.left.tokens)
}

// addSamples fills a page that has little else with records that are not alike.
func (p *packer) addSamples(share int) {
	var samples []finding
	for i := range maxSamples {
		for _, t := range p.sets {
			if i < len(t.samples) && t.samples[i].repeat == 0 && (i == 0 || t.columns == nil || t.rows < minRows && t == p.sets[0]) {
				samples = append(samples, finding{item: t.samples[i]})
			}
		}
	}
	p.addFindings(sampleSection, samples, sampleTokens, share)
}

func (p *packer) addText(allowance int, write func(limit int) string) {
	p.add(aboutSection, allowance, func(limit int) block { return block{text: write(limit)} })
}

func (p *packer) addItem(in section, it *item, allowance int) {
	if p.indexOf(it) < 0 {
		p.add(in, allowance, p.writer(it))
	}
}

func (p *packer) writer(it *item) func(limit int) block {
	place := p.place(it)
	if it.Text != nil && it.pattern != nil && it.pattern.count > 1 {
		place += fmt.Sprintf(" (%d alike)", it.pattern.count)
	}
	place += ": "
	return func(limit int) block {
		fact := p.statement(it, limit-len(place))
		return block{text: place + fact, item: it, fact: fact}
	}
}

// place numbers an item by line or, where a line holds many, by row or byte.
func (p *survey) place(it *item) string {
	place := fmt.Sprintf("line %d", it.Line)
	switch {
	case p.startsLine(it):
	case it.Row > 0:
		place = fmt.Sprintf("row %d", it.Row)
	case it.Start > 0:
		place = fmt.Sprintf("byte %d", it.Start)
	}
	return place
}

// startsLine reports whether little but indentation or a key precedes an item
// on a line of readable length.
func (p *survey) startsLine(it *item) bool {
	const indentBytes, lineBytes = 120, 8 << 10
	before := p.data[max(it.Start-indentBytes, 0):it.Start]
	after := p.data[it.Start:min(it.Start+lineBytes, len(p.data))]
	return p.lines > 1 && (it.Start < indentBytes || bytes.IndexByte(before, '\n') >= 0) &&
		(len(after) < lineBytes || bytes.IndexByte(after, '\n') >= 0)
}

func (p *packer) head() string {
	head := fmt.Sprintf("%d bytes of %s.\n", len(p.data), p.extent())
	if p.Handle != "" {
		head = printable(p.Handle) + " holds " + head
	}
	if p.query.intent != 0 && len(p.matches) == 0 && p.records > 0 {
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
		view += ` (or "grep":"regexp")`
	}
	return strings.Join(append(sentences, view), " ")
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

// text assembles the page. Blocks were counted apart, so it checks the whole.
func (p *packer) text() string {
	budget := budgetOf(p.Budget)
	for {
		text := p.head() + p.String() + p.foot()
		if costOf(text).within(budget) {
			return text
		}
		if len(p.blocks) == 0 {
			return tokens.Prefix(string(records.FirstPiece([]byte(p.head()), budget.bytes)), budget.tokens)
		}
		p.blocks = p.blocks[:len(p.blocks)-1]
	}
}

// facts returns the findings and leads on the page, the most important first.
func (p *packer) facts() []Fact {
	var facts []Fact
	for _, b := range p.blocks {
		if b.item != nil && b.section != sampleSection {
			facts = append(facts, Fact{Text: b.fact, Line: b.item.Line, Row: b.item.Row, Offset: b.item.Start})
		}
	}
	return facts
}
