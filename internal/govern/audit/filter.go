package audit

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
)

// A filter tests rows against a query, for one caller. Decoding a row takes several times as long as
// reading it, so mayAccept first looks at its JSON, and accept then decides on the few that are left.
type filter struct {
	Query
	who *identity.Principal

	words   []word
	literal [][]byte // what the JSON of a match has
	folded  [][]byte // what it has once it is folded
	buffer  []byte
}

// A word is folded. Arguments and many results are JSON, which has it escaped.
type word struct{ plain, escaped []byte }

func newFilter(who *identity.Principal, q Query) *filter {
	f := &filter{Query: q, who: who}
	for text := range strings.FieldsSeq(q.Words) {
		plain := appendFolded(nil, []byte(strings.Trim(text, `"“”`)))
		escaped := bytes.ReplaceAll(bytes.ReplaceAll(plain, []byte(`\`), []byte(`\\`)), []byte(`"`), []byte(`\"`))
		f.words = append(f.words, word{plain, escaped})
		f.folded = append(f.folded, bytes.FieldsFunc(plain, mayBeEscaped)...)
	}
	f.literal = bytes.FieldsFunc([]byte(q.ApprovalID), mayBeEscaped)
	switch q.Outcome {
	case "":
	case Approved, Denied:
		f.literal = append(f.literal, []byte(Approval+`"`))
	case Held:
		f.literal = append(f.literal, []byte(fault.ApprovalRequired))
	default: // a status or a type
		f.literal = append(f.literal, []byte(`"`+q.Outcome+`"`))
	}
	return f
}

// mayBeEscaped reports whether an encoder of JSON may write r in another way than as itself.
func mayBeEscaped(r rune) bool {
	return r < ' ' || strings.ContainsRune("\"\\<>&\u2028\u2029\ufffd", r)
}

// mayAccept is false only for a stored row whose event accept would refuse.
func (f *filter) mayAccept(row []byte) bool {
	if !containsAll(row, f.literal) {
		return false
	}
	if f.Server != "" || f.Tool != "" || (f.Permitted && f.who.Tools != nil) {
		// Inside a string these quotes would be escaped, so this can only be the field.
		_, rest, _ := bytes.Cut(row, []byte(`"tool_id":"`))
		id, _, _ := bytes.Cut(rest, []byte(`"`))
		if !bytes.Contains(id, []byte(`\`)) && !f.acceptSource(identity.Source{ToolID: string(id)}) {
			return false
		}
	}
	if len(f.folded) == 0 {
		return true
	}
	f.buffer = appendFolded(f.buffer[:0], row)
	return containsAll(f.buffer, f.folded)
}

// accept reports whether e is a match, and takes out what the caller may not read.
// That comes before the words, so that no search tells what a hidden text has in it.
func (f *filter) accept(e *Event) bool {
	allows := func(asked, has string) bool { return asked == "" || asked == has }
	return f.matches(e.facets()) && f.acceptSource(e.Source) &&
		allows(f.Episode, e.Episode) && allows(f.Outcome, e.Outcome()) && allows(f.ApprovalID, e.ApprovalID) &&
		e.showTo(f.who) && f.hasWords(e)
}

func (f *filter) acceptSource(s identity.Source) bool {
	server, name, _ := strings.Cut(s.ToolID, ".")
	return (f.Server == "" || strings.EqualFold(f.Server, server)) &&
		(f.Tool == "" || strings.EqualFold(f.Tool, s.ToolID) || strings.EqualFold(f.Tool, name)) &&
		(!f.Permitted || f.who.MaySee(s))
}

func (f *filter) hasWords(e *Event) bool {
	if len(f.words) == 0 {
		return true
	}
	texts := []string{e.ToolID, e.Args, e.Intent, e.Sent, e.Overview, e.Code, e.Policy, e.Reason, e.ID, e.Handle, e.ApprovalID}
	f.buffer = appendFolded(f.buffer[:0], []byte(strings.Join(append(texts, e.Facts...), "\n")))
	return !slices.ContainsFunc(f.words, func(w word) bool {
		return !bytes.Contains(f.buffer, w.plain) && !bytes.Contains(f.buffer, w.escaped)
	})
}

func containsAll(text []byte, parts [][]byte) bool {
	return !slices.ContainsFunc(parts, func(part []byte) bool { return !bytes.Contains(text, part) })
}

// appendFolded appends text in one letter case.
func appendFolded(dst, text []byte) []byte {
	for i := 0; i < len(text); {
		c := text[i]
		if c >= utf8.RuneSelf {
			r, size := utf8.DecodeRune(text[i:])
			dst = utf8.AppendRune(dst, unicode.ToLower(unicode.ToUpper(r))) // Σ has two small forms.
			i += size
			continue
		}
		if c-'A' <= 'Z'-'A' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
		i++
	}
	return dst
}
