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

// A comparison stands in for CEL's own, which rounds an integer to compare it with a double.
type comparison struct {
	interpreter.InterpretableCall
	left, right interpreter.InterpretableV2
	// The result when left is less than right, equal to it, and greater.
	less, equal, greater types.Bool
}

func compareExactly(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	if !ok {
		return step, nil
	}
	c := &comparison{InterpretableCall: call}
	switch call.Function() {
	case operators.Less:
		c.less = true
	case operators.LessEquals:
		c.less, c.equal = true, true
	case operators.Equals:
		c.equal = true
	case operators.NotEquals:
		c.less, c.greater = true, true
	case operators.GreaterEquals:
		c.equal, c.greater = true, true
	case operators.Greater:
		c.greater = true
	default:
		return step, nil
	}
	c.left, c.right = call.Args()[0], call.Args()[1]
	return c, nil
}

func (c *comparison) Eval(vars interpreter.Activation) ref.Val {
	return c.of(c.left.Eval(vars), c.right.Eval(vars))
}

func (c *comparison) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	return c.of(c.left.Exec(frame), c.right.Exec(frame))
}

func (c *comparison) of(a, b ref.Val) ref.Val {
	order, mixed := compareMixed(a, b)
	switch {
	case mixed:
	case types.IsError(a):
		return a
	case types.IsError(b):
		return b
	case c.less == c.greater: // == and != also take values that have no order
		return types.Bool(types.Equal(a, b) == c.equal)
	default:
		ordered, ok := a.(traits.Comparer)
		if !ok {
			return types.NoSuchOverloadErr()
		}
		result := ordered.Compare(b)
		sign, ok := result.(types.Int)
		if !ok {
			return result
		}
		order = int(sign)
	}
	return [...]types.Bool{c.less, c.equal, c.greater}[order+1]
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
