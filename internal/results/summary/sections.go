package summary

import (
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/results/records"
)

// A place is where a section stands on the page, from the top.
type place int

const (
	leadPlace place = iota
	alertPlace
	matchPlace
	nearPlace
	rankPlace
	notablePlace
	weakerPlace
	aboutPlace
	samplePlace
)

// The fewest tokens in which a record is worth stating.
const (
	rowTokens     = 45
	passageTokens = 70
)

// A section is a part of the page.
type section struct {
	write func(*page)
	place place
	// share and answeredShare are the percentages of the budget that it is sure
	// of, without matches for an intent and with them. They add up to more than
	// the whole, since no payload has every section.
	share, answeredShare int
	// isFixed says that it takes no more than its share beside such matches.
	isFixed bool
}

// sections are in the order of their importance.
var sections = []section{
	{write: (*page).writeNotFound, place: matchPlace, share: 5, answeredShare: 5},
	{write: (*page).writeFirstRows, place: rankPlace, share: 50, answeredShare: 40, isFixed: true},
	{write: (*page).writeExtremes, place: rankPlace, share: 40, answeredShare: 40, isFixed: true},
	{write: (*page).writeBestMatches, place: matchPlace, answeredShare: 50},
	{write: (*page).writeNearest, place: nearPlace, share: 50, answeredShare: 45},
	{write: (*page).writeAlerts, place: alertPlace, share: 50, answeredShare: 20},
	{write: (*page).writeOutput, place: notablePlace, share: 85, answeredShare: 30},
	{write: (*page).writeOddRows, place: notablePlace, share: 40, answeredShare: 12, isFixed: true},
	{write: (*page).writeWeakerMatches, place: weakerPlace, share: 12, answeredShare: 20},
	{write: (*page).writeLeads, place: leadPlace, share: 25, answeredShare: 10},
	{write: (*page).writeOutline, place: aboutPlace, share: 35, answeredShare: 10, isFixed: true},
	{write: (*page).writeFields, place: aboutPlace, share: 30, answeredShare: 15},
	{write: (*page).writeNearby, place: weakerPlace, answeredShare: 10},
	{write: (*page).writeCommonest, place: aboutPlace, share: 8},
	{write: (*page).writeLesserRows, place: notablePlace, isFixed: true},
	{write: (*page).writeSamples, place: samplePlace, share: 12, isFixed: true},
}

// room returns a section's share of the tokens. In a small budget the larger
// shares are still enough for one record, and the first takes all.
func (sec section) room(total int, isAnswered bool) int {
	const large = 30
	share := sec.share
	if isAnswered {
		share = sec.answeredShare
	}
	if share > large {
		return max(total*share/100, passageTokens)
	}
	return total * share / 100
}

func (p *page) writeNotFound() {
	if len(p.missing) > 0 {
		p.addFitted(p.room, func(limit int) string { return notFoundLine(p.missing, limit/2) })
	}
}

func notFoundLine(words []string, limit int) string {
	return "Not found: " + inline(list(words, ", ", len(words), limit))
}

// writeBestMatches gives each part of the intent an equal share.
func (p *page) writeBestMatches() {
	if !p.isAnswered() {
		return
	}
	// One record need not be given whole while others are nearly as good.
	best, weaker := p.answer.groups[0], p.answer.weaker.findings
	if best.total == 1 && len(p.answer.groups) == 1 && len(weaker) > 0 {
		held := int(float64(p.room) * weights.doubt * min(weaker[0].score/best.findings[0].score, 1))
		held = min(held, max(p.room-2*passageTokens, 0))
		p.room -= held
		defer func() { p.room += held }()
	}
	for i, g := range p.answer.groups {
		others := p.room - min(max(p.room/(len(p.answer.groups)-i), passageTokens), p.room)
		p.room -= others
		if p.addGroup(g) < g.total && !g.isWhole && p.unlisted == 0 {
			p.unlisted = g.words
		}
		p.room += others
	}
}

// headingOf says how much of a group is shown, and what its records hold.
func (s *survey) headingOf(g group, shown int) string {
	const labelBytes = 60
	if g.words == 0 {
		return "Weaker matches " + shareOf(shown, g.total) + ":"
	}
	words := s.query.spell(g.label)
	label := inline(list(words, " ", len(words), labelBytes))
	if g.label&s.query.telling == 0 {
		label = "words like " + label
	}
	return fmt.Sprintf("Best matches %s for %s:", shareOf(shown, g.total), label)
}

func shareOf(shown, total int) string {
	if shown == total {
		return fmt.Sprintf("(all %d)", total)
	}
	return fmt.Sprintf("(%d of %d)", shown, total)
}

// addGroup lists as many of a group as fit, and returns how many.
func (p *page) addGroup(g group) int {
	least := rowTokens
	if len(g.findings) > 0 && g.findings[0].matchesInLongText() {
		least = passageTokens
	}
	return p.addList(func(shown int) string { return p.headingOf(g, shown) }, withoutRepeats(g), least)
}

func (it *item) matchesInLongText() bool {
	isLong := func(c cell) bool { return c.terms != 0 && c.words > usualWords }
	return (it.Role == records.Passage && it.Text != nil) || slices.ContainsFunc(it.cells, isLong)
}

// withoutRepeats puts one record of each kind first: texts of one shape are a kind,
// and so are the rows of a set. Further texts follow if the group is small enough to list.
func withoutRepeats(g group) []*item {
	type kind struct {
		set   *set
		shape uint64
	}
	var firsts, repeats []*item
	seen := map[kind]bool{}
	for _, f := range g.findings {
		k := kind{set: f.set}
		if f.Text != nil {
			k.shape = mix(f.text.shape, hashOf(f.Context))
		}
		switch {
		case !seen[k]:
			firsts = append(firsts, f.item)
		case f.Text == nil || g.total <= maxRepeats:
			repeats = append(repeats, f.item)
		}
		seen[k] = true
	}
	return append(firsts, repeats...)
}

// writeWeakerMatches shows those that hold fewer of the intent's words or, with
// no intent, those that hold the call's arguments.
func (p *page) writeWeakerMatches() {
	if len(p.answer.groups) == 0 {
		return
	}
	best := p.answer.groups[0]
	if !p.isAnswered() {
		p.addGroup(best)
		return
	}
	weaker := p.answer.weaker
	weaker.findings = varied(weaker.findings, weights.weakMatch*best.findings[0].score, p.likenessOf)
	weaker.findings = slices.DeleteFunc(weaker.findings, func(f finding) bool { return p.shown[f.ordinal] })
	p.addGroup(weaker)
}

// likenessOf returns what a text says, or why a row matches.
func (p *page) likenessOf(it *item) signature {
	s, _ := p.words.signatureOf(it.Text)
	if it.Text == nil {
		s.add(mix(hashOf([]byte(it.Set)), uint64(it.holding().all)))
	}
	return s
}

// writeNearby shows what follows and precedes the best match: a reply follows its question.
func (p *page) writeNearby() {
	if !p.isAnswered() {
		return
	}
	best := p.answer.groups[0].findings[0]
	near := slices.DeleteFunc([]*item{best.after, best.before}, func(it *item) bool {
		return it == nil || it.Role == records.Heading || (it.template != nil && it.template.count > 3)
	})
	p.addList(p.titled("Beside the best match:"), p.unshown(near), passageTokens)
}

func (p *page) writeAlerts() {
	p.addList(func(shown int) string { return "Alerts " + shareOf(shown, p.alertCount) + ":" }, p.alerts, rowTokens)
}

// writeOddRows shows the rows that stand out and, in a log, the rare one before a failure.
func (p *page) writeOddRows() {
	var odd []*item
	for _, f := range p.notable {
		if f.score < weights.greatSurprise {
			continue
		}
		odd = append(odd, f.item)
		if f.severity >= failure && f.before != nil && f.before.template != nil && f.before.template.count == 1 {
			odd = append(odd, f.before)
		}
	}
	odd = p.unshown(odd)
	heading := func(shown int) string {
		if shown < len(odd) {
			return "Notable (there are more):"
		}
		return "Notable:"
	}
	p.addList(heading, odd, max(rowTokens, p.room/4))
}

func (p *page) writeLesserRows() {
	const most = 6
	p.addList(p.titled("Notable:"), p.unshown(itemsOf(p.notable[:min(len(p.notable), most)])), passageTokens)
}

func (p *page) writeLeads() {
	leads := slices.CompactFunc(slices.Clone(p.leads), func(a, b *item) bool {
		return a.Text != nil && string(a.Text) == string(b.Text)
	})
	p.addList(nil, p.unshown(leads), max(rowTokens, p.room/2))
}

// writeSamples shows how the sets start: a few rows, or texts that are not alike.
func (p *page) writeSamples() {
	const rows = 2
	var samples []*item
	for i := range maxSamples {
		for _, t := range p.sets {
			if i >= len(t.samples) {
				continue
			}
			it := t.samples[i]
			isWanted := i < rows || t.rows < minRows || it.Text != nil
			isBesideFailure := it.Role == records.Entry && p.output.failures > 0
			if isWanted && !isBesideFailure && it.repeat == 0 {
				samples = append(samples, it)
			}
		}
	}
	// Passages around changes or rows are only their setting.
	slices.SortStableFunc(samples, func(a, b *item) int { return int(a.Role) - int(b.Role) })
	p.addList(p.titled("Samples:"), p.unshown(samples), passageTokens+rowTokens)
}

// list joins as many of the first parts as fit in limit bytes, at least one,
// and marks that there are more if total says so.
func list(parts []string, separator string, total, limit int) string {
	n := fitting(parts, separator, limit)
	if n < total {
		return strings.Join(append(parts[:n:n], gapMark), separator)
	}
	return strings.Join(parts, separator)
}

func fitting(parts []string, separator string, limit int) (n int) {
	for ; n < len(parts); n++ {
		limit -= len(parts[n]) + len(separator)
		if limit < 0 && n > 0 {
			break
		}
	}
	return n
}
