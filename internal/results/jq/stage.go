package jq

import (
	"math"
	"slices"
	"strconv"

	"github.com/itchyny/gojq"

	"contextweaver/internal/base/rawjson"
)

// A stage is what stands between two pipes. Those of a known kind can work on
// raw JSON, so a large input is never decoded at once.
type stage struct {
	kind  kind
	query *gojq.Query // the same in gojq's terms

	key      string    // of a member
	from, to int       // of a slice, or in from an index; negative ones count from the end
	inner    *pipeline // the f of a collect or a selection
}

type kind uint8

const (
	opaque    kind = iota // anything else, which only gojq can run
	member                // .key
	index                 // .[from]
	slice                 // .[from:to]
	iterate               // .[]
	collect               // [f], and so map(f)
	selection             // select(f)
	shallow               // length and others that ignore what the children hold
)

// stagesOf splits a query at its pipes, and ".a[].b" into ".a | .[] | .b".
func stagesOf(q *gojq.Query) []stage {
	switch {
	case len(q.FuncDefs) > 0 || len(q.Patterns) > 0:
		// Not split: what follows a definition needs the name that it defines.
	case q.Op == gojq.OpPipe:
		return append(stagesOf(q.Left), stagesOf(q.Right)...)
	case comparesWithLiteral(q):
		// Rewrite ".a > 1" as ".a | . > 1", so that testing a row decodes only one field.
		test := &gojq.Query{Left: termQuery(gojq.Term{Type: gojq.TermTypeIdentity}), Op: q.Op, Right: q.Right}
		return append(stagesOf(q.Left), stage{query: test})
	case q.Term != nil:
		head := *q.Term
		head.SuffixList = nil
		var suffixes []stage
		for _, suffix := range q.Term.SuffixList {
			suffixes = append(suffixes, suffixStage(suffix))
		}
		// ".a[.b]" and ".a?" would change their meaning if split, so they stay whole.
		if !slices.ContainsFunc(suffixes, func(s stage) bool { return s.kind == opaque }) {
			return append(termStages(head), suffixes...)
		}
	}
	return []stage{{query: q}}
}

func comparesWithLiteral(q *gojq.Query) bool {
	switch q.Op {
	case gojq.OpEq, gojq.OpNe, gojq.OpLt, gojq.OpLe, gojq.OpGt, gojq.OpGe:
		return rawjson.Valid([]byte(q.Right.String()))
	}
	return false
}

// termStages returns the stages of a term that has no suffixes.
func termStages(t gojq.Term) []stage {
	s := stage{query: termQuery(t)}
	switch {
	case t.Type == gojq.TermTypeIdentity:
		return nil
	case t.Type == gojq.TermTypeQuery:
		if inner := stagesOf(t.Query); !slices.ContainsFunc(inner, stage.definesNames) {
			return inner
		}
	case t.Type == gojq.TermTypeIndex:
		s = indexStage(t.Index)
	case t.Type == gojq.TermTypeArray && t.Array.Query != nil:
		s.kind, s.inner = collect, newPipeline(stagesOf(t.Array.Query))
	case t.Type == gojq.TermTypeFunc:
		s.recognize(t.Func)
	}
	return []stage{s}
}

func (s stage) definesNames() bool { return len(s.query.FuncDefs) > 0 || len(s.query.Patterns) > 0 }

// recognize gives the stage a kind if f is a builtin that can work on raw JSON.
func (s *stage) recognize(f *gojq.Func) {
	switch f.Name + "/" + strconv.Itoa(len(f.Args)) {
	case "map/1":
		each := []stage{suffixStage(&gojq.Suffix{Iter: true})}
		s.kind, s.inner = collect, newPipeline(append(each, stagesOf(f.Args[0])...))
	case "select/1":
		s.kind, s.inner = selection, newPipeline(stagesOf(f.Args[0]))
	case "first/0":
		s.kind, s.from = index, 0
	case "last/0":
		s.kind, s.from = index, -1
	case "length/0", "keys/0", "keys_unsorted/0", "type/0":
		s.kind = shallow
	}
}

func suffixStage(suffix *gojq.Suffix) stage {
	switch {
	case suffix.Iter:
		term := gojq.Term{Type: gojq.TermTypeIdentity, SuffixList: []*gojq.Suffix{suffix}}
		return stage{kind: iterate, query: termQuery(term)}
	case suffix.Index != nil:
		return indexStage(suffix.Index)
	}
	return stage{}
}

// indexStage is opaque unless the index is a literal.
func indexStage(x *gojq.Index) stage {
	s := stage{query: termQuery(gojq.Term{Type: gojq.TermTypeIndex, Index: x})}
	name := x.Str // as in ."key"
	if !x.IsSlice && isString(x.Start) {
		name = x.Start.Term.Str // as in .["key"]
	}
	from, fromIsLiteral := intLiteral(x.Start, 0)
	to, toIsLiteral := intLiteral(x.End, math.MaxInt)
	switch {
	case x.Name != "":
		s.kind, s.key = member, x.Name
	case name != nil:
		if len(name.Queries) == 0 { // Nothing is interpolated.
			s.kind, s.key = member, name.Str
		}
	case fromIsLiteral && toIsLiteral && x.IsSlice:
		s.kind, s.from, s.to = slice, from, to
	case fromIsLiteral && toIsLiteral:
		s.kind, s.from = index, from
	}
	return s
}

// isString reports whether q is a quoted string and nothing more.
func isString(q *gojq.Query) bool {
	if q == nil || q.Term == nil {
		return false
	}
	return q.Term.Type == gojq.TermTypeString && len(q.Term.SuffixList) == 0
}

// intLiteral returns the integer that q spells, or absent if there is no q.
func intLiteral(q *gojq.Query, absent int) (n int, ok bool) {
	if q == nil {
		return absent, true
	}
	n, err := strconv.Atoi(q.String())
	return n, err == nil
}

func termQuery(t gojq.Term) *gojq.Query { return &gojq.Query{Term: &t} }
