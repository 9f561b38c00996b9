package view

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

const (
	maxPatternBytes = 1000
	// A line longer than wholeLineBytes is shown as windows around its matches.
	wholeLineBytes = 400
	windowBytes    = 240
	leadInBytes    = 80 // of a window, before its match
)

// grep shows the lines that match from the offset on, and counts them all.
func (v viewer) grep(ctx context.Context) (Page, error) {
	pattern, caveat, err := compile(v.sel.Grep)
	if err != nil {
		return Page{}, err
	}
	s := search{pattern: pattern, room: v.maxChars(), matchEnd: -1, shownEnd: -1}
	if err := eachPiece(ctx, v.a, v.offset, s.visit); err != nil {
		return Page{}, err
	}
	total := sentences(caveat, s.total(v.offset))
	page := func(data string, hits int) Page {
		if hits == len(s.hits) {
			return Page{data, total}
		}
		rest := Selector{Grep: v.sel.Grep, Offset: &s.hits[hits].offset}
		return Page{data, sentences(total, fmt.Sprintf("Cut after %d shown.", hits), v.continuation(rest))}
	}

	var all strings.Builder
	for _, h := range s.hits {
		all.WriteString(h.text)
	}
	if whole := page(all.String(), len(s.hits)); len(s.hits) == 0 || s.room >= 0 && v.fits(whole) {
		return whole, nil
	}
	if first := page(s.hits[0].text, 1); len(s.hits) == 1 || !v.fits(first) {
		// Not even one line fits, so show what does, from its match on.
		return v.cut(s.brief, func(shown string) Page {
			if !strings.Contains(shown, ":") {
				return page("", 1)
			}
			return page(shown+"…\n", 1)
		})
	}
	return v.cut(strings.TrimSuffix(all.String(), "\n"), func(shown string) Page {
		shown = shown[:strings.LastIndexByte(shown, '\n')+1]
		if shown == "" {
			shown = s.hits[0].text
		}
		return page(shown, strings.Count(shown, "\n"))
	})
}

// compile falls back on plain text, which is what "foo(" or "a[0" usually mean.
func compile(expr string) (pattern *regexp.Regexp, caveat string, err error) {
	if len(expr) > maxPatternBytes {
		return nil, "", badSelector("grep has %d bytes; shorten it to %d", len(expr), maxPatternBytes)
	}
	pattern, err = regexp.Compile(expr)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		caveat = fmt.Sprintf("Searched as plain text, since it is not an RE2 regexp (%s).", fault.Code)
		pattern, err = regexp.Compile(regexp.QuoteMeta(expr))
	}
	if err != nil {
		return nil, "", badSelector("grep is not UTF-8; write it as text")
	}
	return pattern, caveat, nil
}

// hit is one line of a grep's output.
type hit struct {
	text   string
	offset int64 // from which a grep finds it first
}

// search counts every match, and keeps hits for a page and one more.
type search struct {
	pattern *regexp.Regexp
	room    int // bytes left on the page

	hits           []hit
	brief          string // the first hit, from its match on
	matches, lines int64

	line               int64 // of the last match
	matchEnd, shownEnd int64 // offsets after the last match and the last hit
}

func (s *search) visit(p piece) {
	for _, match := range s.pattern.FindAllIndex(p.text, -1) {
		start, end := match[0], match[1]
		if !p.owns(start, end) || p.offset+int64(end) <= s.matchEnd {
			continue
		}
		s.matchEnd = p.offset + int64(end)
		s.matches++
		if p.line != s.line {
			s.line = p.line
			s.lines++
		}
		if s.matchEnd > s.shownEnd && (s.room >= 0 || len(s.hits) < 2) {
			s.keep(p, max(start, p.from))
		}
	}
}

// keep adds the hit for a match that starts at p.text[at].
func (s *search) keep(p piece, at int) {
	lo, hi := 0, len(p.text)
	h := hit{offset: p.offset}
	if hi > wholeLineBytes {
		lo = runeStart(p.text, max(0, at-leadInBytes))
		hi = runeStart(p.text, min(hi, lo+windowBytes))
		h.offset += int64(at)
	}
	h.text = excerpt(p, lo, hi)
	if hi < len(p.text) {
		h.text += "…"
	}
	h.text += "\n"
	if len(s.hits) == 0 {
		s.brief = excerpt(p, runeStart(p.text, min(at, hi)), hi)
	}
	s.hits = append(s.hits, h)
	s.room -= len(h.text)
	s.shownEnd = p.offset + int64(hi)
}

// excerpt numbers p.text[lo:hi], with its offset unless it starts the line.
func excerpt(p piece, lo, hi int) string {
	text := printable(string(p.text[lo:hi]))
	if lo == 0 {
		return fmt.Sprintf("%d:%s", p.line, text)
	}
	return fmt.Sprintf("%d (offset %d):…%s", p.line, p.offset+int64(lo), text)
}

func (s *search) total(offset int64) string {
	found := count(s.matches, "match", "matches")
	if s.lines != s.matches {
		found += " in " + count(s.lines, "line", "lines")
	}
	if offset > 0 {
		return fmt.Sprintf("%s from offset %d on.", found, offset)
	}
	if s.matches == 0 && !strings.HasPrefix(s.pattern.String(), "(?i)") {
		return found + ". Start the pattern with (?i) to ignore case."
	}
	return found + "."
}
