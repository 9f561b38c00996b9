package view

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
)

const (
	// A line longer than wholeLineBytes is shown as windows around its matches.
	wholeLineBytes = 400
	windowBytes    = 240
	leadInBytes    = 80 // of a window, before its match
)

// grep shows the lines that match from the offset on, and counts them all.
func (v viewer) grep(ctx context.Context) (Page, error) {
	limit := grepTime(v.a.Size)
	return v.grepWithin(ctx, limit, limit/10)
}

// grepWithin fails after limit. After countingLimit it stops counting the
// matches within long lines, each of which may cost a scan of the whole line.
func (v viewer) grepWithin(ctx context.Context, limit, countingLimit time.Duration) (Page, error) {
	pattern, caveat, err := compile(v.sel.Grep)
	if err != nil {
		return Page{}, err
	}
	ctx, cancel := withGrepLimit(ctx, limit)
	defer cancel()
	countUntil := time.Now().Add(countingLimit)
	m, err := v.match(ctx, pattern, countUntil, true)
	if err != nil {
		return Page{}, err
	}
	if m.matches == 0 && m.hasCleaned {
		// The pattern may be meant for a control sequence, or for text that was overwritten.
		if m, err = v.match(ctx, pattern, countUntil, false); err != nil {
			return Page{}, err
		}
		if m.matches > 0 {
			caveat = sentences(caveat, "Only control sequences or overwritten text match, so lines are shown as stored.")
		}
	}
	return v.grepPage(m, sentences(caveat, m.total(v.sel.Offset)))
}

// match runs a pattern over the lines, as a terminal shows them or else as they are stored.
func (v viewer) match(ctx context.Context, pattern *pattern, countUntil time.Time, cleans bool) (*matcher, error) {
	m := &matcher{
		pattern:    pattern,
		prefilter:  newPrefilter(pattern.Regexp),
		countUntil: countUntil,
		room:       v.maxChars(),
		matchEnd:   -1,
		shownEnd:   -1,
	}
	err := eachSegment(ctx, v.a, v.sel.Offset, func(p segment) {
		endsLine := p.to == len(p.text)
		if cleans && endsLine && hasControls(p.text) && !v.hasMacLineEnds(p) {
			p = p.displayed()
			m.hasCleaned = true
		}
		m.scan(ctx, p)
	})
	return m, cmp.Or(context.Cause(ctx), err)
}

// hasMacLineEnds reports whether carriage returns are all that breaks the artifact
// into lines. They then overwrite nothing.
func (v viewer) hasMacLineEnds(p segment) bool {
	return v.a.Lines == 1 && bytes.IndexByte(p.text, escape) < 0
}

// grepPage shows as many whole hits as fit, with total in the note.
func (v viewer) grepPage(m *matcher, total string) (Page, error) {
	page := func(data string, hits int) Page {
		if hits == len(m.hits) {
			return Page{Data: data, Note: total}
		}
		rest := Selector{Grep: v.sel.Grep, Offset: m.hits[hits].offset}
		where := fmt.Sprintf("Cut after %d shown.", hits)
		return Page{Data: data, Note: sentences(total, where, v.continuation(rest))}
	}

	var all strings.Builder
	for _, h := range m.hits {
		all.WriteString(h.text)
	}
	whole := page(all.String(), len(m.hits))
	allFit := m.room >= 0 && v.fits(whole)
	if allFit || len(m.hits) == 0 {
		return whole, nil
	}
	if len(m.hits) == 1 || !v.fits(page(m.hits[0].text, 1)) {
		// Not even one line fits, so show what does, from its match on.
		return v.cut(m.fromMatch, func(shown string) Page {
			if !strings.Contains(shown, ":") {
				return page("", 1) // A line number alone is of no use.
			}
			return page(shown+"…\n", 1)
		})
	}
	return v.cut(strings.TrimSuffix(all.String(), "\n"), func(shown string) Page {
		shown = shown[:strings.LastIndexByte(shown, '\n')+1]
		if shown == "" {
			shown = m.hits[0].text
		}
		return page(shown, strings.Count(shown, "\n"))
	})
}

// hit is one line of a grep's output.
type hit struct {
	text   string
	offset int64 // a grep from here finds this hit first
}

// matcher counts every match, and keeps hits for a page and one more.
type matcher struct {
	pattern    *pattern
	countUntil time.Time // see grepWithin
	prefilter  *prefilter
	room       int // bytes left on the page

	hits           []hit
	fromMatch      string // the first hit, from its match on
	matches, lines int64
	hasCleaned     bool  // some line was matched without its terminal controls
	uncountedLine  int64 // the last line whose matches were not all counted, or 0

	line               int64 // of the last match
	matchEnd, shownEnd int64 // offsets after the last match and the last hit
}

// scan counts the matches in a segment, and keeps those that the page may show.
func (m *matcher) scan(ctx context.Context, p segment) {
	if p.line == m.uncountedLine || !m.prefilter.passes(p.text) || ctx.Err() != nil {
		return
	}
	mayGiveUp := len(p.text) > wholeLineBytes && m.isCountLate()
	if m.pattern.isQuick(p.text) && !mayGiveUp {
		for _, match := range m.pattern.FindAllIndex(p.text, -1) {
			m.add(p, match[0], match[1])
		}
		return
	}
	m.pattern.each(ctx, p.text, func(start, end int) bool {
		m.add(p, start, end)
		onlyCounting := m.line == p.line && !m.needsHits()
		if onlyCounting && m.isCountLate() {
			m.uncountedLine = p.line
			return false
		}
		return true
	})
}

func (m *matcher) isCountLate() bool { return !time.Now().Before(m.countUntil) }

// add counts the match p.text[start:end], unless it belongs to another segment.
func (m *matcher) add(p segment, start, end int) {
	alreadyCounted := p.offset+int64(end) <= m.matchEnd // in the margin of the segment before
	if alreadyCounted || !p.owns(start, end) {
		return
	}
	m.matchEnd = p.offset + int64(end)
	m.matches++
	if p.line != m.line {
		m.line = p.line
		m.lines++
	}
	alreadyShown := m.matchEnd <= m.shownEnd
	if m.needsHits() && !alreadyShown {
		m.keep(p, max(start, p.from))
	}
}

// needsHits asks for a second hit even without room, since the page continues from it.
func (m *matcher) needsHits() bool { return m.room >= 0 || len(m.hits) < 2 }

// keep adds the hit for a match that starts at p.text[at].
func (m *matcher) keep(p segment, at int) {
	lo, hi := 0, len(p.text)
	h := hit{offset: p.start()}
	if hi > wholeLineBytes {
		lo = runeStart(p.text, max(0, at-leadInBytes))
		hi = runeStart(p.text, min(hi, lo+windowBytes))
		h.offset = p.offsetOf(at)
	}
	h.text = excerpt(p, lo, hi)
	if hi < len(p.text) {
		h.text += "…"
	}
	h.text += "\n"
	if len(m.hits) == 0 {
		m.fromMatch = excerpt(p, runeStart(p.text, min(at, hi)), hi)
	}
	m.hits = append(m.hits, h)
	m.room -= len(h.text)
	m.shownEnd = p.offset + int64(hi)
}

// excerpt numbers p.text[lo:hi], with its offset unless it starts the line.
func excerpt(p segment, lo, hi int) string {
	text := string(bytes.Runes(p.text[lo:hi])) // with U+FFFD for each byte that is not UTF-8
	if lo == 0 {
		return fmt.Sprintf("%d:%s", p.line, text)
	}
	return fmt.Sprintf("%d (offset %d):…%s", p.line, p.offsetOf(lo), text)
}

func (m *matcher) total(offset int64) string {
	found := count(m.matches, "match", "matches")
	isPartial := m.uncountedLine > 0
	if isPartial {
		found = "At least " + found
	}
	if isPartial || m.lines != m.matches {
		found += " in " + count(m.lines, "line", "lines")
	}
	if offset > 0 {
		return fmt.Sprintf("%s from offset %d on.", found, offset)
	}
	if m.matches == 0 && !strings.HasPrefix(m.pattern.String(), "(?i)") {
		return found + ". Start the pattern with (?i) to ignore case."
	}
	return found + "."
}
