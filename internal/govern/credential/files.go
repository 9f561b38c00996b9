package credential

import (
	"bytes"
	"iter"
)

const (
	// minEncodedBytes is the size of minPasswordBytes in base64.
	minEncodedBytes = 8
	// maxKindGapBytes is the most that stands between a manifest's data and its kind, or that word and its value.
	maxKindGapBytes = 40
	// maxNetrcWordBytes is the size of the longest host name.
	maxNetrcWordBytes = 255
)

// punctuation is what stands between the names and values of a map in JSON or YAML.
var punctuation = byteSet{whitespace.low | quotes.low | 1<<':' | 1<<',', 1 << ('{' - 64)}

// findNetrcPassword finds the password of an entry in a .netrc, whose word "machine" ends at text[i].
func (s *scanner) findNetrcPassword(i int) {
	next := func() []byte {
		start := whitespace.skip(s.text, i)
		if start == i {
			return nil
		}
		i = unquotedEnd(s.text[:min(start+maxNetrcWordBytes, len(s.text))], start)
		return s.text[start:i]
	}
	// Prose has neither a host nor a login.
	isEntry := bytes.Contains(next(), []byte("."))
	word := next()
	if string(word) == "login" {
		next()
		isEntry, word = true, next()
	}
	if !isEntry || string(word) != "password" {
		return
	}
	value := next()
	isWhole := len(value) < maxNetrcWordBytes
	if isWhole && len(value) >= minPasswordBytes && !isLabel(value) && !isStandIn(value) {
		s.general = s.add(s.general, i-len(value), i, "password")
	}
}

// findManifestData finds the values under "data" of a Kubernetes Secret, if text[at] starts that word after "kind".
// Each search stays between this "kind" and its neighbours, which keeps the time linear.
func (s *scanner) findManifestData(at int) {
	text := s.text
	if !bytes.HasPrefix(text[at:], []byte("Secret")) || letters.has(byteAt(text, at+len("Secret"))) {
		return
	}
	near := max(at-maxKindGapBytes, 0)
	kind := near + bytes.LastIndex(text[near:at], []byte("kind"))
	if kind < near || punctuation.skip(text, kind+len("kind")) != at {
		return
	}
	// kubectl sorts the keys, so that data comes first.
	start := max(bytes.LastIndex(text[:kind], []byte("kind")), 0)
	for data := range dataKeys(text, start, kind) {
		if values, end := encodedValues(text[:at], data); kind-end <= maxKindGapBytes {
			s.general = append(s.general, values...)
			return
		}
	}
	rest, _, _ := bytes.Cut(text[at:], []byte("kind"))
	rest, _, _ = bytes.Cut(rest, []byte("apiVersion"))
	for data := range dataKeys(text, at, at+len(rest)) {
		values, _ := encodedValues(text, data)
		s.general = append(s.general, values...)
		return
	}
}

// dataKeys yields the end of each key "data" in text[start:end].
func dataKeys(text []byte, start, end int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := start; ; {
			i := bytes.Index(text[at:end], []byte("data"))
			if i < 0 {
				return
			}
			at += i + len("data")
			if startsWord(text, at-len("data")) && isKeyEnd(text, at) && !yield(at) {
				return
			}
		}
	}
}

func isKeyEnd(text []byte, i int) bool { return byteAt(text, quotes.skip(text, i)) == ':' }

// encodedValues returns the values of the map that follows text[i], as long as they are base64, and where it stopped.
func encodedValues(text []byte, i int) (values []Match, end int) {
	for {
		i = punctuation.skip(text, i)
		if nameEnd := i + nameBytes.span(text[i:], len(text)); nameEnd > i && isKeyEnd(text, nameEnd) {
			if isAny(text[i:nameEnd], "data", "kind", "metadata", "immutable", "stringdata", "apiversion") {
				return values, i
			}
			i = nameEnd
			continue
		}
		valueEnd := base64Bytes.skip(text, i)
		size := valueEnd - i - bytes.Count(text[i:valueEnd], []byte(`\`))
		next, _ := charAt(text, valueEnd)
		isWhole := next <= ' ' || next == '}' || punctuation.has(next)
		if size == 0 || size%4 != 0 || !isWhole {
			return values, i
		}
		if size >= minEncodedBytes {
			values = append(values, Match{i, valueEnd, "kubernetes-secret"})
		}
		i = valueEnd
	}
}
