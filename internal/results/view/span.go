package view

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// bytes shows the artifact from the offset on.
func (v viewer) bytes(ctx context.Context) (Page, error) {
	return v.span(ctx, v.sel.Offset, v.a.Size, func(_ string, next int64) (string, Selector) {
		return fmt.Sprintf("Cut at byte %d of %d.", next, v.a.Size), Selector{Offset: next}
	})
}

// lines shows a range of lines, or what is left of it after the offset.
func (v viewer) lines(ctx context.Context) (Page, error) {
	r, err := stored(v.a).locate(ctx, v.sel.Lines)
	if err != nil {
		return Page{}, err
	}
	if v.sel.Offset >= r.end {
		return Page{}, badSelector("offset %d is past line %d; give lines or offset alone", v.sel.Offset, r.last)
	}
	if v.sel.Offset > r.start {
		r.start = v.sel.Offset
		if r.first, err = v.a.LineAt(ctx, r.start); err != nil {
			return Page{}, err
		}
	}
	return v.span(ctx, r.start, r.end, func(shown string, next int64) (string, Selector) {
		line := r.first + int64(strings.Count(shown, "\n"))
		rest := Selector{Lines: fmt.Sprintf("%d-%d", line, r.last)}
		if strings.HasSuffix(shown, "\n") {
			return fmt.Sprintf("Cut after line %d.", line-1), rest
		}
		rest.Offset = next
		return fmt.Sprintf("Cut inside line %d.", line), rest
	})
}

// parseLines reads [Selector.Lines].
func parseLines(s string) (first, last int64, err error) {
	from, to, isRange := strings.Cut(s, "-")
	first, err = strconv.ParseInt(strings.TrimSpace(from), 10, 64)
	to = strings.TrimSpace(to)
	switch {
	case !isRange:
		last = first
	case to == "":
		last = math.MaxInt64
	case err == nil:
		last, err = strconv.ParseInt(to, 10, 64)
	}
	if err != nil || first < 1 || last < first {
		return 0, 0, badSelector(`lines is %.40q; write "120", "120-180" or "120-", counting from 1`, s)
	}
	return first, last, nil
}

// resumer says where a span was cut, and what selects the rest, given the text
// shown and the offset after it.
type resumer func(shown string, next int64) (where string, rest Selector)

// span shows the bytes from start to end.
func (v viewer) span(ctx context.Context, start, end int64, resume resumer) (Page, error) {
	raw, start, err := v.read(ctx, start, end)
	if err != nil {
		return Page{}, err
	}
	return v.show(window{raw: raw, start: start, isLast: start+int64(len(raw)) == end}, resume)
}

// A window is as much of a longer text as a page could hold.
type window struct {
	raw    string
	start  int64  // the offset of raw
	isLast bool   // nothing follows raw
	remark string // goes in the note, whether or not the page is cut
}

// show makes a page of a window, cut after a whole line if one fits.
func (v viewer) show(w window, resume resumer) (Page, error) {
	// Each byte that is not UTF-8 becomes one U+FFFD, so that counting runes leads
	// back to an offset. strings.ToValidUTF8 would merge a run of them.
	text := string([]rune(w.raw))
	whole := Page{Data: text, Note: sentences(w.remark, encodingNote(w.raw))}
	if w.isLast && v.fits(whole) {
		return whole, nil
	}
	return v.cut(text, func(shown string) Page {
		if newline := strings.LastIndexByte(shown, '\n'); newline >= 0 {
			shown = shown[:newline+1]
		}
		source := firstRunes(w.raw, utf8.RuneCountInString(shown))
		where, rest := resume(shown, w.start+int64(len(source)))
		return Page{Data: shown, Note: sentences(w.remark, encodingNote(source), where, v.continuation(rest))}
	})
}

// read returns as much from start to end as a page could hold, without
// splitting a rune at either side, and the offset at which that begins.
func (v viewer) read(ctx context.Context, start, end int64) (raw string, at int64, err error) {
	// Read a rune more on each side, to see where runes start.
	from := max(0, start-utf8.UTFMax)
	stop := min(end, start+int64(v.maxChars()))
	buffer := make([]byte, min(end, stop+utf8.UTFMax)-from)
	if _, err := v.a.ReadAt(ctx, buffer, from); err != nil {
		return "", 0, err
	}
	lo := runeStart(buffer, int(start-from))
	hi := runeStart(buffer, int(stop-from))
	return string(buffer[lo:hi]), from + int64(lo), nil
}

func encodingNote(raw string) string {
	if utf8.ValidString(raw) {
		return ""
	}
	return "Bytes that are not UTF-8 are shown as \uFFFD."
}

// sentences joins those that are not empty.
func sentences(all ...string) (text string) {
	for _, sentence := range all {
		text = strings.TrimSpace(text + " " + sentence)
	}
	return text
}

// count writes a number with its noun.
func count(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
