package credential

import (
	"bytes"
	"regexp"
	"slices"
)

const (
	// maxLeadBytes is how far before its keyword a match can start.
	maxLeadBytes = 96
	// maxNameBytes is the most that stands between a provider's name and the key.
	maxNameBytes = 40
	// maxWindowBytes is the most that a regexp is given as a slice, which is its faster way.
	maxWindowBytes = 1024
	// weakKeywordBytes is the size of a prefix that turns up by chance in base64.
	weakKeywordBytes = 4
)

// findKnown tries a rule of the library whose keyword stands at text[at].
func (s *scanner) findKnown(k *keyword, at int) {
	r := k.rule
	h := r.head()
	if h.startsWith(k.word) {
		if s.canStart(r, h, at) {
			s.match(k, at, at)
		}
		return
	}
	lead := byteSet{tokenBytes.low | 1<<':', tokenBytes.high | 1<<('\\'-64)}
	if r.isNamed {
		lead.low |= blanks.low | quotes.low
	}
	from := at - lead.spanBack(s.text[s.floor:at], min(maxLeadBytes, at-s.floor))
	for start := from; start <= at; start++ {
		if h[0].has(s.text[start]) && startsWord(s.text, start) && s.canStart(r, h, start) && s.match(k, start, at) {
			return
		}
	}
}

// canStart makes the cheap checks.
func (s *scanner) canStart(r *rule, h head, start int) bool {
	if r.startsWord && !startsWord(s.text, start) {
		return false
	}
	if !h.admits(s.text, start) || start < s.ruleEnd[r]-rereadBytes {
		return false
	}
	return !r.isNamed || hasKeyAhead(s.text[start:])
}

// hasKeyAhead reports whether a word that could be a key starts within reach of a name.
func hasKeyAhead(text []byte) bool {
	const minKeyBytes = 14
	for i := 0; i < min(len(text), 2*maxNameBytes) && text[i] != '\n'; i++ {
		word := text[i : i+tokenBytes.span(text[i:], 2*maxNameBytes)]
		if len(word) >= minKeyBytes && !isWordy(word) {
			return true
		}
		if _, value, ok := bytes.Cut(word, []byte("=")); ok && len(value) >= minKeyBytes {
			return true
		}
		i += len(word)
	}
	return false
}

// match runs a rule's regexp at text[start], and adds the key if the match has the keyword at text[at].
func (s *scanner) match(k *keyword, start, at int) bool {
	r := k.rule
	groups := s.run(r, start)
	if groups == nil || start+groups[1] <= at {
		return false
	}
	from, to := keyGroup(groups, r.isNamed)
	from, to = start+from, start+to
	if next, _ := charAt(s.text, to); r.endsWord && wordBytes.has(next) {
		return false
	}
	if !r.endsWord {
		// Providers lengthen their keys.
		to += keyBytes.span(s.text[to:], len(s.text))
		s.noteRead(r, start, to)
	}
	key := trimEscape(s.text, from, to)
	if !r.accepts(key) {
		return false
	}
	isWeak := len(k.word) <= weakKeywordBytes && !bytes.ContainsAny(key[:min(len(key), weakKeywordBytes+1)], "_-~")
	if (r.isNamed || (isWeak && !isUpper(key))) && isWordy(key) {
		return false
	}
	if isWeak && isInBase64(s.text, from, to) {
		return false
	}
	s.known = s.add(s.known, from, from+len(key), r.ID)
	return true
}

// run returns the groups of a match at text[start], counted from there.
func (s *scanner) run(r *rule, start int) []int {
	rest := s.text[start:]
	if !r.isNamed {
		size := tokenBytes.span(rest, maxWindowBytes)
		if next := byteAt(rest, size); next == 0 || whitespace.has(next) || quotes.has(next) {
			s.noteRead(r, start, start+size)
			return r.pattern().FindSubmatchIndex(rest[:size])
		}
	}
	if s.reader == nil {
		s.reader = new(runeReader)
	}
	*s.reader = runeReader{text: rest}
	groups := r.pattern().FindReaderSubmatchIndex(s.reader)
	s.noteRead(r, start, start+s.reader.at)
	return groups
}

func (s *scanner) noteRead(r *rule, start, end int) {
	if end-start <= rereadBytes {
		return
	}
	if s.ruleEnd == nil {
		s.ruleEnd = map[*rule]int{}
	}
	s.ruleEnd[r] = end
}

// keyGroup returns the place of the key in a match: its longest group, unless that is a small part of the key.
func keyGroup(groups []int, isNamed bool) (start, end int) {
	for i := 2; i < len(groups); i += 2 {
		if groups[i+1]-groups[i] > end-start {
			start, end = groups[i], groups[i+1]
		}
	}
	if !isNamed && 2*(end-start) < groups[1] {
		return 0, groups[1]
	}
	return start, end
}

// trimEscape returns text[start:end] without the full stop, backslash or line break that some patterns let a key end in.
func trimEscape(text []byte, start, end int) []byte {
	last := start
	for i := start; i < end; {
		c, size := charAt(text, i)
		i += size
		if c != '.' && c != '\\' && !whitespace.has(c) {
			last = i
		}
	}
	return text[start:last]
}

// accepts applies the library's own tests of a key: its entropy, and that it is no published example.
func (r *rule) accepts(key []byte) bool {
	isExample := func(example *regexp.Regexp) bool { return example.Match(key) }
	return entropy(key) > r.Entropy && !slices.ContainsFunc(r.examples(), isExample)
}

// isInBase64 reports whether text[start:end] is a piece of encoded data, whose + and / look like the ends of words.
func isInBase64(text []byte, start, end int) bool {
	const reach, minBytes = 40, 12
	if bytes.Contains(text[start:end], []byte("AAAAA")) {
		return true
	}
	data := byteSet{base64Bytes.low &^ (1 << '='), base64Bytes.high}
	before := text[start-data.spanBack(text[:start], reach) : start]
	after := text[end : end+data.span(text[end:], reach)]
	isData := func(side []byte) bool {
		return len(side) >= minBytes && upperLetters.hasAny(side) && !isWordy(side)
	}
	return isData(before) || isData(after)
}
