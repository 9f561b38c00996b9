// Package credential finds keys, tokens and passwords in text.
//
// [Find] makes one pass for keywords, and tries a rule only where one of its keywords
// stands. Keys of known kinds are found by the rules of gitleaks. The package's own rules
// add private keys, passwords in URLs, Authorization headers, the values of secret names,
// and those in a .netrc or a Kubernetes Secret.
//
// The text may be JSON, nested to any depth: rules read through its escapes, and it stays
// valid when a match is replaced by plain letters. Nothing in the text switches a rule off.
package credential

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
)

const (
	// minTextBytes is the size of the shortest text that can hold a finding.
	minTextBytes = 8
	// rereadBytes is how far a rule goes back into text that it has read, which keeps the time linear.
	rereadBytes = 160
)

// A Match is the place of a secret value, text[Start:End].
type Match struct {
	Start, End int
	// Kind is the id of the rule, such as "github-pat" or "password".
	Kind string
}

// Find returns the credentials in text, in order and without overlaps. It is safe for
// concurrent use. A placeholder, [secret:KIND:ID], is never part of a match.
func Find(text []byte) []Match {
	if len(text) < minTextBytes {
		return nil
	}
	s := scanner{text: text}
	keywords := allKeywords()
	for at := keywords.next(text, 0); at < len(text); at = keywords.next(text, max(at+1, s.floor)) {
		for _, k := range keywords.candidates(text[at:]) {
			if at >= s.floor && hasPrefixFold(text[at:], k.word) {
				s.try(k, at)
			}
		}
	}
	return Merge(append(s.known, s.general...))
}

// A trigger says which rule a keyword calls for.
type trigger uint8

const (
	libraryRule trigger = iota
	placeholder
	privateKey
	urlPassword
	dsnPassword
	userOption
	bearer
	netrcEntry
	secretName
)

var allKeywords = sync.OnceValue(func() *index {
	keywords := newIndex()
	for t, words := range [...][]string{
		placeholder: {placeholderStart},
		privateKey:  {"-----begin"},
		urlPassword: {"://", `:\/`, `:\\`},
		dsnPassword: {"@tcp("},
		userOption:  {"curl "},
		bearer:      {"bearer "},
		netrcEntry:  {"machine "},
		secretName:  secretWords,
	} {
		for _, word := range words {
			keywords.add(&keyword{word: word, trigger: trigger(t)})
		}
	}
	for _, r := range loadRules() {
		for _, word := range r.Keywords {
			isFirst := sync.OnceValue(func() bool { return r.automaton().startsWith(word) })
			keywords.add(&keyword{word: word, rule: r, isFirst: isFirst})
		}
	}
	return keywords
})

// A scanner holds the state of one call of Find.
type scanner struct {
	text []byte
	// known are the matches of the library's rules, whose kinds say more than those of the general ones.
	known, general []Match
	// floor is the end of the last placeholder.
	floor int
	// valueEnd is the end of the last value that a general rule has read.
	valueEnd int
	// ruleEnd is how far each of the library's rules has read, if that was further than rereadBytes.
	ruleEnd map[*rule]int
}

// try runs the rule of a keyword that stands at text[at].
func (s *scanner) try(k *keyword, at int) {
	end := at + len(k.word)
	switch k.trigger {
	case libraryRule:
		s.findKnown(k, at)
	case placeholder:
		s.floor = max(s.floor, at+placeholderSize(s.text[at:]))
	case privateKey:
		s.findPrivateKey(at, end)
	case urlPassword:
		s.findURLPassword(at + 1)
	case dsnPassword:
		s.findDSNPassword(at)
	case userOption:
		s.findUserOption(end)
	case bearer:
		s.findBearer(end)
	case netrcEntry:
		s.findNetrcPassword(end - len(" "))
	case secretName:
		s.findManifestData(at)
		s.findNamedValue(k.word, at)
	}
}

// add appends a match, fitted so that it splits no escape and takes in no placeholder.
func (s *scanner) add(matches []Match, start, end int, kind string) []Match {
	start = max(escapeStart(s.text, start), s.floor)
	for i := start; i < end; i++ {
		if s.text[i] == '[' && placeholderSize(s.text[i:]) > 0 {
			end = i
		}
	}
	if start >= end {
		return matches
	}
	return append(matches, Match{start, end, kind})
}

// Merge sorts matches and joins those that overlap. Of two that start together, the first gives the kind.
func Merge(matches []Match) []Match {
	if len(matches) < 2 {
		return matches
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(a.Start, b.Start) })
	merged := matches[:1]
	for _, match := range matches[1:] {
		last := &merged[len(merged)-1]
		if match.Start < last.End {
			last.End = max(last.End, match.End)
		} else {
			merged = append(merged, match)
		}
	}
	return merged
}

const placeholderStart = "[secret:"

// placeholderSize returns the size of the placeholder that text starts with, or 0.
func placeholderSize(text []byte) int {
	const maxKindBytes, idBytes = 64, 16
	rest, ok := bytes.CutPrefix(text, []byte(placeholderStart))
	if !ok {
		return 0
	}
	kindBytes := nameBytes.span(rest, maxKindBytes)
	rest, ok = bytes.CutPrefix(rest[kindBytes:], []byte(":"))
	if !ok || kindBytes == 0 || base32Bytes.span(rest, idBytes) < idBytes || byteAt(rest, idBytes) != ']' {
		return 0
	}
	return len(text) - len(rest) + idBytes + 1
}
