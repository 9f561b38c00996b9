package policy

import (
	"cmp"
	"math"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// A relation is a comparison operator: its result when the left side is less than the right,
// equal to it, and greater.
type relation struct{ less, equal, greater types.Bool }

func relationOf(operator string) (r relation, ok bool) {
	switch operator {
	case operators.Less:
		return relation{less: true}, true
	case operators.LessEquals:
		return relation{less: true, equal: true}, true
	case operators.Equals:
		return relation{equal: true}, true
	case operators.NotEquals:
		return relation{less: true, greater: true}, true
	case operators.GreaterEquals:
		return relation{equal: true, greater: true}, true
	case operators.Greater:
		return relation{greater: true}, true
	}
	return relation{}, false
}

// A comparison stands in for CEL's own, which rounds an integer to compare it with a double.
type comparison struct {
	interpreter.InterpretableCall
	relation
	left, right interpreter.InterpretableV2
}

// compareExactly is a CEL decorator that replaces each comparison in a program with a [comparison].
func compareExactly(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	if call, ok := step.(interpreter.InterpretableCall); ok {
		if r, ok := relationOf(call.Function()); ok {
			return &comparison{call, r, call.Args()[0], call.Args()[1]}, nil
		}
	}
	return step, nil
}

func (c *comparison) Eval(vars interpreter.Activation) ref.Val {
	return c.between(c.left.Eval(vars), c.right.Eval(vars))
}

func (c *comparison) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	return c.between(c.left.Exec(frame), c.right.Exec(frame))
}

// between applies the relation to two values.
func (r relation) between(a, b ref.Val) ref.Val {
	if order, mixed := compareMixed(a, b); mixed {
		return r.given(order)
	}
	if types.IsError(a) {
		return a
	}
	if types.IsError(b) {
		return b
	}
	if isEquality := r.less == r.greater; isEquality { // == and != also take values that have no order
		return types.Bool(types.Equal(a, b) == r.equal)
	}
	ordered, ok := a.(traits.Comparer)
	if !ok {
		return types.NoSuchOverloadErr()
	}
	result := ordered.Compare(b)
	order, ok := result.(types.Int)
	if !ok {
		return result // an error
	}
	return r.given(int(order))
}

// given returns the result for an order of -1, 0 or 1.
func (r relation) given(order int) types.Bool {
	return [...]types.Bool{r.less, r.equal, r.greater}[order+1]
}

// compareMixed orders a double and an integer, in either order. It declines anything else.
func compareMixed(a, b ref.Val) (order int, mixed bool) {
	if d, ok := a.(types.Double); ok {
		return compareDouble(float64(d), b)
	}
	if d, ok := b.(types.Double); ok {
		order, mixed = compareDouble(float64(d), a)
	}
	return -order, mixed
}

func compareDouble(d float64, integer ref.Val) (order int, mixed bool) {
	switch n := integer.(type) {
	case types.Int:
		return compareWhole(d, int64(n), 1<<63), !math.IsNaN(d)
	case types.Uint:
		return compareWhole(d, uint64(n), 1<<64), !math.IsNaN(d)
	}
	return 0, false
}

// compareWhole orders d and n, where limit is the first number too large for n's type.
func compareWhole[N int64 | uint64](d float64, n N, limit float64) int {
	switch {
	case d != float64(n): // rounding n cannot have changed the order
		return cmp.Compare(d, float64(n))
	case d == limit:
		return 1
	}
	return cmp.Compare(N(d), n)
}
