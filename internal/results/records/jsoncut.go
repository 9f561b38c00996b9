package records

import (
	"slices"

	"contextweaver/internal/base/rawjson"
)

const minSoundBytes = 512 // less is read as well in lines

// splitCutJSON claims a document that is mostly sound, as one cut off at a size
// limit is. It has no JSON form: a query would give a wrong answer that looks exact.
func splitCutJSON(src source) (Document, bool) {
	start := rawjson.SkipSpace(src.data, src.start)
	if start == len(src.data) || !opens(src.data[start]) {
		return Document{}, false
	}
	fault, ok := rawjson.Skip(src.data, start)
	if ok {
		return Document{}, false
	}
	cut, _ := openBrackets(src.data[:fault], start)
	if cut-start < minSoundBytes || cut*2 < len(src.data) {
		return Document{}, false
	}
	_, missing := openBrackets(src.data[:cut], start)
	slices.Reverse(missing)
	sound := source{data: slices.Concat(src.data[:cut], missing), depth: src.depth}
	return Document{Format: "incomplete JSON", Records: func(yield func(*Record) bool) {
		w := newJSONWalker(sound, func(r *Record) bool {
			kept := *r
			kept.End = min(r.End, cut)
			dropPath(&kept)
			return yield(&kept)
		})
		if w.root(node{&jsonText{data: sound.data}, start}, "") {
			eachEntry(&lineCounter{data: src.data}, cut+1, len(src.data), leadIf(len(src.data)-cut <= pieceBytes), yield)
		}
	}}, true
}

// openBrackets reads JSON that is valid as far as it goes. It returns where the
// last comma is, and what would close each open bracket, the outermost first.
func openBrackets(data []byte, start int) (lastComma int, missing []byte) {
	for i := start; i < len(data); i++ {
		switch data[i] {
		case '"':
			end, _ := rawjson.SkipString(data, i)
			i = max(i, end-1)
		case '{', '[':
			missing = append(missing, closers[data[i]])
		case '}', ']':
			missing = missing[:len(missing)-1]
		case ',':
			lastComma = i
		}
	}
	return lastComma, missing
}
