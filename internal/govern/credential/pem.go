package credential

import (
	"bytes"
	"slices"
)

const (
	pemDashes = "-----"
	// maxLabelBytes bounds what stands between the dashes of a BEGIN or END line.
	maxLabelBytes = 64
	// minLineBytes is the size from which base64 counts as a line of a key.
	minLineBytes = 24
	// maxGapBytes is the most that stands between two lines: headers, indentation, line numbers or the time in a log.
	maxGapBytes = 200
)

// findPrivateKey finds a PEM block from its BEGIN, text[start:i], to its END line or else its last line of
// base64. If its lines are strings of their own, each is a match, so that the quotes between them stay.
func (s *scanner) findPrivateKey(start, i int) {
	text := s.text
	label, _, ok := bytes.Cut(text[i:min(i+maxLabelBytes, len(text))], []byte(pemDashes))
	if !ok || !isPEMLabel(label) || !containsFold(label, "private key") {
		return
	}
	i += len(label) + len(pemDashes)
	end := i         // of the piece so far
	lastLine := i    // the end of the last line
	hasBody := false // whether the piece has any base64
	hasQuote := false
	for i < len(text) && i-lastLine <= maxGapBytes && placeholderSize(text[i:]) == 0 {
		if hasPrefixFold(text[i:], pemDashes+"begin") {
			break
		}
		if hasPrefixFold(text[i:], pemDashes+"end") {
			if !hasQuote {
				end = pemEnd(text, i)
			}
			break
		}
		next := base64Bytes.skip(text, i)
		if next == i {
			c, size := charAt(text, i)
			hasQuote = hasQuote || c == '"'
			i += size
			continue
		}
		if isKeyLine(text, lastLine, i, next, hasBody) {
			if hasQuote && hasBody {
				s.general = s.add(s.general, start, end, "private-key")
			}
			if hasQuote {
				start = i
			}
			end, lastLine, hasBody, hasQuote = next, next, true, false
		}
		i = next
	}
	if hasBody {
		s.general = s.add(s.general, start, end, "private-key")
	}
}

func isPEMLabel(label []byte) bool {
	return byteSet{keyBytes.low | 1<<' ', keyBytes.high}.hasAll(label)
}

// pemEnd returns the end of the END line at text[i].
func pemEnd(text []byte, i int) int {
	rest := text[i+len(pemDashes) : min(i+maxLabelBytes, len(text))]
	label, _, ok := bytes.Cut(rest, []byte(pemDashes))
	if !ok || !isPEMLabel(label) {
		return i
	}
	return i + len(label) + 2*len(pemDashes)
}

// isKeyLine reports whether the base64 in text[start:end] belongs to a key whose last line ended at text[last].
func isKeyLine(text []byte, last, start, end int, hasBody bool) bool {
	line := text[start:end]
	// No number or literal of JSON has one of these.
	isText := slices.ContainsFunc(line, func(b byte) bool { return b == '=' || b == '/' || (upperLetters.has(b) && b != 'E') })
	if len(line) >= minLineBytes {
		return isText && (hasBody || !isWordy(line) || bytes.Contains(line, []byte("AAAA")))
	}
	// A short line is the last one, or was cut.
	next, _ := charAt(text, end)
	isCut := whitespace.skip(text, last) == start && (next == 0 || (hasBody && next != ' '))
	ahead := text[end:min(end+minLineBytes, len(text))]
	isLast := hasBody && isText && (line[len(line)-1] == '=' || bytes.Contains(ahead, []byte(pemDashes+"END")))
	return isCut || isLast
}
