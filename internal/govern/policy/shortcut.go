package policy

import (
	"cmp"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// A shortcut evaluates the plain expressions that most conditions are, several times faster than
// CEL: fields, literals, has, comparisons, !, && and ||. It returns nil when it meets anything
// else, or an error. CEL then evaluates the whole condition, so it alone says how errors count.
type shortcut func(*input) any

func shortcutOf(e ast.Expr) shortcut {
	switch e.Kind() {
	case ast.LiteralKind:
		var value any = e.AsLiteral()
		return func(*input) any { return value }
	case ast.IdentKind:
		name := e.AsIdent()
		if name == "args" {
			return (*input).arguments
		}
		return func(in *input) any {
			value, _ := in.ResolveName(name)
			return value
		}
	case ast.SelectKind:
		return fieldShortcut(e.AsSelect())
	case ast.CallKind:
		return callShortcut(e.AsCall())
	}
	return noShortcut
}

func noShortcut(*input) any { return nil }

func fieldShortcut(field ast.SelectExpr) shortcut {
	operand, name, isHas := shortcutOf(field.Operand()), field.FieldName(), field.IsTestOnly()
	return func(in *input) any {
		object, ok := operand(in).(map[string]any)
		if !ok {
			return nil
		}
		value, found := object[name]
		if isHas {
			return types.Bool(found)
		}
		return value
	}
}

func callShortcut(call ast.CallExpr) shortcut {
	operator, args := call.FunctionName(), call.Args()
	if r, ok := relationOf(operator); ok {
		return relationShortcut(r, shortcutOf(args[0]), shortcutOf(args[1]))
	}
	switch operator {
	case operators.LogicalNot:
		return notShortcut(shortcutOf(args[0]))
	case operators.LogicalAnd:
		return logicShortcut(types.False, shortcutOf(args[0]), shortcutOf(args[1]))
	case operators.LogicalOr:
		return logicShortcut(types.True, shortcutOf(args[0]), shortcutOf(args[1]))
	}
	return noShortcut
}

func relationShortcut(r relation, left, right shortcut) shortcut {
	return func(in *input) any {
		x, y := left(in), right(in)
		if order, ok := compareAlike[types.String](x, y); ok {
			return r.given(order)
		}
		if order, ok := compareAlike[types.Int](x, y); ok {
			return r.given(order)
		}
		a, okA := x.(ref.Val)
		b, okB := y.(ref.Val)
		if !okA || !okB {
			return nil
		}
		return onlyBool(r.between(a, b))
	}
}

// compareAlike orders two values of type T. It declines anything else.
func compareAlike[T types.String | types.Int](x, y any) (order int, alike bool) {
	a, okA := x.(T)
	b, okB := y.(T)
	if !okA || !okB {
		return 0, false
	}
	return cmp.Compare(a, b), true
}

func notShortcut(operand shortcut) shortcut {
	return func(in *input) any {
		if value, ok := operand(in).(types.Bool); ok {
			return !value
		}
		return nil
	}
}

// logicShortcut is && if false on the left settles it, and || if true does.
func logicShortcut(settles types.Bool, left, right shortcut) shortcut {
	return func(in *input) any {
		switch value, ok := left(in).(types.Bool); {
		case !ok:
			return nil
		case value == settles:
			return value
		}
		return onlyBool(right(in))
	}
}

func onlyBool(value any) any {
	if _, ok := value.(types.Bool); ok {
		return value
	}
	return nil
}
