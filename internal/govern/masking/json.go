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
	// minMediaBytes is longer than a credential that happens to be valid base64.
	minMediaBytes = 256
)

// JSON masks each string of a message, as its reader would decode it. A message that has no secret is not copied.
func (m *Masker) JSON(scope Scope, message json.RawMessage) json.RawMessage {
	if m == nil {
		return message
	}
	var pair []byte
	return mapStrings(message, func(key, text []byte) []byte {
		if masked, isEncoded := m.encoded(scope, key, text); isEncoded {
			return masked
		}
		if key == nil || len(text) > maxKeyedBytes {
			return m.Text(scope, text)
		}
		pair = append(append(pair[:0], key...), `: "`...)
		start := len(pair)
		pair = append(append(pair, text...), '"')
		return m.replace(scope, text, within(m.find(pair), start, len(text)))
	})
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
func mapStrings(data []byte, change func(key, text []byte) []byte) []byte {
	var changed, previous []byte
	copied := 0
	for end := 0; ; {
		gap := bytes.IndexByte(data[end:], '"')
		if gap < 0 {
			break
		}
		var key []byte
		if string(bytes.TrimSpace(data[end:end+gap])) == ":" {
			key = previous
		}
		start := end + gap
		var ok bool
		if end, ok = rawjson.SkipString(data, start); !ok {
			break
		}
		previous = data[start:end]
		text := rawjson.Unquote(previous)
		if result := change(key, text); !bytes.Equal(result, text) {
			changed = rawjson.AppendString(append(changed, data[copied:start]...), result)
			copied = end
		}
	}
	if changed == nil {
		return data
	}
	return append(changed, data[copied:]...)
}
