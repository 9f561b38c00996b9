package credential

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// maxStates bounds the states of all automata together, which take about 1.2 kB each.
const maxStates = 4096

// An automaton runs a pattern from a given place, with one look-up for each character. It builds its states
// as they are reached. Package regexp takes 10 to 30 times as long, too long for a log with a key in each line.
//
// It takes every assertion, such as \b, to hold, and no character beyond ASCII to match.
type automaton struct {
	program *syntax.Prog
	start   atomic.Pointer[state]
}

// A state is a set of instructions that each wait for a character. With none, the automaton stops.
type state struct {
	waiting []uint32
	isMatch bool
	next    [utf8.RuneSelf]atomic.Pointer[state]
}

type stateKey struct {
	automaton *automaton
	set       string
}

// states has every state that is kept. Once it is full, all automata start afresh.
var states struct {
	sync.Mutex
	bySet map[stateKey]*state
}

func newAutomaton(pattern string) *automaton {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		panic(err) // A test compiles every rule.
	}
	program, _ := syntax.Compile(tree.Simplify()) // never fails
	return &automaton{program: program}
}

// longest returns the end of the longest match at text[i], or 0, and how far it has read. It reads through escapes.
func (a *automaton) longest(text []byte, i int) (end, read int) {
	current := a.start.Load()
	if current == nil {
		current = a.keep(a.initial())
		a.start.Store(current)
	}
	for i < len(text) && len(current.waiting) > 0 {
		c, size := text[i], 1
		if c == '\\' {
			c, size = escapeAt(text, i)
		}
		if c >= utf8.RuneSelf {
			break
		}
		next := current.next[c].Load()
		if next == nil {
			next = a.keep(a.step(current.waiting, c))
			current.next[c].Store(next)
		}
		current = next
		i += size
		if current.isMatch {
			end = i
		}
	}
	return end, i
}

// startsWith reports whether matches start with a word, in any case, rather than have it further on.
func (a *automaton) startsWith(word string) bool {
	const maxFirstBytes = 12
	set, firstBytes := a.initial(), 0
	for c := range byte(utf8.RuneSelf) {
		if slices.ContainsFunc(set, func(pc uint32) bool { return a.takes(pc, c) }) {
			firstBytes++
		}
	}
	for _, c := range []byte(word) {
		set = append(a.step(set, c), a.step(set, c&^0x20)...)
		slices.Sort(set)
		set = slices.Compact(set)
	}
	return firstBytes <= maxFirstBytes && len(set) > 0
}

func (a *automaton) initial() []uint32 { return a.follow(nil, uint32(a.program.Start)) }

func (a *automaton) takes(pc uint32, c byte) bool { return a.program.Inst[pc].MatchRune(rune(c)) }

// step returns the instructions that a character leads to.
func (a *automaton) step(set []uint32, c byte) (next []uint32) {
	for _, pc := range set {
		if a.takes(pc, c) {
			next = a.follow(next, a.program.Inst[pc].Out)
		}
	}
	return next
}

// follow adds to a set an instruction, and those that it leads to without a character.
func (a *automaton) follow(set []uint32, pc uint32) []uint32 {
	if slices.Contains(set, pc) {
		return set
	}
	set = append(set, pc)
	switch inst := &a.program.Inst[pc]; inst.Op {
	case syntax.InstAlt, syntax.InstAltMatch:
		return a.follow(a.follow(set, inst.Out), inst.Arg)
	case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
		return a.follow(set, inst.Out)
	default:
		return set
	}
}

// keep returns the one state of a set of instructions.
func (a *automaton) keep(set []uint32) *state {
	slices.Sort(set)
	encoded, _ := binary.Append(nil, binary.LittleEndian, set) // never fails
	key := stateKey{a, string(encoded)}

	states.Lock()
	defer states.Unlock()
	if known := states.bySet[key]; known != nil {
		return known
	}
	if states.bySet == nil || len(states.bySet) >= maxStates {
		for old := range states.bySet {
			old.automaton.start.Store(nil)
		}
		states.bySet = map[stateKey]*state{}
	}
	fresh := new(state)
	for _, pc := range set {
		inst := &a.program.Inst[pc]
		fresh.isMatch = fresh.isMatch || inst.Op == syntax.InstMatch
		if len(inst.Rune) > 0 {
			fresh.waiting = append(fresh.waiting, pc)
		}
	}
	states.bySet[key] = fresh
	return fresh
}
