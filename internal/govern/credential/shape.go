package credential

import (
	"bytes"
	"math"
	"strings"
)

// entropy returns the Shannon entropy of text, in bits for each byte.
func entropy(text []byte) float64 {
	var counts [256]int32
	for _, b := range text {
		counts[b]++
	}
	// One logarithm of a product takes the place of a sum of many.
	product, exponent := 1.0, 0
	for _, b := range text {
		product *= float64(counts[b])
		if product > 0x1p900 {
			product *= 0x1p-900
			exponent += 900
		}
	}
	size := float64(len(text))
	return math.Log2(size) - (math.Log2(product)+float64(exponent))/size
}

// isWordy reports whether text is mostly words, as identifiers and paths are and random keys are not.
func isWordy(text []byte) bool {
	const maxNumbers = 2
	inWords, total, numbers := 0, 0, 0
	for len(text) > 0 {
		size := wordSize(text)
		switch {
		case size == 0:
			size = 1
		case digits.has(text[0]):
			numbers++
			total += size
		case isPronounceable(text[:size]):
			inWords += size
			total += size
		default:
			total += size
		}
		if numbers > maxNumbers {
			return false
		}
		text = text[size:]
	}
	return 3*inWords >= 2*total
}

// wordSize returns the size of the number or word that an identifier starts with, in camelCase or otherwise.
func wordSize(text []byte) int {
	if n := digits.span(text, len(text)); n > 0 {
		return n
	}
	upper := upperLetters.span(text, len(text))
	switch {
	case upper <= 1:
		return upper + lowerLetters.span(text[upper:], len(text))
	case lowerLetters.has(byteAt(text, upper)):
		return upper - 1
	}
	return upper
}

func isPronounceable(word []byte) bool {
	const minLetters, maxConsonants = 3, 4
	const vowelBits uint32 = 1 | 1<<('e'-'a') | 1<<('i'-'a') | 1<<('o'-'a') | 1<<('u'-'a') | 1<<('y'-'a')
	vowels, consonants := 0, 0
	for _, b := range word {
		consonants++
		if vowelBits>>(toLower(b)-'a')&1 != 0 {
			vowels++
			consonants = 0
		}
		if consonants > maxConsonants {
			return false
		}
	}
	return len(word) >= minLetters && 6*vowels >= len(word)
}

// isRandomKey reports whether a value looks like a generated key.
func isRandomKey(value []byte) bool {
	if len(value) < minKeyBytes || !letters.hasAny(value) {
		return false
	}
	alphabet := byteSet{tokenBytes.low | 1<<':' | 1<<'!', tokenBytes.high | 1<<('|'-64)}
	return alphabet.skip(value, 0) == len(value) && isVaried(value)
}

// isVaried reports whether a value is neither words nor a pattern.
func isVaried(value []byte) bool {
	const minEntropy, sampleBytes = 2.5, 64
	value = value[:min(len(value), sampleBytes)]
	return !isWordy(value) && !isPath(value) && !isStandIn(value) && entropy(value) > minEntropy
}

// isStandIn reports whether a value only stands for a secret: a reference, a template or an example.
func isStandIn(value []byte) bool {
	for _, brackets := range [...]string{"<>", "[]", "{}", "()", "%%", "@@", "__", "**"} {
		if value[0] == brackets[0] && value[len(value)-1] == brackets[1] {
			return true
		}
	}
	if name, ok := bytes.CutPrefix(value, []byte("$")); ok && nameBytes.hasAll(name) {
		if isWordy(name) || !lowerLetters.hasAny(name) {
			return true
		}
	}
	isRepeated := bytes.Count(value, value[:1]) == len(value)
	isFormat := value[0] == '%' && len(value) <= len("%[1]s")
	return isRepeated || isFormat || containsFold(value,
		"${", "$(", "{{", "#{", "%(", "<%", "$env:", "://", ":\\/", "arn:", "urn:", "&lt;", "&#x3c;",
		"****", "xxxx", "...", "…", "••", "your", "example", "redacted", "placeholder", "changeme", "change_me", "change-me", "dummy")
}

func isPath(value []byte) bool {
	for _, prefix := range [...]string{"./", "../", "~/"} {
		if hasPrefixFold(value, prefix) {
			return true
		}
	}
	return value[0] == '/' && (isWordy(value) || !upperLetters.hasAny(value))
}

// isCode reports whether a value without quotes is an expression: a variable, a member, a call or a type.
func isCode(value []byte) bool {
	if !letters.has(value[0]) {
		value = bytes.TrimLeft(value, "&*!$@:([{+-")
	}
	size := nameBytes.span(value, len(value))
	name, rest := value[:size], value[size:]
	switch {
	case bytes.HasSuffix(rest, []byte("(")):
		return true
	case size == 0:
		return len(rest) < minPasswordBytes
	case len(rest) == 0:
		return isIdentifier(name) || (bytes.ContainsAny(name, "._") && isWordy(name))
	case strings.IndexByte("([<{)]},;:?|=", rest[0]) >= 0:
		return isWordy(name) || (len(name) <= 2 && isWordy(rest)) || bytes.Contains(name, []byte("."))
	}
	return isWordy(value) && !digits.hasAny(value)
}

// isIdentifier reports whether a name is more likely a variable or a type than a password.
func isIdentifier(name []byte) bool {
	const maxAbbreviationBytes = 11
	if !digits.hasAny(name) {
		return len(name) <= maxAbbreviationBytes || isWordy(name)
	}
	return isWordy(name) && containsFold(name, "int", "str", "byte", "pass", "secret", "pwd", "base64", "sha", "utf")
}

func isUUID(value []byte) bool {
	return len(value) == 36 && bytes.Count(value, []byte("-")) == 4 && value[8] == '-' && value[23] == '-'
}
