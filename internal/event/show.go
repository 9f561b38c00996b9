package event

import (
	"fmt"
	"strings"

	"contextweaver/internal/rawjson"
)

// maxShownBytes bounds the arguments that a person is asked to approve.
const maxShownBytes = 48 << 10

// ShowArgs returns valid arguments as a person should see them before approving:
// masked like [MaskArgs], but with every key, and only the middle of long texts left out.
func ShowArgs(args []byte, hide func(string) string) string {
	var shown string
	for _, longest := range []int{maxShownBytes / 2, 2000, 100} {
		if shown = hide(string(showValue(args, hide, longest))); len(shown) <= maxShownBytes {
			return shown
		}
	}
	return shorten(shown, maxShownBytes)
}

func showValue(value []byte, hide func(string) string, longest int) []byte {
	switch rawjson.Kind(value) {
	case '"':
		return rawjson.Quote(shorten(hide(string(rawjson.Unquote(value))), longest))
	case '[':
		var elements [][]byte
		for element := range rawjson.Elements(value) {
			elements = append(elements, showValue(element, hide, longest))
		}
		return rawjson.Array(elements...)
	case '{':
		var object rawjson.Object
		for key, member := range rawjson.Members(value) {
			if looksSecret(key) {
				member = []byte(masked)
			}
			object = object.Raw(string(key), showValue(member, hide, longest))
		}
		return object.Bytes()
	}
	return value
}

func shorten(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s… (%d bytes not shown) …%s", text[:longest/2], len(text)-longest, text[len(text)-longest/2:]), "")
}
