package snapshot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"contextweaver/internal/base/safetext"
)

type object = map[string]any

// A reporter is called for each difference between two input schemas.
type reporter func(detail string, breaking bool)

// diffSchema compares two schemas keyword by keyword. A change counts as breaking
// unless the new schema clearly accepts all that the old one did.
func diffSchema(path string, before, after any, report reporter) {
	old, wasObject := before.(object)
	now, isObject := after.(object)
	if same(before, after) {
		return
	}
	// A schema may also be true, which accepts anything, as does an absent one; or false, which accepts nothing.
	hasKeywords := (wasObject || before == nil) && (isObject || after == nil)
	if !hasKeywords {
		acceptedNothing := before == false
		acceptsAnything := after == true || after == nil
		detail := fmt.Sprintf("%s: %s → %s", cmp.Or(path, "arguments"), show(before), show(after))
		report(detail, !acceptedNothing && !acceptsAnything)
		return
	}
	for _, keyword := range keys(old, now) {
		a, b := old[keyword], now[keyword]
		switch {
		case same(a, b):
		case keyword == "properties" || keyword == "$defs" || keyword == "definitions":
			diffProperties(path, a, b, report)
		case keyword == "items":
			diffSchema(path+"[]", a, b, report)
		case keyword == "required":
			for _, name := range missing(b, a) {
				report(join(path, fmt.Sprint(name))+" is now required", true)
			}
			for _, name := range missing(a, b) {
				report(join(path, fmt.Sprint(name))+" is no longer required", false)
			}
		case isSet(keyword) && missing(a, b) == nil && missing(b, a) == nil:
			// Only the order changed.
		default:
			detail := fmt.Sprintf("%s: %s %s → %s", cmp.Or(path, "arguments"), keyword, show(a), show(b))
			report(detail, narrows(keyword, a, b))
		}
	}
}

func diffProperties(path string, before, after any, report reporter) {
	old, _ := before.(object)
	now, _ := after.(object)
	for _, name := range keys(old, now) {
		switch {
		case old[name] == nil:
			report(join(path, name)+" was added", false)
		case now[name] == nil:
			report(join(path, name)+" was removed", true)
		default:
			diffSchema(join(path, name), old[name], now[name], report)
		}
	}
}

// isSet reports whether the order of a keyword's values means nothing.
func isSet(keyword string) bool {
	return keyword == "type" || keyword == "enum" || keyword == "anyOf"
}

// narrows reports whether a keyword's new value may refuse what the old one accepted.
func narrows(keyword string, old, now any) bool {
	switch keyword {
	case "description", "title", "default", "examples", "deprecated", "format", "$schema", "$id", "$comment":
		return false
	case "additionalProperties":
		return old != false && now != nil && now != true
	case "type":
		lost := missing(old, now)
		if slices.Contains(list(now), any("number")) {
			lost = missing(lost, "integer")
		}
		return now != nil && (old == nil || lost != nil)
	}
	a, wasNumber := number(old)
	b, isNumber := number(now)
	switch {
	case now == nil || strings.HasPrefix(keyword, "x-"):
		return false
	case isSet(keyword):
		return old == nil || missing(old, now) != nil
	case wasNumber && isNumber && strings.Contains(strings.ToLower(keyword), "min"):
		return b > a
	case wasNumber && isNumber && strings.Contains(strings.ToLower(keyword), "max"):
		return b < a
	}
	return true
}

// missing returns the values of one list, or single value, that another lacks.
func missing(from, in any) (values []any) {
	for _, value := range list(from) {
		if !slices.ContainsFunc(list(in), func(other any) bool { return same(value, other) }) {
			values = append(values, value)
		}
	}
	return values
}

func list(value any) []any {
	if values, ok := value.([]any); ok || value == nil {
		return values
	}
	return []any{value}
}

func number(value any) (float64, bool) {
	text, _ := value.(json.Number)
	n, err := text.Float64()
	return n, err == nil
}

func keys(a, b object) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(all)
	return slices.Compact(all)
}

func join(path, name string) string { return strings.TrimPrefix(path+"."+name, ".") }

func same(a, b any) bool { return reflect.DeepEqual(a, b) }

// decode returns nil for a value that is absent.
func decode(raw json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

func show(value any) string {
	if value == nil {
		return "none"
	}
	text, _ := json.Marshal(value)
	return safetext.Clip(string(text), 120)
}
