package audit

import (
	"fmt"
	"strings"

	"contextweaver/internal/base/rawjson"
)

// maxShownBytes bounds the arguments that a person is asked to approve.
const maxShownBytes = 48 << 10

// ShowArgs returns valid arguments as a person should see them before approving:
// masked like [MaskArgs], but with every key, and only the middle of long texts left out.
// cut reports whether any was.
func ShowArgs(args []byte, hide func(string) string) (shown string, cut bool) {
	for _, longest := range []int{maxShownBytes / 2, 2000, 100} {
		var tokens []byte
		tokens, cut = showTokens(args, hide, longest)
		shown = hide(string(tokens))
		if len(shown) <= maxShownBytes {
			return shown, cut
		}
	}
	return shorten(shown, maxShownBytes), true
}

// showTokens reads JSON once from left to right, so that deep nesting costs nothing extra.
func showTokens(rest []byte, hide func(string) string, longest int) (shown []byte, cut bool) {
	for {
		rest = rest[rawjson.SkipSpace(rest, 0):]
		if len(rest) == 0 {
			return shown, cut
		}
		if rest[0] != '"' {
			shown, rest = append(shown, rest[0]), rest[1:]
			continue
		}
		end, _ := rawjson.SkipString(rest, 0)
		text := rawjson.Unquote(rest[:end])
		masked := hide(string(text))
		cut = cut || len(masked) > longest
		shown, rest = rawjson.AppendString(shown, shorten(masked, longest)), rest[end:]
		if end, secret, _ := skipSecretValue(text, rest); secret {
			shown, rest = append(shown, maskedValue...), rest[end:]
		}
	}
}

func shorten(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	head, tail := text[:longest/2], text[len(text)-longest/2:]
	return strings.ToValidUTF8(fmt.Sprintf("%s… (%d bytes not shown) …%s", head, len(text)-longest, tail), "")
}
