package embedding

import (
	"strings"
	"unicode"

	"contextweaver/catalog"
)

// maxPassageBytes bounds a tool's text and a query. The start says what they are about, and it
// fits the 512 tokens of small models.
const maxPassageBytes = 1000

// ToolText returns what is embedded for a tool: its server and name as words, and the start of
// its description.
func ToolText(t *catalog.Tool) string {
	description := strings.Join(strings.Fields(input(t.Description, maxTextBytes)), " ")
	return input(words(t.Server+" "+t.Name)+": "+description, maxPassageBytes)
}

// words spells an identifier out, as "get pull request" for getPull_request.
func words(identifier string) string {
	var b strings.Builder
	var last rune
	for _, r := range identifier {
		if strings.ContainsRune("_-./", r) {
			r = ' '
		} else if unicode.IsUpper(r) && unicode.IsLower(last) {
			b.WriteByte(' ')
		}
		b.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.Join(strings.Fields(b.String()), " ")
}
