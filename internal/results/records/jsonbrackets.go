package records

import (
	"slices"

	"contextweaver/internal/base/rawjson"
)

const maxBrackets = 1 << 15

// A bracketIndex remembers the arrays and objects inside those that it has
// skipped, so that a deep tree is not read again at each of its levels.
type bracketIndex struct {
	text  *jsonText
	pairs []extent // by start
	open  []int    // a stack of positions in pairs
}

// end returns the end of an array or an object.
func (x *bracketIndex) end(n node) int {
	isKnownText := x.text == n.jsonText
	isAhead := isKnownText && n.start > x.pairs[len(x.pairs)-1].start
	if isKnownText && !isAhead {
		if i, ok := slices.BinarySearchFunc(x.pairs, n.start, func(p extent, start int) int { return p.start - start }); ok {
			return x.pairs[i].end
		}
	}
	if !isAhead || len(x.pairs) == maxBrackets {
		x.text, x.pairs = n.jsonText, x.pairs[:0]
	}
	return x.scan(n.data, n.start)
}

func (x *bracketIndex) scan(data []byte, i int) (end int) {
	for ; ; i++ {
		switch data[i] {
		case '"':
			i, _ = rawjson.SkipString(data, i)
			i--
		case '{', '[':
			x.open = append(x.open, len(x.pairs))
			if len(x.pairs) < maxBrackets {
				x.pairs = append(x.pairs, extent{start: i})
			}
		case '}', ']':
			top := len(x.open) - 1
			if pair := x.open[top]; pair < maxBrackets {
				x.pairs[pair].end = i + 1
			}
			x.open = x.open[:top]
			if top == 0 {
				return i + 1
			}
		}
	}
}
