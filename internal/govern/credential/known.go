package credential

import (
	"bytes"
)

const (
	// maxLeadBytes is how far before its keyword a match can start.
	maxLeadBytes = 96
	// weakKeywordBytes is the size of a prefix that turns up by chance in base64.
	weakKeywordBytes = 4
)

// findKnown tries a rule of the library whose keyword stands at text[at].
func (s *scanner) findKnown(k *keyword, at int) {
	r := k.rule
	if k.isFirst() {
		if !r.startsWord || startsWord(s.text, at) {
			s.match(k, at, at)
		}
		return
	}
	lead := byteSet{tokenBytes.low | 1<<':', tokenBytes.high | 1<<('\\'-64)}
	if r.isNamed {
		lead.low |= blanks.low | quotes.low
	}
	first := at
	// What lies before an earlier place of the keyword has been tried.
	for first > max(at-maxLeadBytes, s.floor) && lead.has(s.text[first-1]) && !hasPrefixFold(s.text[first-1:], k.word) {
		first--
	}
	for start := first; start <= at; start++ {
		if startsWord(s.text, start) && s.match(k, start, at) {
			return
		}
	}
}

// match runs a rule at text[from], and adds the key if the match has the keyword at text[at].
func (s *scanner) match(k *keyword, from, at int) bool {
	r := k.rule
	if s.ruleEnd != nil && from < s.ruleEnd[r]-rereadBytes {
		return false
	}
	to, read := r.automaton().longest(s.text, from)
	s.noteRead(r, from, read)
	if to <= at {
		return false
	}
	if r.isNamed {
		from, to = r.keyIn(s.text, from, to)
	}
	if next, _ := charAt(s.text, to); keyBytes.has(next) {
		// Providers lengthen their keys, so what follows a clear prefix is taken to be part of one.
		isClear := !r.endsWord || (!r.isNamed && len(k.word) > weakKeywordBytes)
		if isClear {
			to = keyBytes.skip(s.text, to)
			s.noteRead(r, from, to)
		} else if next != '-' {
			return false
		}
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

func (s *scanner) noteRead(r *rule, start, end int) {
	if end-start <= rereadBytes {
		return
	}
	if s.ruleEnd == nil {
		s.ruleEnd = map[*rule]int{}
	}
	s.ruleEnd[r] = end
}

// keyIn returns the place of the key in the match text[from:to], which is that of its longest group.
func (r *rule) keyIn(text []byte, from, to int) (start, end int) {
	var groups []int
	if match := text[from:to]; bytes.IndexByte(match, '\\') < 0 {
		groups = r.pattern().FindSubmatchIndex(match)
	} else {
		groups = r.pattern().FindReaderSubmatchIndex(&runeReader{text: match})
	}
	for i := 2; i < len(groups); i += 2 {
		if groups[i+1]-groups[i] > end-start {
			start, end = groups[i], groups[i+1]
		}
	}
	return from + start, from + end
}

// trimEscape returns text[start:end] without the full stop, backslash or line break that some patterns let a key end in.
func trimEscape(text []byte, start, end int) []byte {
	if bytes.IndexByte(text[start:end], '\\') < 0 {
		return bytes.TrimRight(text[start:end], ".\r\n")
	}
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
	if len(key) == 0 || entropy(key) <= r.Entropy {
		return false
	}
	end, _ := r.examples().longest(key, 0)
	return end < len(key)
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
