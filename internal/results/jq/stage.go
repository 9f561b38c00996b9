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

	key      string
	from, to int       // an index is in from; negative ones count from the end
	inner    *pipeline // the f of a collect or a choose
}

type kind uint8

const (
	opaque  kind = iota
	member       // .key
	index        // .[from]
	slice        // .[from:to]
	iterate      // .[]
	collect      // [f], and so map(f)
	choose       // select(f)
	shallow      // length and others that ignore what the children hold
)

// stagesOf splits a query at its pipes, and ".a[].b" into ".a | .[] | .b".
func stagesOf(q *gojq.Query) []stage {
	switch {
	case len(q.FuncDefs) > 0 || len(q.Patterns) > 0:
		// What follows a name's definition must stay in its scope.
	case q.Op == gojq.OpPipe:
		return append(stagesOf(q.Left), stagesOf(q.Right)...)
	case comparesWithLiteral(q):
		// As ".a | . > 1", the commonest test of a row decodes only one field.
		test := &gojq.Query{Left: termQuery(gojq.Term{Type: gojq.TermTypeIdentity}), Op: q.Op, Right: q.Right}
		return append(stagesOf(q.Left), stage{query: test})
	case q.Term != nil:
		head := *q.Term
		head.SuffixList = nil
		var suffixes []stage
		for _, suffix := range q.Term.SuffixList {
			suffixes = append(suffixes, suffixStage(suffix))
		}
		// In ".a[.b]" and ".a?" the suffix is not a mere next stage.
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

func (s *stage) recognize(f *gojq.Func) {
	switch f.Name + "/" + strconv.Itoa(len(f.Args)) {
	case "map/1":
		each := []stage{suffixStage(&gojq.Suffix{Iter: true})}
		s.kind, s.inner = collect, newPipeline(append(each, stagesOf(f.Args[0])...))
	case "select/1":
		s.kind, s.inner = choose, newPipeline(stagesOf(f.Args[0]))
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
		return stage{kind: iterate, query: termQuery(gojq.Term{Type: gojq.TermTypeIdentity, SuffixList: []*gojq.Suffix{suffix}})}
	case suffix.Index != nil:
		return indexStage(suffix.Index)
	}
	return stage{}
}

// indexStage is opaque unless the index is a literal.
func indexStage(x *gojq.Index) stage {
	s := stage{query: termQuery(gojq.Term{Type: gojq.TermTypeIndex, Index: x})}
	name := x.Str
	if start := x.Start; !x.IsSlice && start != nil && start.Term != nil && start.Term.Type == gojq.TermTypeString && len(start.Term.SuffixList) == 0 {
		name = start.Term.Str
	}
	from, isFrom := integer(x.Start, 0)
	to, isTo := integer(x.End, math.MaxInt)
	switch {
	case x.Name != "":
		s.kind, s.key = member, x.Name
	case name != nil:
		if len(name.Queries) == 0 {
			s.kind, s.key = member, name.Str
		}
	case isFrom && isTo && x.IsSlice:
		s.kind, s.from, s.to = slice, from, to
	case isFrom && isTo:
		s.kind, s.from = index, from
	}
	return s
}

func integer(q *gojq.Query, absent int) (n int, ok bool) {
	if q == nil {
		return absent, true
	}
	n, err := strconv.Atoi(q.String())
	return n, err == nil
}

func termQuery(t gojq.Term) *gojq.Query { return &gojq.Query{Term: &t} }
