package summary

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	maxCandidates = 600 // lines among which the notable ones are chosen
	lineBytes     = 220 // of one line that is shown
	maxUnitLines  = 8
	placeTokens   = 5 // of "line 1234: "
)

// A candidate is a line of output that may be shown.
type candidate struct {
	*line
	signature signature
	fresh     float64 // its worth, less for its length
	rivals    float64 // how much of the same is shown already
}

// writeOutput quotes the lines of a program's output that are worth most. Each
// comes with those that it stands under, and lowers the worth of its like.
func (p *page) writeOutput() {
	title := p.titled("Notable:")
	if len(p.quotable) == 0 || p.room < rowTokens/2 {
		return
	}
	if title != nil {
		p.room -= p.cost(title(0) + "\n")
	}
	picks := p.pickLines()
	var runs []quotation
	for ; len(picks) > 0; picks = picks[:len(picks)-1] {
		runs = p.quote(picks)
		cost := 0
		for _, run := range runs {
			cost += p.cost(run.place + run.text + "\n")
		}
		if cost <= p.room {
			break
		}
	}
	if title != nil {
		p.room += p.cost(title(0) + "\n")
	}
	if len(picks) == 0 {
		return
	}
	if title != nil {
		p.add(title(0))
	}
	for _, run := range runs {
		p.add(run.place + run.text)
	}
	p.noteShown(picks, runs)
}

func (p *page) noteShown(picks []*line, runs []quotation) {
	for _, l := range picks {
		p.markShown(l.entry.ordinal, l.entry.set, l.entry.severity >= failure)
		p.addSpan(&l.entry.Record, p.spanOf(&l.entry.Record, l.index))
	}
	slices.SortStableFunc(runs, func(a, b quotation) int { return cmp.Compare(b.worth, a.worth) })
	for _, run := range runs {
		p.facts = append(p.facts, Fact{
			Text: run.text, Line: run.entry.Line, Offset: run.entry.Start, End: run.entry.End,
			Lasting: run.entry.severity >= warning,
		})
	}
}

// pickLines returns lines in the order in which they earned their place.
func (p *page) pickLines() (picks []*line) {
	candidates := p.candidates()
	picked := map[*line]bool{}
	positions := map[int]bool{}
	texts := map[string]bool{}
	for room := p.room; room > placeTokens && len(candidates) > 0; {
		best := slices.MaxFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.value(), b.value()) })
		if best.value() < weights.leastLine {
			break
		}
		candidates = slices.DeleteFunc(candidates, func(c *candidate) bool { return c == best })
		if picked[best.line] || texts[best.key()] {
			continue
		}
		chain, cost := unitOf(best.line, picked), 0
		for _, l := range chain {
			cost += p.cost(p.clip(l.bare) + "\n")
		}
		first, last := chain[0], chain[len(chain)-1]
		if first.index == 0 && !positions[first.position-1] && !positions[last.position+1] {
			cost += placeTokens
		}
		if cost > room {
			room -= placeTokens // Only so many are tried that do not fit.
			continue
		}
		room -= cost
		for _, l := range chain {
			picks = append(picks, l)
			picked[l], positions[l.position], texts[l.key()] = true, true, true
			p.discount(candidates, l)
		}
	}
	return picks
}

// unitOf returns a line after those that it stands under, and with its sequel, less any that are picked.
func unitOf(l *line, picked map[*line]bool) (unit []*line) {
	for above := l; above != nil && !picked[above]; above = above.parent {
		unit = append(unit, above)
	}
	slices.Reverse(unit)
	for below := l.sequel; below != nil && !picked[below] && len(unit) < maxUnitLines; below = below.sequel {
		unit = append(unit, below)
	}
	return unit
}

func (p *page) candidates() []*candidate {
	var candidates []*candidate
	var quoted []*line
	for _, l := range p.quotable {
		switch {
		case p.quoted[string(bytes.TrimSpace(l.text))], l.index == 0 && p.shown[l.entry.ordinal]:
			quoted = append(quoted, l)
		case l.worth >= weights.leastLine:
			candidates = append(candidates, &candidate{line: l})
		}
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.worth, a.worth) })
	candidates = candidates[:min(len(candidates), maxCandidates)]
	for _, c := range candidates {
		const usualBytes = 80
		c.signature, _ = p.words.signatureOf(c.bare)
		c.fresh = c.worth * math.Pow(usualBytes/float64(min(max(len(c.bare), usualBytes/2), lineBytes)), weights.brevity)
	}
	for _, l := range quoted[:min(len(quoted), maxCandidates)] {
		p.discount(candidates, l)
	}
	return candidates
}

func (l *line) key() string { return string(bytes.TrimSpace(l.bare)) }

func (p *page) discount(candidates []*candidate, shown *line) {
	signature, _ := p.words.signatureOf(shown.bare)
	for _, c := range candidates {
		similarity := signature.similarity(c.signature)
		c.rivals += similarity * similarity * similarity
		if c.entry == shown.entry { // Each failure is named before any is told at length.
			c.fresh *= weights.sameEntry
		}
	}
}

// value is what a line is worth beside those that are shown.
func (c *candidate) value() float64 {
	least := weights.leastNovel
	switch {
	case c.entry.areTooMany(c.alike.count), c.alike.count > 2 && c.entry.severity < failure:
		least = 0 // Each failing test is worth naming, but not each time that a service fails, nor each warning.
	case c.isDetail():
		least = weights.novelDetail // Its numbers are what it says.
	}
	return c.fresh * (least + (1-least)/(1+weights.rivalry*c.rivals))
}

// A quotation is lines of output that follow each other, or that are of one entry.
type quotation struct {
	entry       *entry
	place, text string
	worth       float64
}

func (p *page) quote(picks []*line) (runs []quotation) {
	var above *line
	sorted := slices.SortedFunc(slices.Values(picks), func(a, b *line) int { return a.position - b.position })
	for i, l := range sorted {
		isNext := above != nil && l.position == above.position+1 && bytes.Equal(l.source, above.source)
		isNext = isNext && (l.parent != nil || bytes.Equal(l.entry.Context, above.entry.Context) || above.parent != nil)
		isNext = isNext && (l.entry == above.entry || l.number() == above.number()+1)
		isCounted := standsForOthers(l, picks)
		switch {
		case isNext && !isCounted:
			runs[len(runs)-1].text += "\n" + p.clip(l.bare)
		case above != nil && l.entry == above.entry:
			runs[len(runs)-1].text += "\n" + gapMark + p.clip(bytes.TrimSpace(l.bare))
		default:
			place := p.placeOf(&l.entry.Record, l.index)
			if isCounted {
				place += fmt.Sprintf(" (%d alike, to line %d)", l.alike.count, l.alike.lastLine)
			}
			text := p.clip(bytes.TrimSpace(l.text))
			if l.parent == nil && len(l.entry.Context) > 0 {
				text = inline(string(l.entry.Context)) + ": " + text
			}
			runs = append(runs, quotation{entry: l.entry, place: place + ": ", text: text})
		}
		if !l.isLast && (i+1 == len(sorted) || sorted[i+1].entry != l.entry) {
			runs[len(runs)-1].text += " " + gapMark
		}
		runs[len(runs)-1].worth = max(runs[len(runs)-1].worth, l.worth)
		above = l
	}
	return runs
}

// standsForOthers reports whether a line heads an entry, and is the first of more alike than are shown.
func standsForOthers(l *line, picks []*line) bool {
	if l != l.alike.first || l.index > 0 || (l.severity < warning && !l.entry.Timed) {
		return false
	}
	shown := 0
	for _, other := range picks {
		if other.alike == l.alike {
			shown++
		}
	}
	return shown < l.alike.count
}

// clip returns a line in about lineBytes.
func (p *page) clip(text []byte) string {
	if len(text) <= lineBytes {
		return printable(text)
	}
	return strings.TrimRight(p.excerpt(text, lineBytes, nil), " ")
}
