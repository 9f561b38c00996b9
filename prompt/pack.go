package prompt

import "contextweaver/internal/base/tokens"

const (
	// briefBytes is the text that a call gets at first, as does a result that is there for the sake
	// of a fact. Where that does not fit they get leastBytes, which still names the tool.
	briefBytes = 240
	leastBytes = 40
	// maxMisses is how many entries in a row may fail to fit before the rest go uncounted.
	maxMisses = 32
)

// packer fills a budget with entries.
type packer struct {
	room   int               // tokens left
	headed map[Kind]bool     // the lists whose header is paid for
	placed map[identity]bool // what is in the prompt already
}

// pack sets the block of each entry that fits, and the reason of each that does not.
func pack(ranked []*entry, room int) {
	p := packer{room: room, headed: map[Kind]bool{}, placed: map[identity]bool{}}
	misses := 0
	for _, e := range ranked {
		switch {
		case !e.kept() && p.placed[e.identity()]:
			e.reason = Duplicate
		case e.kept():
			p.admit(e)
		case misses < maxMisses && p.admit(e):
			misses = 0
		default:
			e.reason = OverBudget
			misses++
		}
	}
	p.lengthen(ranked)
}

// lengthen gives the room that is left to the entries that were cut.
func (p *packer) lengthen(ranked []*entry) {
	for _, e := range ranked {
		for ; e != nil && p.room > 0; e = e.parent {
			if e.shortened && !p.complete(e) {
				p.grow(e, e.within(p.room+e.cost))
				return
			}
		}
	}
}

// admit places e with its parents. What does not fit whole takes half the room at first, so that
// one long entry cannot shut out all others.
func (p *packer) admit(e *entry) bool {
	switch {
	case e.Kind.listed():
		if !p.list(e) {
			return false
		}
		if e.parent != nil {
			p.brief(e.parent) // the fact is worth having even if its source does not fit
		}
		return true
	case e.Kind == ToolCall:
		return p.brief(e)
	case e.Kind == ToolResult && !p.brief(e):
		return false
	}
	if e.kept() && !e.shortened {
		return true
	}
	room := p.room + e.cost
	if !p.complete(e) {
		p.grow(e, e.within(room/2))
	}
	if !e.kept() {
		p.grow(e, e.within(room))
	}
	return e.kept()
}

// complete places all of e's text, if it fits.
func (p *packer) complete(e *entry) bool {
	b, fits := e.whole(p.room + e.cost)
	if fits {
		p.grow(e, b)
	}
	return fits
}

// list places a listed entry, whole or not at all.
func (p *packer) list(e *entry) bool {
	header := 0
	if !p.headed[e.Kind] {
		header = tokens.Count(e.Kind.header(""))
	}
	b, fits := e.whole(p.room - header)
	if !fits {
		return false
	}
	p.room -= header
	p.headed[e.Kind] = true
	p.grow(e, b)
	return true
}

// brief places the start of a call, or of a result and its call: both or neither.
func (p *packer) brief(e *entry) bool {
	if e.kept() {
		return true
	}
	for _, size := range []int{briefBytes, leastBytes} {
		own, call := e.format(size), block{}
		if e.parent != nil && !e.parent.kept() {
			call = e.parent.format(size)
		}
		if own.cost+call.cost <= p.room {
			p.grow(e, own)
			p.grow(e.root(), call)
			return true
		}
	}
	return false
}

// grow gives e the block b, unless b shows no more than it has.
func (p *packer) grow(e *entry, b block) {
	showsNoMore := b.shortened && len(b.text) <= len(e.text)
	if b.text == "" || showsNoMore {
		return
	}
	p.placed[e.identity()] = true
	p.room -= b.cost - e.cost
	e.block = b
}
