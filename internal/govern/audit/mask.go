package audit

import (
	"bytes"
	"slices"
	"strings"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/secret"
)

const (
	maxArgsBytes = 1000
	// Only a window of the arguments is read. Its edge may split a secret so that
	// hide misses it; the margin, longer than any secret, is therefore never shown.
	windowBytes = 32 << 10
	marginBytes = 16 << 10

	maskedValue = `:"***"`
	ellipsis    = "…"
)

// MaskArgs returns about the first 1,000 bytes of a call's arguments, without
// the values of keys that look secret, at any depth, and without what hide
// takes out of a text. Both are masked before the cut. hide may be nil.
func MaskArgs(args []byte, hide func(string) string) string {
	if hide == nil {
		hide = func(text string) string { return text }
	}
	window := args[:min(len(args), windowBytes)]
	shown, rest := maskTokens(window, hide)
	cut := len(window) < len(args)
	text := hide(string(shown))
	if len(rest) > 0 && rest[0] == '"' && len(text) < maxArgsBytes {
		text += startOfString(rest, hide)
	} else if len(rest) == 0 && cut {
		text = text[:max(len(text)-marginBytes, 0)]
	}
	if len(text) <= maxArgsBytes && len(rest) == 0 && !cut {
		return text
	}
	return strings.ToValidUTF8(text[:min(len(text), maxArgsBytes)], "") + ellipsis
}

// maskTokens copies JSON until it has plenty, or meets a string or a secret
// value that does not end. It never stops inside a string.
func maskTokens(rest []byte, hide func(string) string) (shown, unread []byte) {
	shown = make([]byte, 0, min(len(rest), maxArgsBytes))
	for {
		start := bytes.IndexByte(rest, '"')
		if start < 0 {
			return append(shown, rest...), nil
		}
		shown, rest = append(shown, rest[:start]...), rest[start:]
		end, ok := rawjson.SkipString(rest, 0)
		if !ok || len(shown) > 2*maxArgsBytes {
			return shown, rest
		}
		text := rawjson.Unquote(rest[:end])
		if len(text) == end-len(`""`) {
			shown = append(shown, rest[:end]...)
		} else { // Escapes would disguise a secret.
			shown = rawjson.AppendString(shown, hide(string(text)))
		}
		rest = rest[end:]
		end, isSecret, ok := skipSecretValue(text, rest)
		if !isSecret {
			continue
		}
		shown = append(shown, maskedValue...)
		if !ok {
			return shown, rest
		}
		rest = rest[end:]
	}
}

// skipSecretValue reports whether text, which rest follows, is a key that looks
// secret. If so, end and ok are those of skipping its value.
func skipSecretValue(text, rest []byte) (end int, isSecret, ok bool) {
	colon := rawjson.SkipSpace(rest, 0)
	if colon == len(rest) || rest[colon] != ':' || !secret.IsField(text) {
		return 0, false, false
	}
	end, ok = rawjson.Skip(rest, rawjson.SkipSpace(rest, colon+1))
	return end, true, ok
}

// startOfString returns what is safe to show of a JSON string that may be cut short.
func startOfString(open []byte, hide func(string) string) string {
	for split := range min(len(open), len(`\u0000`)) { // The cut may be inside an escape.
		closed := append(slices.Clip(open[:len(open)-split]), '"')
		if end, ok := rawjson.SkipString(closed, 0); ok {
			text := hide(string(rawjson.Unquote(closed[:end])))
			quoted := rawjson.Quote(text[:min(max(len(text)-marginBytes, 0), maxArgsBytes)])
			return string(quoted[:len(quoted)-1])
		}
	}
	return ""
}
