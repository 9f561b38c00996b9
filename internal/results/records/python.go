package records

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"unicode/utf8"

	"contextweaver/internal/base/rawjson"
)

// splitPython claims what Python prints for a list, a tuple or a dict, as many
// database servers return their rows.
func splitPython(src source) (Document, bool) {
	t := &translation{source: src, rest: len(src.data)}
	start := rawjson.SkipSpace(t.data, t.start)
	if !startsAny(t.data[start:], "[", "{", "(") || !t.writePython(start) || !rawjson.Valid(t.json) {
		return Document{}, false
	}
	return Document{Format: "Python data", Records: t.records, JSON: t.wholeValue()}, true
}

// writePython translates token by token, and leaves it to the caller to see that they add up to JSON.
func (t *translation) writePython(i int) (ok bool) {
	var open []int // positions in t.origins
	for ; i < len(t.data); i = rawjson.SkipSpace(t.data, i) {
		c, end := t.data[i], i+1
		switch {
		case len(open) == 0 && len(t.json) > 0:
			return false
		case oneOf(c, "[({"):
			open = append(open, len(t.origins))
			t.mark(i, end)
			t.json = append(t.json, asJSONBracket(c))
		case oneOf(c, "])}"):
			t.origins[open[len(open)-1]].end = end
			open = open[:len(open)-1]
			t.json = append(bytes.TrimSuffix(t.json, []byte(",")), asJSONBracket(c))
		case c == ',' || c == ':':
			t.json = append(t.json, c)
		default:
			end = pythonValueEnd(t.data, i)
			if end == i {
				return false
			}
			isKey := startsAny(t.data[end:], ":")
			if len(open) == 1 || end-i > pieceBytes {
				t.mark(i, end)
			}
			t.json, ok = appendPython(t.json, t.data[i:end], isKey)
			if !ok {
				return false
			}
		}
		i = end
	}
	return true
}

func asJSONBracket(c byte) byte {
	switch c {
	case '(':
		return '['
	case ')':
		return ']'
	}
	return c
}

// pythonValueEnd returns the end of the string, the word or the call at data[i].
func pythonValueEnd(data []byte, i int) int {
	var quote byte
	for depth := 0; i < len(data); i++ {
		switch c := data[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '(' || c == '<':
			depth++
		case depth > 0 && (c == ')' || c == '>'):
			depth--
		case depth == 0 && oneOf(c, ",:)]} \r\n"):
			return i
		}
	}
	return len(data)
}

var (
	pythonWords = map[string]string{"None": "null", "True": "true", "False": "false", "nan": `"nan"`, "inf": `"inf"`, "-inf": `"-inf"`}
	// pythonTime matches the year, the month and the day, then any time and its zone.
	pythonTime = regexp.MustCompile(`^datetime\.date(time)?\((\d+), (\d+), (\d+)` +
		`(?:, (\d+), (\d+)(?:, (\d+))?(?:, (\d+))?)?(, tzinfo=datetime\.timezone\.utc)?\)$`)
)

// appendPython appends one value. An object that JSON has no form for stays as Python wrote it.
func appendPython(out, value []byte, isKey bool) (json []byte, ok bool) {
	name, argument, isCall := bytes.Cut(bytes.TrimSuffix(value, []byte(")")), []byte("("))
	switch {
	case startsAny(value, "'", `"`):
		text, ok := unquotePython(value)
		return rawjson.AppendString(out, text), ok
	case isKey:
		return rawjson.AppendString(out, value), true
	case isJSONNumber(value):
		return append(out, value...), true
	case pythonWords[string(value)] != "":
		return append(out, pythonWords[string(value)]...), true
	case string(name) == "Decimal" && isJSONNumber(bytes.Trim(argument, "'")):
		return append(out, bytes.Trim(argument, "'")...), true
	case string(name) == "UUID":
		return rawjson.AppendString(out, bytes.Trim(argument, "'")), true
	}
	if m := pythonTime.FindSubmatch(value); m != nil {
		return rawjson.AppendString(out, isoTime(m[1:])), true
	}
	return rawjson.AppendString(out, value), isCall || startsAny(value, "<", "b'", `b"`)
}

func isoTime(parts [][]byte) string {
	text := fmt.Sprintf("%04s-%02s-%02s", parts[1], parts[2], parts[3])
	if len(parts[0]) > 0 {
		text += fmt.Sprintf("T%02s:%02s:%02s", parts[4], parts[5], parts[6])
	}
	if len(parts[7]) > 0 {
		text += fmt.Sprintf(".%06s", parts[7])
	}
	if len(parts[8]) > 0 {
		text += "Z"
	}
	return text
}

// unquotePython relies on Go having every escape that Python prints.
func unquotePython(literal []byte) (text []byte, ok bool) {
	quote := literal[0]
	if len(literal) < 2 || literal[len(literal)-1] != quote {
		return nil, false
	}
	text = literal[1 : len(literal)-1]
	if !holdsAny(text, `\`) {
		return text, true
	}
	rest := string(text)
	for text = nil; rest != ""; {
		r, _, tail, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			return nil, false
		}
		text, rest = utf8.AppendRune(text, r), tail
	}
	return text, true
}
