package view

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"time"
	"unicode/utf8"
)

const (
	maxPatternBytes = 1000
	// maxInstructions bounds a compiled pattern, in which x{1000} is a thousand of x.
	maxInstructions = 50_000
	// maxSteps bounds a call into package regexp that cannot be interrupted, at
	// about a second. A step is one instruction tried on one byte.
	maxSteps = 1 << 27
)

// grepTime is how long a grep may take on a text of this size.
func grepTime(size int64) time.Duration {
	const bytesPerSecond = 5 << 20
	return time.Duration(10+size/bytesPerSecond) * time.Second
}

// withGrepLimit returns a context whose cause, after limit, tells the author of a pattern what to do.
func withGrepLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, badSelector("grep was stopped at the time limit of %.0f s; "+
		"start the pattern with plain text and avoid .* and long repeats, or use search", limit.Seconds()))
}

// A pattern is a regular expression whose searches end soon after their context.
// What a search has found is then incomplete, so callers check the context.
type pattern struct {
	*regexp.Regexp
	instructions int64
	prefix       []byte // starts every match
	isAnchored   bool   // it matches only at the start of a line
	// afterRune is any rune and then the pattern. It resumes a search within a
	// line, where ^ and \b depend on the rune before. It is nil if nothing does.
	afterRune *regexp.Regexp
}

// compile falls back on plain text, which is what "foo(" or "a[0" usually mean.
func compile(expr string) (p *pattern, caveat string, err error) {
	if len(expr) > maxPatternBytes {
		return nil, "", badSelector("grep has %d bytes; shorten it to %d", len(expr), maxPatternBytes)
	}
	if !utf8.ValidString(expr) {
		return nil, "", badSelector("grep is not UTF-8; write it as text")
	}
	p, err = newPattern(expr)
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		caveat = fmt.Sprintf("Searched as plain text, since it is not an RE2 regexp (%s).", invalid.Code)
		p, err = newPattern(regexp.QuoteMeta(expr))
	}
	return p, caveat, err
}

func newPattern(expr string) (*pattern, error) {
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	if len(program.Inst) > maxInstructions {
		return nil, badSelector("grep is too large once its repeats are written out; use + or * in place of long counts")
	}
	prefix, _ := program.Prefix()
	p := &pattern{
		instructions: int64(len(program.Inst)),
		prefix:       []byte(prefix),
		isAnchored:   program.StartCond()&syntax.EmptyBeginText != 0,
	}
	hasAssertion := slices.ContainsFunc(program.Inst, func(i syntax.Inst) bool { return i.Op == syntax.InstEmptyWidth })
	if hasAssertion && prefix == "" {
		// The tree's spelling is safe to wrap, which expr is not if it leaves a \Q open.
		if p.afterRune, err = regexp.Compile("(?s:.)(?:" + tree.String() + ")"); err != nil {
			return nil, err
		}
	}
	p.Regexp, err = regexp.Compile(expr)
	return p, err
}

// isQuick reports whether finding all matches in line is sure to be quick, even
// if there is one at each byte and each search reads to the end.
func (p *pattern) isQuick(line []byte) bool {
	size := int64(len(line))
	return size*size <= maxSteps/p.instructions
}

// matches reports whether line has a match.
func (p *pattern) matches(ctx context.Context, line []byte) bool {
	if p.isQuick(line) {
		return p.Match(line)
	}
	_, _, found := p.next(ctx, line, 0)
	return found
}

// each calls visit with the matches that FindAllIndex would return, until it returns false.
func (p *pattern) each(ctx context.Context, line []byte, visit func(start, end int) bool) {
	lastEnd := -1
	for from := 0; from <= len(line); {
		start, end, found := p.next(ctx, line, from)
		if !found {
			return
		}
		isEmptyAfterMatch := end == lastEnd
		if !isEmptyAfterMatch && !visit(start, end) {
			return
		}
		lastEnd = end
		if end > from {
			from = end
		} else {
			_, width := utf8.DecodeRune(line[from:])
			from += max(width, 1)
		}
	}
}

// next returns the first match in line that starts at from or later.
func (p *pattern) next(ctx context.Context, line []byte, from int) (start, end int, found bool) {
	if from > 0 && p.isAnchored {
		return 0, 0, false
	}
	skipped := bytes.Index(line[from:], p.prefix)
	if skipped < 0 {
		return 0, 0, false
	}
	from += skipped
	re := p.Regexp
	looksBack := from > 0 && p.afterRune != nil
	if looksBack {
		_, width := utf8.DecodeLastRune(line[:from])
		from -= width
		re = p.afterRune
	}
	match := p.find(ctx, re, line[from:])
	if match == nil || ctx.Err() != nil {
		return 0, 0, false
	}
	start, end = from+match[0], from+match[1]
	if looksBack {
		_, width := utf8.DecodeRune(line[start:])
		start += width
	}
	return start, end, true
}

// find searches a reader if the search may be long. That is slower, but can be stopped.
func (p *pattern) find(ctx context.Context, re *regexp.Regexp, text []byte) []int {
	if int64(len(text)) <= maxSteps/p.instructions {
		return re.FindIndex(text)
	}
	return re.FindReaderIndex(cancellableReader{ctx, bytes.NewReader(text)})
}

// A cancellableReader ends with its context.
type cancellableReader struct {
	ctx   context.Context
	runes io.RuneReader
}

func (r cancellableReader) ReadRune() (rune, int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return r.runes.ReadRune()
}
