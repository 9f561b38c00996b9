package sql

import (
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/results/records"
)

const (
	// parentColumn holds the rowid of the row that a nested row stands within.
	parentColumn = "_parent"
	maxPathDepth = 8 // of a name such as user.address.city
)

// isJSONLike reports whether a document's records were read from JSON, or from
// something translated to it.
func isJSONLike(doc records.Document) bool {
	for _, format := range []string{"JSON", "YAML", "XML", "Python"} {
		if strings.Contains(doc.Format, format) {
			return true
		}
	}
	return false
}

// jsonOf returns the JSON from which rows are best taken, or nil. Its records
// leave out nested lists and long texts, which a table must have.
func jsonOf(doc records.Document) []byte {
	if doc.JSON == nil || !isJSONLike(doc) {
		return nil
	}
	return doc.JSON()
}

// A step is one part of a record's path.
type step struct {
	kind  stepKind
	key   string
	index int
}

type stepKind uint8

const (
	memberStep stepKind = iota
	indexStep
	eachStep
	decodeStep
)

// nextStep matches the steps of which package records makes paths.
var nextStep = regexp.MustCompile(`^(?:\.(\w+)|\.?\[("(?:[^"\\]|\\.)*")\]|\.?\[(\d+)\]|\.?(\[\])| \| fromjson\?? \| )\??`)

// parsePath reads a [records.Record.Path]. It reports false for one that does
// more than lead to the items of a collection.
func parsePath(path string) (steps []step, ok bool) {
	for path != "" {
		match := nextStep.FindStringSubmatch(path)
		if match == nil {
			return nil, false
		}
		path = path[len(match[0]):]
		switch name, quotedName, index, each := match[1], match[2], match[3], match[4]; {
		case name != "":
			steps = append(steps, step{kind: memberStep, key: name})
		case quotedName != "":
			steps = append(steps, step{kind: memberStep, key: string(rawjson.Unquote([]byte(quotedName)))})
		case index != "":
			n, _ := strconv.Atoi(index) // It is a few digits.
			steps = append(steps, step{kind: indexStep, index: n})
		case each != "":
			steps = append(steps, step{kind: eachStep})
		default:
			steps = append(steps, step{kind: decodeStep})
		}
	}
	return steps, len(steps) > 0 && steps[len(steps)-1].kind == eachStep
}

// parentOf returns the printed steps to the rows that enclose those of steps, if any do.
func parentOf(steps []step) string {
	for i := len(steps) - 2; i >= 0; i-- {
		if steps[i].kind == eachStep {
			return fmt.Sprint(steps[:i+1])
		}
	}
	return ""
}

// An item is an element of an array, or an entry of a map.
type item struct {
	key, value []byte
	parent     int // the position, from 1, of the enclosing item among all of its kind, or 0
}

// items yields what a path leads to.
func items(json []byte, steps []step) iter.Seq[item] {
	return func(yield func(item) bool) {
		w := pathWalker{steps: steps, counts: make([]int, len(steps)), yield: yield}
		w.walk(json, 0, 0)
	}
}

type pathWalker struct {
	steps  []step
	counts []int // the items so far of each step
	yield  func(item) bool
}

// walk follows the steps from depth on, and reports whether more is wanted.
func (w *pathWalker) walk(value []byte, depth, parent int) bool {
	s := w.steps[depth]
	switch s.kind {
	case memberStep:
		return w.walk(rawjson.Get(value, s.key), depth+1, parent)
	case decodeStep:
		return w.walk(rawjson.Unquote(value), depth+1, parent)
	default:
	}
	position := -1
	for key, inner := range entries(value) {
		position++
		w.counts[depth]++
		more := true
		switch {
		case s.kind == indexStep && position == s.index:
			return w.walk(inner, depth+1, parent)
		case s.kind == indexStep:
		case depth == len(w.steps)-1:
			more = w.yield(item{key, inner, parent})
		default:
			more = w.walk(inner, depth+1, w.counts[depth])
		}
		if !more {
			return false
		}
	}
	return true
}

// entries yields the members of an object, or the elements of an array with no keys.
func entries(collection []byte) iter.Seq2[[]byte, []byte] {
	if rawjson.Kind(collection) == '{' {
		return rawjson.Members(collection)
	}
	return func(yield func(key, value []byte) bool) {
		for element := range rawjson.Elements(collection) {
			if !yield(nil, element) {
				return
			}
		}
	}
}

// hasArrayRows reports whether rows are arrays of cells, whose names only their records know.
func hasArrayRows(json []byte, steps []step) bool {
	for first := range items(json, steps) {
		return first.key == nil && rawjson.Kind(first.value) == '['
	}
	return false
}

// jsonRows yields the items that a path leads to, each member as a cell.
func jsonRows(json []byte, steps []step) rowSource {
	return func(wantsPath func(string) bool) iter.Seq[[]cell] {
		return func(yield func([]cell) bool) {
			b := rowBuilder{wantsPath: wantsPath}
			for it := range items(json, steps) {
				if !yield(b.build(it)) {
					return
				}
			}
		}
	}
}

// A rowBuilder makes rows of items, each in the memory of the one before.
type rowBuilder struct {
	wantsPath func(string) bool
	row       []cell
	parent    []byte
}

func (b *rowBuilder) build(it item) []cell {
	b.row = b.row[:0]
	if it.parent > 0 {
		b.parent = strconv.AppendInt(b.parent[:0], int64(it.parent), 10)
		b.row = append(b.row, cell{parentColumn, b.parent, numberCell})
	}
	if it.key != nil {
		b.row = append(b.row, cell{name: "key", value: it.key})
	}
	if rawjson.Kind(it.value) != '{' {
		b.row = append(b.row, valueCell("value", it.value))
		return b.row
	}
	for key, value := range rawjson.Members(it.value) {
		name := b.nameFor(key)
		b.row = append(b.row, valueCell(name, value))
		b.addPaths(name, value, 1)
	}
	return b.row
}

// nameFor saves an allocation when the row before had the same key in this place.
func (b *rowBuilder) nameFor(key []byte) string {
	n := len(b.row)
	if n < cap(b.row) && b.row[:n+1][n].name == string(key) {
		return b.row[:n+1][n].name
	}
	return string(key)
}

// addPaths adds the members of a nested object that are wanted by their dotted names.
func (b *rowBuilder) addPaths(name string, object []byte, depth int) {
	if object[0] != '{' || depth == maxPathDepth || !b.wantsPath(name+".") {
		return
	}
	for key, value := range rawjson.Members(object) {
		path := name + "." + string(key)
		if b.wantsPath(path + `"`) {
			b.row = append(b.row, valueCell(path, value))
		}
		b.addPaths(path, value, depth+1)
	}
}

// valueCell makes a cell of a JSON value.
func valueCell(name string, value []byte) cell {
	switch rawjson.Kind(value) {
	case '"':
		return cell{name, rawjson.Unquote(value), looseCell}
	case 'n':
		return cell{name: name}
	case 't', 'f':
		return cell{name, value, booleanCell}
	case '{', '[':
		return cell{name, value, jsonCell}
	}
	return cell{name, value, numberCell}
}
