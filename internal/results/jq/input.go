package jq

import (
	"bytes"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/results/records"
)

// LinesHint is the [Output.Hint] for data that has no JSON form.
const LinesHint = "This is neither whole JSON nor a table, so jq gets an array of its lines; " +
	"grep, search and lines may suit it better."

// asJSON returns what a filter gets of data, and a sentence that describes it.
// It belongs in the child process, since JSON can be far larger than the data:
// a table's headings are repeated in every row.
func asJSON(data []byte) (input []byte, hint string) {
	if doc := records.Split(data); doc.JSON != nil {
		input = doc.JSON()
	}
	if input == nil {
		return linesAsJSON(data), LinesHint
	}
	return input, "The top level is " + shapeOf(input) + "."
}

func linesAsJSON(data []byte) []byte {
	array := append(make([]byte, 0, len(data)+len(data)/8), '[')
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		if len(array) > 1 {
			array = append(array, ',')
		}
		line = bytes.TrimSuffix(line, []byte("\n"))
		line = bytes.TrimSuffix(line, []byte("\r"))
		array = rawjson.AppendString(array, line)
	}
	return append(array, ']')
}
