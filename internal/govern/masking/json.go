package masking

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/govern/credential"
)

const (
	// maxKeyedBytes is the longest value that is read together with its key, as in "password": "…".
	maxKeyedBytes = 512
	// neighbourBytes is how far before its key a value's name may stand, as in "name": "DB_PASSWORD", "value": "…".
	neighbourBytes = 64
	// minMediaBytes is longer than a credential that happens to be valid base64.
	minMediaBytes = 256
)

// JSON masks each string of a message, as its reader would decode it. A message that has no secret is not copied.
func (m *Masker) JSON(scope Scope, message json.RawMessage) json.RawMessage {
	if m == nil {
		return message
	}
	plain := plainSearch{masker: m, message: message}
	return mapStrings(message, plain.skip, func(key, text []byte, at place) []byte {
		if masked, isEncoded := m.encoded(scope, key, text); isEncoded {
			return masked
		}
		if hasEscapes := at.end-at.start > len(text); !hasEscapes {
			return m.replace(scope, text, plain.find(at))
		}
		// The key of a block's text says nothing, and most results are spared a second search.
		if key == nil || string(key) == `"text"` || len(text) > maxKeyedBytes {
			return m.Text(scope, text)
		}
		return m.replace(scope, text, merge(append(m.find(text), findInPlace(message, at, len(text))...)))
	})
}

// findInPlace returns the secrets that a string's surroundings point out, counted in its decoded text of
// that size. It reads the string as it is written, where a quote in it cannot be taken for its end.
func findInPlace(message []byte, at place, size int) []credential.Match {
	from := max(at.member-neighbourBytes, 0)
	decodedOffset := func(offset int) int {
		return len(rawjson.Unquote(append(slices.Clone(message[at.start-1:at.start+offset]), '"')))
	}
	matches := within(credential.Find(message[from:at.end+1]), at.start-from, at.end-at.start)
	for i, match := range matches {
		matches[i].Start, matches[i].End = decodedOffset(match.Start), decodedOffset(match.End)
	}
	return within(matches, 0, size)
}

// A place is that of a string in a message, without its quotes. With its key, if it has one, it starts at member.
type place struct{ member, start, end int }

// A plainSearch finds the secrets in strings that have no escapes. It searches all up to the next
// escape at once, which is faster for rows, and lets a rule see a name in a neighbouring string.
type plainSearch struct {
	masker  *Masker
	message []byte
	// message[start:end] has been searched, and matches are those that are still to come, counted from start.
	start, end int
	matches    []credential.Match
	// cleanEnd is the start of a string before which nothing is left to mask.
	cleanEnd int
}

// find returns the secrets in a string, counted from its start. Strings must come in order.
func (p *plainSearch) find(at place) []credential.Match {
	if at.end > p.end {
		p.start, p.end = at.member, len(p.message)
		if i := bytes.IndexByte(p.message[at.end:], '\\'); i >= 0 {
			p.end = at.end + i
		}
		p.matches = p.masker.find(p.message[p.start:p.end])
		if len(p.matches) == 0 {
			p.cleanEnd = p.start + skippable(p.message[p.start:p.end])
		}
	}
	for len(p.matches) > 0 && p.start+p.matches[0].End <= at.start {
		p.matches = p.matches[1:]
	}
	n := 0
	for n < len(p.matches) && p.start+p.matches[n].Start < at.end {
		n++
	}
	if n == 0 {
		return nil
	}
	return within(slices.Clone(p.matches[:n]), at.start-p.start, at.end-at.start)
}

func (p *plainSearch) skip(from int) int { return max(from, p.cleanEnd) }

// skippable returns how much of a piece of JSON, which has neither escapes nor secrets, need not be taken apart.
func skippable(piece []byte) int {
	if bytes.Contains(piece, []byte(`blob"`)) || bytes.Contains(piece, []byte(`data"`)) {
		return 0
	}
	end := len(piece)
	if bytes.Count(piece, []byte(`"`))%2 == 1 {
		// It ends in a string that is still to be read, and the one before it may be its key.
		for range 3 {
			end = max(bytes.LastIndexByte(piece[:end], '"'), 0)
		}
	}
	return end
}

// within returns the parts of matches that lie in a range, counted from its start.
func within(matches []credential.Match, start, size int) []credential.Match {
	for i := range matches {
		matches[i].Start = max(matches[i].Start-start, 0)
		matches[i].End = min(matches[i].End-start, size)
	}
	return slices.DeleteFunc(matches, func(match credential.Match) bool { return match.Start >= match.End })
}

// encoded deals with the members in which MCP has base64. Text in them is masked. An image or
// another binary is left alone, since what looks like a credential in its base64 is none.
func (m *Masker) encoded(scope Scope, key, text []byte) (masked []byte, isEncoded bool) {
	isBlob := string(key) == `"blob"`
	isMedia := string(key) == `"data"` && len(text) >= minMediaBytes
	if !isBlob && !isMedia {
		return nil, false
	}
	decoded, err := base64.StdEncoding.AppendDecode(nil, text)
	switch {
	case err != nil:
		return nil, false
	case !utf8.Valid(decoded):
		return text, len(text) >= minMediaBytes
	}
	masked = m.Text(scope, decoded)
	if bytes.Equal(masked, decoded) {
		return text, len(text) >= minMediaBytes
	}
	return base64.StdEncoding.AppendEncode(nil, masked), true
}

// mapStrings returns JSON with change applied to the text of each string, keys included. For the
// value of a member, key is that member's name, in its quotes. If nothing changes, nothing is copied.
// Given the end of a string, skip returns where to go on.
func mapStrings(data []byte, skip func(int) int, change func(key, text []byte, at place) []byte) []byte {
	var changed, previous []byte
	copied := 0
	for end := 0; ; {
		if next := skip(end); next > end {
			end, previous = next, nil
		}
		gap := bytes.IndexByte(data[end:], '"')
		if gap < 0 {
			break
		}
		start := end + gap
		var key []byte
		member := start
		if between := data[end:start]; string(between) == ":" || (gap > 1 && string(bytes.TrimSpace(between)) == ":") {
			key, member = previous, end-len(previous)
		}
		var ok bool
		if end, ok = rawjson.SkipString(data, start); !ok {
			break
		}
		previous = data[start:end]
		text := rawjson.Unquote(previous)
		if result := change(key, text, place{member, start + 1, end - 1}); !bytes.Equal(result, text) {
			if changed == nil {
				changed = make([]byte, 0, len(data)+len(data)/16+maxPlaceholderBytes)
			}
			changed = rawjson.AppendString(append(changed, data[copied:start]...), result)
			copied = end
		}
	}
	if changed == nil {
		return data
	}
	return append(changed, data[copied:]...)
}
