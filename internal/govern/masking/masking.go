// Package masking replaces the credentials in results with placeholders of the form
// [secret:KIND:ID], and puts them back for the server that they came from.
//
// Start with [NewVault], which lasts as long as the process, and [New] for each config.
// Package credential does the finding.
package masking

import (
	"bytes"
	"cmp"
	"slices"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/govern/credential"
)

const (
	// configuredKind is the kind of a secret that the config has.
	configuredKind = "configured"
	// minLiteralBytes spares ordinary text. A shorter value is found only by its context.
	minLiteralBytes = 6
	// A value shorter than longLiteralBytes is not masked inside a longer word.
	longLiteralBytes = 16
)

// A Scope says who got a secret, and from where. Only there is it restored. The zero Scope restores nowhere.
type Scope struct{ Tenant, Principal, Server string }

// A Masker is safe for concurrent use. The nil Masker changes nothing.
type Masker struct {
	vault      *Vault
	configured []literal
}

// A literal is a value that is known to be secret, wherever it stands.
type literal struct {
	value []byte
	kind  string
}

// New returns a masker that also masks the config's own secrets.
func New(vault *Vault, configured []string) *Masker {
	m := &Masker{vault: vault}
	for _, form := range secret.Spellings(configured) {
		m.configured = append(m.configured, literal{[]byte(form), configuredKind})
	}
	return m
}

// Text returns text with its secrets masked. Text that has none is not copied.
func (m *Masker) Text(scope Scope, text []byte) []byte {
	if m == nil {
		return text
	}
	return m.replace(scope, text, m.find(text))
}

// Hide is [Masker.Text] for logs, events and errors, from which nothing is restored.
func (m *Masker) Hide(text string) string {
	if m == nil {
		return text
	}
	return string(m.Text(Scope{}, []byte(text)))
}

// find returns the secrets in text, in order and without overlaps.
func (m *Masker) find(text []byte) []credential.Match {
	matches := credential.Find(text)
	for _, literals := range [...][]literal{m.configured, m.vault.restoredValues()} {
		for _, l := range literals {
			matches = l.appendMatches(matches, text)
		}
	}
	return merge(matches)
}

// merge is [credential.Merge], but of matches that start together the longest names the kind.
func merge(matches []credential.Match) []credential.Match {
	slices.SortStableFunc(matches, func(a, b credential.Match) int {
		return cmp.Or(a.Start-b.Start, b.End-a.End)
	})
	return credential.Merge(matches)
}

func (l literal) appendMatches(matches []credential.Match, text []byte) []credential.Match {
	if len(l.value) < minLiteralBytes {
		return matches
	}
	for end := 0; ; {
		i := bytes.Index(text[end:], l.value)
		if i < 0 {
			return matches
		}
		start := end + i
		end = start + len(l.value)
		inWord := isWordByteAt(text, start-1) || isWordByteAt(text, end)
		isSpared := inWord && len(l.value) < longLiteralBytes
		if !isSpared && !isInPlaceholder(text, start) {
			matches = append(matches, credential.Match{Start: start, End: end, Kind: l.kind})
		}
	}
}

func isWordByteAt(text []byte, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	isDigit := '0' <= text[i] && text[i] <= '9'
	isLetter := 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z'
	return isDigit || isLetter
}

func (m *Masker) replace(scope Scope, text []byte, matches []credential.Match) []byte {
	if len(matches) == 0 {
		return text
	}
	masked := make([]byte, 0, len(text)+len(matches)*maxPlaceholderBytes/2)
	isNumber := func(match credential.Match) bool { return rawjson.Valid(text[match.Start:match.End]) }
	mayNeedQuotes := slices.ContainsFunc(matches, isNumber) && isJSON(text)
	inString := false
	done := 0
	for _, match := range matches {
		before := text[done:match.Start]
		value := text[match.Start:match.End]
		placeholder := m.vault.keep(scope, match.Kind, value)
		inString = mayNeedQuotes && endsInString(before, inString)
		if mayNeedQuotes && !inString && isNumber(match) {
			placeholder = `"` + placeholder + `"`
		}
		masked = append(append(masked, before...), placeholder...)
		done = match.End
	}
	return append(masked, text[done:]...)
}

// isJSON reports whether text is an object or an array, or lines of them. INI files and logs start with brackets too.
func isJSON(text []byte) bool {
	kind := rawjson.Kind(text)
	firstLine, _, _ := bytes.Cut(text, []byte("\n"))
	return (kind == '{' || kind == '[') && (rawjson.Valid(firstLine) || rawjson.Valid(text))
}

// endsInString reports whether a piece of JSON ends inside a string, given whether it starts in one.
func endsInString(piece []byte, inString bool) bool {
	for i := 0; i < len(piece); i++ {
		switch piece[i] {
		case '\\':
			i++
		case '"':
			inString = !inString
		}
	}
	return inString
}
