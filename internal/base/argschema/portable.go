package argschema

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// IsPortable reports whether other validators can compile a schema as it is written. It errs
// toward no, and takes after Ajv, with which the TypeScript SDK compiles every output schema.
func IsPortable(raw []byte) bool {
	if len(raw) > maxSchemaBytes {
		return false
	}
	defer recoverInto(new(error))
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	schema, isObject := doc.(map[string]any)
	if err != nil || !isObject || checkSize(doc, 0, new(int)) != nil || upsetsAjv(doc) {
		return false
	}
	delete(schema, "$schema") // Ajv reads every draft as 7
	_, err = compileDraft(doc, jsonschema.Draft7)
	return err == nil
}

// upsetsAjv looks for what is valid JSON Schema, and yet makes Ajv throw.
func upsetsAjv(value any) bool {
	if list, ok := value.([]any); ok {
		return slices.ContainsFunc(list, upsetsAjv)
	}
	schema, _ := value.(map[string]any)
	for keyword, value := range schema {
		text, isText := value.(string)
		_, isFlag := value.(bool)
		named, _ := value.(map[string]any)
		switch {
		case keyword == "enum" && isEmptyList(value):
			return true
		case keyword == "id" && isText, keyword == "nullable" && isFlag && schema["type"] == nil:
			return true
		case keyword == "pattern" && isText && !isPortablePattern(text):
			return true
		case keyword == "patternProperties":
			for pattern := range named {
				if !isPortablePattern(pattern) {
					return true
				}
			}
		}
		if upsetsAjv(value) {
			return true
		}
	}
	return false
}

func isEmptyList(value any) bool {
	list, ok := value.([]any)
	return ok && len(list) == 0
}

// portableSyntax matches the escapes, classes, counts and groups that ECMAScript accepts in its Unicode mode.
var portableSyntax = sync.OnceValue(func() *regexp.Regexp {
	const (
		escape = `\\(?:[dDwWsSbBfnrtv^$\\.*+?()[\]{}|/]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|[pP]\{[A-Z][a-z]?\})`
		class  = `\[(?:[^\\\]]|\\-|` + escape + `)*\]`
		count  = `\{\d+(?:,\d*)?\}`
		group  = `\(\?(?:[:=!]|<[=!])`
	)
	return regexp.MustCompile(escape + "|" + class + "|" + count + "|" + group)
})

// isPortablePattern reports whether a pattern is free of needless escapes, stray braces, and other dialects' flags.
func isPortablePattern(pattern string) bool {
	rest := portableSyntax().ReplaceAllString(pattern, "x")
	return !strings.ContainsAny(rest, `\[]{}`) && !strings.Contains(rest, "(?")
}
