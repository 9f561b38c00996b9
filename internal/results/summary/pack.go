package summary

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/base/tokens"
	"contextweaver/internal/results/records"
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
	p.spend(costOf(p.head()))
	p.spend(costOf(p.foot()))
	p.fill()
	return Summary{Text: p.text(), Overview: s.overview(), Facts: p.facts()}
}

const (
	leastRelevance = 0.5
	textSamples    = 8 // from the start of a long text

	// Allowances, in tokens.
	briefTokens   = 42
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
	total            int // tokens, for all blocks
}

// fill spends the budget in order of importance, so that a small one buys the
// best finding and a large one the description and samples too.
func (p *packer) fill() {
	p.total = p.left.tokens
	if p.query.intent != 0 && len(p.matches) > 0 { // A hint alone is too weak to come first.
		p.answerIntent()
	} else {
		p.skim()
	}
}

// part is a percentage of the budget.
func (p *packer) part(percent int) int { return p.total * percent / 100 }

func (p *packer) answerIntent() {
	best := p.matches[0]
	p.answer = best.item
	rivals, plausible := above(p.matches, 0.75*best.score), above(p.matches, 0.4*best.score)
	first := p.part(40)
	if len(rivals) > 2 {
		first = p.part(25) // The less sure the best is, the more others are heard.
	}
	p.addItem(matchSection, best.item, max(first, findingTokens))
	p.addFindings(matchSection, plausible[:min(len(plausible), 3)], max(p.part(17), findingTokens), p.part(30))
	p.addLeads(max(p.part(8), findingTokens/2))
	p.addFindings(nearbySection, unusual(best.neighbours(1)), findingTokens, p.part(10))
	p.addFindings(nearbySection, p.relatives(best.item), findingTokens, p.part(15))
	p.addFindings(matchSection, rivals, findingTokens, p.part(30))
	if best.Text == nil {
		p.addFindings(notableSection, above(p.notable, greatSurprise), findingTokens, p.part(8))
		p.addFindings(matchSection, plausible, findingTokens, p.part(20))
		p.addDescription(best.set, p.part(20))
	}
	p.widenTexts(rivals)
	p.addFindings(matchSection, plausible, findingTokens, p.total)
	p.addFindings(notableSection, above(p.notable, greatSurprise), findingTokens, p.part(15))
	if best.Text != nil {
		p.addFindings(matchSection, above(p.matches, 0.2*best.score), findingTokens, p.part(40))
	}
	p.widen(best.item, p.total)
	p.widenTexts(plausible)
	p.addFindings(nearbySection, best.neighbours(trailLength), findingTokens, p.part(15))
}

// skim reports what a reader with no question would take away.
func (p *packer) skim() {
	great := above(p.notable, greatSurprise)
	p.addEveryFailure(great)
	if len(great) > 0 {
		p.addItem(notableSection, great[0].item, max(p.part(25), findingTokens))
	}
	p.addLeads(max(p.part(25), leadTokens))
	p.addFindings(notableSection, great[:min(len(great), 3)], max(p.part(20), findingTokens), p.part(35))
	p.addFindings(notableSection, great, findingTokens, p.part(25))
	if len(p.sets) > 0 {
		p.addDescription(p.sets[0], max(p.part(25), findingTokens))
	}
	if len(p.matches) > 0 {
		p.addFindings(matchSection, above(p.matches, 0.6*p.matches[0].score), findingTokens, p.part(15))
	}
	for _, f := range great[:min(len(great), 2)] {
		if f.Text == nil && f.text.severity >= failed {
			p.addFindings(nearbySection, unusual(f.neighbours(trailLength)), findingTokens, p.part(25))
		}
	}
	p.addText(max(p.part(25), min(p.part(60), 8*len(p.headings))), p.outline)
	p.addEnds()
	for _, t := range p.sets[min(len(p.sets), 1):min(len(p.sets), describedSets)] {
		p.addDescription(t, p.part(12))
	}
	p.widenTexts(great)
	p.addFindings(notableSection, p.notable, findingTokens, p.total)
	if len(p.leads) > 0 && (p.leads[0].Text == nil || len(p.sets) == 0) {
		p.widen(p.leads[0], p.total)
	}
	p.addSamples(p.part(40))
}

// addEveryFailure shares the page among many failures, so that each is named
// before any gets its stack trace.
func (p *packer) addEveryFailure(findings []finding) {
	const few = 3
	failures := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return f.Text == nil || f.text.severity < failed })
	if len(failures) > few {
		each := min(max(p.part(75)/len(failures), briefTokens), p.part(15))
		p.addFindings(notableSection, failures, max(each, briefTokens), p.part(75))
	}
}

// above returns the leading findings that score at least least.
func above(findings []finding, least float64) []finding {
	if n := slices.IndexFunc(findings, func(f finding) bool { return f.score < least }); n >= 0 {
		return findings[:n]
	}
	return findings
}

func (p *packer) addDescription(t *set, allowance int) {
	if !t.isLead {
		p.addText(allowance, func(limit int) string { return p.describe(t, limit) })
	}
}

func (p *packer) addLeads(share int) {
	stop := p.left.tokens - share
	for i, it := range p.leads {
		if i > 0 && it.Text != nil && bytes.Equal(it.Text, p.leads[i-1].Text) {
			continue
		}
		p.addItem(leadSection, it, max((p.left.tokens-stop)/min(len(p.leads)-i, 2), min(p.left.tokens-stop, findingTokens)))
	}
}

// widenTexts shows more of the first few findings, before lesser ones get room.
func (p *packer) widenTexts(findings []finding) {
	for _, f := range findings[:min(len(findings), 8)] {
		if f.Text != nil {
			p.widen(f.item, p.part(30))
		}
	}
}

// widen gives a greater allowance to an item on the page, if it was cut.
func (p *packer) widen(it *item, allowance int) {
	i := p.indexOf(it)
	if i < 0 || !strings.Contains(p.blocks[i].text, gapMark) {
		return
	}
	old, left := p.blocks[i], p.left
	freed := costOf(old.text)
	p.left = cost{left.tokens + freed.tokens, left.bytes + freed.bytes}
	if !p.add(old.section, allowance, p.writer(it)) {
		p.left = left
		return
	}
	last := len(p.blocks) - 1
	if len(p.blocks[last].text) > len(old.text) {
		p.blocks[i] = p.blocks[last]
	} else {
		p.left = left
	}
	p.blocks = p.blocks[:last]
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
	if last := p.trail.back(0); last.Text != nil && last.Role != records.Passage && last.Role != records.Heading {
		ends = append(ends, finding{item: last})
		if before := p.trail.back(1); before.Text != nil && before.Role == records.Item {
			ends = append(ends, unusual([]finding{{item: before}})...)
		}
	}
	p.addFindings(sampleSection, ends, sampleTokens, p.left.tokens)
}

// addSamples fills a page that has little else with records that are not alike.
func (p *packer) addSamples(share int) {
	var samples []finding
	for i := range maxSamples {
		for _, t := range p.sets {
			if i < len(t.samples) && t.samples[i].repeat == 0 && (i == 0 || t.columns == nil && (i < textSamples || t.rows < 3*minRows) || t.rows < minRows && t == p.sets[0]) {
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
		if b.item != nil && b.section < nearbySection {
			facts = append(facts, Fact{Text: b.fact, Line: b.item.Line, Row: b.item.Row, Offset: b.item.Start})
		}
	}
	return facts
}
