package changes

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/results/records"
)

const (
	// lineBytes is how much of a line is shown.
	lineBytes = 200
	// minOverlap is the fewest lines by which the tail of a log is known to go on from an earlier one.
	minOverlap = 5
)

// A line is one line of text, without its ending.
type line struct {
	text   string
	number int    // from 1, or 0 if it has none in the payload
	parent string // the name of the record that it stands under
}

func linesOf(text []byte) []line {
	lines := make([]line, 0, bytes.Count(text, []byte("\n"))+1)
	for l := range strings.Lines(string(text)) {
		lines = append(lines, line{text: strings.TrimRight(l, "\r\n"), number: len(lines) + 1})
	}
	return lines
}

// compareLines reports the differences between two texts.
func (r *Report) compareLines(olds, news []line) {
	if r.compareAsLog(olds, news) {
		return
	}
	p := pairLines(olds, news)
	isRetimed := make([]bool, len(news))
	retimed := 0
	for current, old := range p.oldOf {
		if old != unpaired && differOnlyInTimes(olds[old].text, news[current].text) {
			isRetimed[current] = true
			retimed++
		}
	}
	// A duration that changes in a few lines alone may be a setting.
	timesDrift := retimed >= minDrift
	if timesDrift {
		first := slices.Index(isRetimed, true)
		r.drifts = append(r.drifts, drift{
			name:    "times or durations",
			extent:  count(retimed, "line"),
			example: firstOtherTime(olds[p.oldOf[first]].text, news[first].text),
		})
	}
	for current, old := range p.oldOf {
		now := news[current]
		switch {
		case old == unpaired:
			r.addLine(added, now.place("line")+now.spell(0))
		case olds[old].text == now.text:
		case timesDrift && isRetimed[current]:
		default:
			from := excerptStart(olds[old].text, now.text, lineBytes)
			r.addLine(altered, now.place("line")+olds[old].spell(from)+arrow+now.spell(from))
		}
	}
	for old, current := range p.newOf {
		if current == unpaired {
			r.addLine(removed, olds[old].place("old line")+olds[old].spell(0))
		}
	}
	r.reordered = r.reordered || p.isReordered()
}

// compareAsLog reports the new lines, if the new text goes on where the old one
// ended. A line that repeats an earlier one at a later time is then new.
func (r *Report) compareAsLog(olds, news []line) (isLog bool) {
	shared := overlap(olds, news)
	goesOn := shared >= minOverlap && shared < len(news)
	if !goesOn {
		return false
	}
	r.growth = &growth{firstNew: news[shared].number, dropped: len(olds) - shared}
	r.lines[removed] += r.growth.dropped
	for _, l := range news[shared:] {
		r.addLine(added, l.place("line")+l.spell(0))
	}
	return true
}

// overlap returns the most lines that both end olds and start news, by the
// method of Knuth, Morris and Pratt.
func overlap(olds, news []line) (matched int) {
	// border[i] is the most lines, short of all, that both start and end news[:i+1].
	border := make([]int, len(news))
	advance := func(matched int, next line) int {
		continues := func() bool { return matched < len(news) && news[matched].text == next.text }
		for matched > 0 && !continues() {
			matched = border[matched-1]
		}
		if continues() {
			matched++
		}
		return matched
	}
	for i := 1; i < len(news); i++ {
		border[i] = advance(border[i-1], news[i])
	}
	for _, l := range olds {
		matched = advance(matched, l)
	}
	return matched
}

// pairLines follows Heckel: lines that occur once on each side pair first, and
// then their neighbours. Surer likenesses are tried before looser ones.
func pairLines(olds, news []line) *pairing {
	p := newPairing(len(olds), len(news))
	oldText := func(i int) string { return olds[i].text }
	newText := func(i int) string { return news[i].text }
	p.linkUnique(oldText, newText)
	p.linkNeighbours(func(old, current int) bool { return oldText(old) == newText(current) })

	oldUntimed := untimed(olds, p.newOf)
	newUntimed := untimed(news, p.oldOf)
	p.linkUnique(oldUntimed, newUntimed)
	p.linkNeighbours(func(old, current int) bool { return oldUntimed(old) == newUntimed(current) })

	p.linkNeighbours(func(old, current int) bool { return areSimilar(oldUntimed(old), newUntimed(current)) })

	// A line that many are like, such as "ok", has moved only if nothing else explains it.
	shuffled := p.clone()
	shuffled.linkEqual(oldText, newText)
	shuffled.linkEqual(oldUntimed, newUntimed)
	if shuffled.isComplete() {
		return shuffled
	}
	return p
}

// untimed gives the lines that are still unpaired, without their times.
func untimed(lines []line, partners []int) keyFunc {
	texts := make([]string, len(lines))
	for i, l := range lines {
		if partners[i] == unpaired {
			texts[i] = withoutTimes(l.text)
		}
	}
	return func(i int) string { return texts[i] }
}

// areSimilar reports whether half of the longer text is at the start and end of both.
func areSimilar(a, b string) bool {
	start := commonPrefix(a, b)
	end := 0
	for start+end < min(len(a), len(b)) && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return 2*(start+end) >= max(len(a), len(b))
}

// place returns what stands before the line in a list.
func (l line) place(label string) string {
	switch {
	case l.number > 0:
		return fmt.Sprintf("%s %d: ", label, l.number)
	case l.parent != "":
		return name(l.parent) + ": "
	}
	return ""
}

// spell shows the line from an offset on, as a terminal would.
func (l line) spell(from int) string {
	text := excerpt(l.text, from, lineBytes)
	if strings.Contains(text, "\x1b") {
		text = string(records.AppendDisplayed(nil, []byte(text)))
	}
	if strings.TrimSpace(text) == "" {
		return "(blank)"
	}
	return inline(text)
}
