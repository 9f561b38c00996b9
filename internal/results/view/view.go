// Package view shows a part of an artifact within a token budget, and says how
// to see the rest. It is what tool_view runs.
//
// Start at [Render], which hands each kind of [Selector] to its own file: span.go
// for lines and offsets, grep.go, search.go and jq.go. [Extract] picks a part in
// the same way for a tool's arguments, where it must be whole.
//
// A view is exact. Nothing is reworded or removed, control characters included;
// only a byte that is not UTF-8 is shown as U+FFFD. Grep and search are the
// exceptions: like a summary, they read a line as a terminal shows it.
package view

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"contextweaver/internal/base/tokens"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/search/embedding"
)

// ErrBadSelector means that the selector is at fault. The message says how to mend it.
var ErrBadSelector = errors.New("bad selector")

const (
	defaultTokens = 700
	tokenLimit    = 1 << 20
)

// Selector picks a part of an artifact. The zero value shows its beginning.
// At most one of Lines, Grep, Search, JQ, SQL and Part may be set.
type Selector struct {
	// Lines is "120", "120-180" or "120-": from 1, inclusive.
	Lines string `json:"lines,omitempty"`
	// Grep is a regular expression for lines. One that does not compile is
	// looked for as plain text.
	Grep string `json:"grep,omitempty"`
	// Search is a question or some words, for the records that match them best.
	Search string `json:"search,omitempty"`
	// JQ is a filter for the artifact's JSON form, or else the array of its lines.
	JQ string `json:"jq,omitempty"`
	// SQL is a query in SQLite's dialect. The artifact's main table is t.
	SQL string `json:"sql,omitempty"`
	// Part is the name of a function, a file, a section or a test, to be shown whole.
	Part string `json:"part,omitempty"`
	// Offset is the byte to start from, counted from 0. Beside another selector
	// it is where that resumes: a byte of the artifact for Lines, Grep and Part, a byte
	// of the output for JQ and SQL, and the number of records to skip for Search.
	Offset int64 `json:"offset,omitempty"`
	// MaxTokens bounds Data and Note together. Zero means 700.
	MaxTokens int `json:"max_tokens,omitempty"`
}

// kinds counts the selectors given, of those that exclude each other.
func (s Selector) kinds() (n int) {
	for _, given := range []string{s.Lines, s.Grep, s.Search, s.JQ, s.SQL, s.Part} {
		if given != "" {
			n++
		}
	}
	return n
}

// Page is a view. Both fields are valid UTF-8.
type Page struct {
	// Data is only data, and is empty when nothing matches.
	Data string
	// Note has the count of a grep and anything else that the reader must know.
	// If Data was cut, it ends with the tool_view arguments that continue it.
	Note string
}

// An Opener opens another artifact that a query names, under the caller's checks of access.
// Its errors are returned as they are.
type Opener func(ctx context.Context, handle string) (*artifactstore.Artifact, error)

// Render shows the part of a that sel picks. A search also asks model, unless that is nil.
func Render(ctx context.Context, a *artifactstore.Artifact, sel Selector, open Opener, model embedding.WordModel) (Page, error) {
	v := viewer{a: a, sel: sel, open: open, model: model, budget: min(cmp.Or(sel.MaxTokens, defaultTokens), tokenLimit)}
	switch {
	case sel.MaxTokens < 0:
		return Page{}, badSelector("max_tokens is %d; give a positive number or leave it out", sel.MaxTokens)
	case sel.kinds() > 1:
		return Page{}, badSelector("give only one of lines, grep, search, jq, sql and part")
	case sel.Offset < 0:
		return Page{}, badSelector("offset is %d; give 0 or more", sel.Offset)
	case sel.JQ != "":
		return v.jq(ctx)
	case sel.SQL != "":
		return v.sql(ctx)
	case sel.Search != "":
		return v.search(ctx)
	case sel.Offset > a.Size:
		return Page{}, badSelector("offset %d is outside the artifact; give one from 0 to %d", sel.Offset, a.Size)
	case sel.Grep != "":
		return v.grep(ctx)
	case sel.Part != "":
		return v.part(ctx)
	case sel.Lines != "":
		return v.lines(ctx)
	}
	return v.bytes(ctx)
}

func badSelector(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrBadSelector, fmt.Sprintf(format, args...))
}

// viewer renders one page.
type viewer struct {
	open   Opener
	model  embedding.WordModel
	a      *artifactstore.Artifact
	sel    Selector
	budget int // tokens
}

// maxChars bounds a page at 4.8 characters for each token of its budget, since
// clients limit characters too, and some text has very many to a token.
func (v viewer) maxChars() int { return v.budget * 48 / 10 }

func (v viewer) fits(p Page) bool {
	if len(p.Data)+len(p.Note) <= v.budget {
		return true // No token is shorter than a byte.
	}
	if utf8.RuneCountInString(p.Data+p.Note) > v.maxChars() {
		return false
	}
	return tokens.Count(p.Data)+tokens.Count(p.Note) <= v.budget
}

// cut returns the page that build makes of as much of text as the budget
// allows. Build may show less than it is offered, and adds the note.
func (v viewer) cut(text string, build func(prefix string) Page) (Page, error) {
	note := build(text).Note
	noteTokens := tokens.Count(note)
	text = firstRunes(text, v.maxChars()-utf8.RuneCountInString(note))
	// The note depends on where the cut falls, so the first try may be just over.
	for room := v.budget - noteTokens - 1; room > 0; room -= 1 + room/50 {
		text = tokens.Prefix(text, room)
		if text == "" {
			break
		}
		if page := build(text); page.Data != "" && v.fits(page) {
			return page, nil
		}
		text = firstRunes(text, utf8.RuneCountInString(text)-1)
	}
	return Page{}, v.tooSmall(note)
}

func (v viewer) tooSmall(note string) error {
	enough := max(tokens.Count(note), len(note)/4, v.budget) + 50
	return badSelector("max_tokens %d leaves no room for data; ask for %d or more", v.budget, enough)
}

// continuation is the last sentence of a page that was cut.
func (v viewer) continuation(next Selector) string {
	if v.budget != defaultTokens {
		next.MaxTokens = v.budget
	}
	var args strings.Builder
	encoder := json.NewEncoder(&args)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(struct { // Strings and numbers always encode.
		Handle string `json:"handle"`
		Selector
	}{v.a.Handle, next})
	return "Continue with tool_view " + strings.TrimSpace(args.String())
}

func firstRunes(s string, n int) string {
	for at := range s {
		if n <= 0 {
			return s[:at]
		}
		n--
	}
	return s
}

// runeStart moves at back to the start of the valid rune that it is inside, if any.
func runeStart(text []byte, at int) int {
	for start := at - 1; start >= 0 && start > at-utf8.UTFMax; start-- {
		if _, size := utf8.DecodeRune(text[start:]); start+size > at {
			return start
		}
	}
	return at
}
