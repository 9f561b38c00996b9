package router

import (
	"slices"
	"sort"
	"strings"

	"contextweaver/catalog"
	"contextweaver/internal/base/argschema"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/tokens"
)

// What a card may cost, in estimated tokens, up to the end of each of its parts.
const (
	idTokens       = 60
	optionalTokens = 45 // optional parameters leave room for the description
	fieldTokens    = 60 // the fields of an object save a call, so they may take more
	requiredTokens = 66 // required ones may take most of it
	cardTokens     = 80
)

const (
	// maxLineBytes is more than fits on a card, so that no longer text need be looked at.
	maxLineBytes  = 800
	maxEnumTokens = 14
	ellipsis      = "…"
)

// Card renders a tool as a ChoiceCard: one line of at most 80 tokens, by a
// cautious estimate, with its id, signature, safety mark and description.
//
//	bigquery.run_query(sql, project?, max_results?: int) [read-only] Execute a SQL query and return rows.
//
// Required parameters come first, "?" marks an optional one, and one without a
// type takes a string or anything. An object shows its fields if they fit, as in
// "edits: {oldText, newText}[]". "…" stands for whatever was left out.
func Card(tool *catalog.Tool) string {
	id := shorten("", oneLine(tool.ID), idTokens)
	card := id + "(" + signature(id, tool.InputSchema) + ")" + mark(tool)
	if description := shorten(card+" ", oneLine(tool.Description), cardTokens); description != "" {
		card += " " + description
	}
	return card
}

func mark(tool *catalog.Tool) string {
	switch {
	case tool.ReadOnly:
		return " [read-only]"
	case string(rawjson.Get(tool.Annotations, "destructiveHint")) == "true":
		return " [destructive]"
	}
	return ""
}

// signature lists as many parameters as fit after the id, and then as many of their fields.
func signature(id string, schema []byte) string {
	var shown []string
	fits := func(budget int) bool { return tokens.Estimate(id+"("+strings.Join(shown, ", ")) <= budget }

	params := requiredFirst(argschema.Params(schema))
	for i, param := range params {
		budget := optionalTokens
		if param.Required {
			budget = requiredTokens
		}
		shown = append(shown, parameter(param))
		if !fits(budget) {
			shown[i], params = ellipsis, params[:i]
			break
		}
	}
	for i, param := range params {
		plain := shown[i]
		for _, detailed := range withFields(param, schema) {
			shown[i] = detailed
			if fits(fieldTokens) {
				break
			}
			shown[i] = plain
		}
	}
	return strings.Join(shown, ", ")
}

func requiredFirst(params []argschema.Param) []argschema.Param {
	var required, optional []argschema.Param
	for _, param := range params {
		if param.Required {
			required = append(required, param)
		} else {
			optional = append(optional, param)
		}
	}
	return append(required, optional...)
}

// withFields returns the ways to write a parameter with its fields in place of
// "object": with all of them, and with only the required ones.
func withFields(param argschema.Param, schema []byte) []string {
	if len(param.Types) != 1 || !strings.HasPrefix(param.Types[0], "object") {
		return nil
	}
	var all, required []string
	for _, field := range requiredFirst(param.Fields(schema)) {
		all = append(all, parameter(field))
		if field.Required {
			required = append(required, parameter(field))
		}
	}
	brackets := strings.TrimPrefix(param.Types[0], "object")
	write := func(fields []string) string {
		return label(param) + ": {" + strings.Join(fields, ", ") + "}" + brackets
	}
	switch {
	case len(all) == 0:
		return nil
	case len(required) == 0 || len(required) == len(all):
		return []string{write(all)}
	}
	return []string{write(all), write(append(required, ellipsis))}
}

func label(param argschema.Param) string {
	if param.Required {
		return oneLine(param.Name)
	}
	return oneLine(param.Name) + "?"
}

func parameter(param argschema.Param) string {
	text := label(param)
	if values := enum(param.Values); values != "" {
		return text + ": " + values
	}
	if len(param.Types) == 0 || slices.Equal(param.Types, []string{"string"}) {
		return text
	}
	types := strings.Join(param.Types, "|")
	return text + ": " + strings.ReplaceAll(strings.ReplaceAll(types, "integer", "int"), "boolean", "bool")
}

// enum lists a parameter's values as JSON, ending in "…" if there are many.
func enum(values [][]byte) string {
	var shown []string
	for _, value := range values {
		shown = append(shown, oneLine(string(value)))
		if tokens.Estimate(strings.Join(shown, "|")) > maxEnumTokens {
			shown[len(shown)-1] = ellipsis
			break
		}
	}
	return strings.Join(shown, "|")
}

// shorten returns as much of text as keeps prefix and it within a budget of
// tokens. It prefers to end with a sentence, and else with a word.
func shorten(prefix, text string, budget int) string {
	if tokens.Estimate(prefix+text) <= budget {
		return text
	}
	fits := func(part string) bool { return tokens.Estimate(prefix+part+" "+ellipsis) <= budget }
	runes := []rune(text)
	n := sort.Search(len(runes), func(n int) bool { return !fits(string(runes[:n+1])) })
	part := string(runes[:n])
	if end := strings.LastIndex(part, ". "); end > len(part)/2 {
		return part[:end+len(". ")] + ellipsis
	}
	if end := strings.LastIndexByte(part, ' '); end > len(part)/2 {
		part = part[:end]
	}
	return strings.TrimSpace(part) + ellipsis
}

func oneLine(text string) string { return safetext.Line(text, maxLineBytes) }
