package changes

import "slices"

// unpaired stands for the partner of an item that has none.
const unpaired = -1

// A pairing says which old item, a row or a line, became which new one.
type pairing struct {
	newOf []int // by the index of an old item
	oldOf []int // by the index of a new item
	pairs int
}

// A keyFunc returns what identifies the item at an index.
type keyFunc func(index int) string

func newPairing(oldItems, newItems int) *pairing {
	p := &pairing{newOf: make([]int, oldItems), oldOf: make([]int, newItems)}
	for _, partners := range [][]int{p.newOf, p.oldOf} {
		for i := range partners {
			partners[i] = unpaired
		}
	}
	return p
}

func (p *pairing) link(old, current int) {
	p.newOf[old] = current
	p.oldOf[current] = old
	p.pairs++
}

// linkUnique pairs the unpaired items whose key occurs once on each side.
func (p *pairing) linkUnique(oldKey, newKey keyFunc) {
	olds := groupUnpaired(p.newOf, oldKey)
	for key, news := range groupUnpaired(p.oldOf, newKey) {
		if len(news) == 1 && len(olds[key]) == 1 {
			p.link(olds[key][0], news[0])
		}
	}
}

// linkEqual pairs the unpaired items that have the same key, in their order.
func (p *pairing) linkEqual(oldKey, newKey keyFunc) {
	olds := groupUnpaired(p.newOf, oldKey)
	for key, news := range groupUnpaired(p.oldOf, newKey) {
		for i := range min(len(news), len(olds[key])) {
			p.link(olds[key][i], news[i])
		}
	}
}

func groupUnpaired(partners []int, keyOf keyFunc) map[string][]int {
	groups := map[string][]int{}
	for i, partner := range partners {
		if partner == unpaired {
			key := keyOf(i)
			groups[key] = append(groups[key], i)
		}
	}
	return groups
}

// linkNeighbours pairs items that are alike and equally far from a pair, or
// from the same end of both sides.
func (p *pairing) linkNeighbours(areAlike func(old, current int) bool) {
	sweep := func(expected, current, step int) {
		for ; 0 <= current && current < len(p.oldOf); current += step {
			isFree := 0 <= expected && expected < len(p.newOf) && p.newOf[expected] == unpaired
			switch {
			case p.oldOf[current] != unpaired:
				expected = p.oldOf[current] + step
			case isFree:
				if areAlike(expected, current) {
					p.link(expected, current)
				}
				expected += step
			}
		}
	}
	sweep(0, 0, 1)
	sweep(len(p.newOf)-1, len(p.oldOf)-1, -1)
}

func (p *pairing) clone() *pairing {
	return &pairing{newOf: slices.Clone(p.newOf), oldOf: slices.Clone(p.oldOf), pairs: p.pairs}
}

// isComplete reports whether every item has a partner.
func (p *pairing) isComplete() bool { return p.pairs == len(p.newOf) && p.pairs == len(p.oldOf) }

// isReordered reports whether the paired items have changed places.
func (p *pairing) isReordered() bool {
	last := unpaired
	for _, old := range p.oldOf {
		if old == unpaired {
			continue
		}
		if old < last {
			return true
		}
		last = old
	}
	return false
}
