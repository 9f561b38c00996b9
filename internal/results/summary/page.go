package summary

import (
	"slices"
	"strings"

	"contextweaver/internal/base/tokens"
)

// A section is a part of the page. They are shown in this order, whatever the
// order in which they were filled.
type section int

const (
	leadSection section = iota
	matchSection
	notableSection
	nearbySection
	aboutSection
	sampleSection
)

func (s section) title() string {
	return [...]string{matchSection: "Best matches:\n", notableSection: "Notable:\n", nearbySection: "Nearby:\n", sampleSection: "Samples:\n"}[s]
}

// A cost is an amount of text, in both of the units that a budget limits.
type cost struct{ tokens, bytes int }

// budgetOf allows 4.8 bytes a token, so that text which tokenizes very well,
// such as indentation, stays short in clients that count characters.
func budgetOf(tokens int) cost { return cost{tokens, tokens * 24 / 5} }

func costOf(text string) cost { return cost{tokens.Count(text), len(text)} }

func (c cost) within(limit cost) bool { return c.tokens <= limit.tokens && c.bytes <= limit.bytes }

// A block is one or more lines of the page.
type block struct {
	section section
	text    string
	item    *item // nil for a description
	fact    string
}

// A page is a summary being filled, the most important block first.
type page struct {
	left   cost
	blocks []block
}

func (p *page) spend(c cost) { p.left = cost{p.left.tokens - c.tokens, p.left.bytes - c.bytes} }

// add writes the fullest form of a block that takes at most allowance tokens,
// and reports whether there was one. write is given a size in bytes to aim at.
func (p *page) add(in section, allowance int, write func(limit int) block) bool {
	const leastTokens, attempts = 10, 6
	title := in.title()
	if slices.ContainsFunc(p.blocks, func(b block) bool { return b.section == in }) {
		title = ""
	}
	room := cost{min(allowance, p.left.tokens), p.left.bytes}
	limit := min(room.tokens*4, room.bytes)
	for i := 0; i < attempts && room.tokens >= leastTokens; i++ {
		b := write(limit)
		if b.text == "" {
			break
		}
		c := costOf(title + b.text + "\n")
		if c.within(room) {
			b.section = in
			p.blocks = append(p.blocks, b)
			p.spend(c)
			return true
		}
		share := min(float64(room.tokens)/float64(c.tokens), float64(room.bytes)/float64(c.bytes))
		limit = int(float64(min(limit, len(b.text)))*share) - 4*i
	}
	return false
}

// indexOf returns the block that shows an item, or -1.
func (p *page) indexOf(it *item) int {
	return slices.IndexFunc(p.blocks, func(b block) bool { return b.item != nil && b.item.ordinal == it.ordinal })
}

func (p *page) String() string {
	var text strings.Builder
	for in := range sampleSection + 1 {
		title := in.title()
		for _, b := range p.blocks {
			if b.section == in {
				text.WriteString(title + b.text + "\n")
				title = ""
			}
		}
	}
	return text.String()
}
