package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"

	"contextweaver/internal/base/safetext"
)

const (
	maxConditionChars = 16 << 10
	costLimit         = 1_000_000 // in CEL's units, about one for each step
	timeLimit         = time.Second
)

// environment declares each field of tool and principal as a variable of its own, so that a
// misspelt one is a mistake in the config and not a surprise in a call.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("args", cel.MapType(cel.StringType, cel.DynType)),
		cel.Variable("tool.id", cel.StringType),
		cel.Variable("tool.server", cel.StringType),
		cel.Variable("tool.name", cel.StringType),
		cel.Variable("tool.read_only", cel.BoolType),
		cel.Variable("tool.labels", cel.ListType(cel.StringType)),
		cel.Variable("seen", cel.ListType(cel.StringType)),
		cel.Variable("principal.name", cel.StringType),
		cel.Variable("principal.tenant", cel.StringType),
		cel.Variable("principal.workspace", cel.StringType),
		ext.Strings(),
		cel.OptionalTypes(),
		cel.CrossTypeNumericComparisons(true),
		cel.ParserExpressionSizeLimit(maxConditionChars),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)
})

// A condition is a compiled CEL expression.
type condition struct {
	source  string
	program cel.Program
	// readsSeen says that it depends on what the caller has seen.
	readsSeen bool
	// labels are those that it names, as in `"private" in seen`.
	labels  []string
	metered bool // it runs under costLimit and timeLimit
}

func compile(source string) (*condition, error) {
	env, err := environment()
	if err != nil {
		return nil, fmt.Errorf("cannot be compiled: %w", err)
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		return nil, compileError(issues.Errors()[0])
	}
	if kind := checked.OutputType().Kind(); kind != types.BoolKind && kind != types.DynKind {
		return nil, fmt.Errorf("must be true or false, as args.cost > 100 is, but its type is %s", checked.OutputType())
	}
	c := &condition{source: source, metered: !isLinear(checked.NativeRep().Expr())}
	for _, reference := range checked.NativeRep().ReferenceMap() {
		c.readsSeen = c.readsSeen || reference.Name == "seen"
	}
	c.labels = labelsIn(checked.NativeRep().Expr())
	options := []cel.ProgramOption{cel.EvalOptions(cel.OptOptimize), cel.CustomDecoratorV2(compareExactly)}
	if c.metered {
		options = append(options, cel.CostLimit(costLimit), cel.InterruptCheckFrequency(100))
	}
	if c.program, err = env.Program(checked, options...); err != nil {
		return nil, fmt.Errorf("is not valid CEL: %s", safetext.Clip(err.Error(), 200))
	}
	return c, nil
}

// compileError rewords one of CEL's issues for whoever writes the config.
func compileError(issue *cel.Error) error {
	cause, _, _ := strings.Cut(issue.Message, " (in container")
	cause, _, _ = strings.Cut(cause, " expecting {")
	if strings.HasPrefix(cause, "undeclared reference") {
		cause += "; a condition sees args, tool.id, tool.server, tool.name, tool.read_only, tool.labels, " +
			"seen, principal.name, principal.tenant and principal.workspace"
	}
	place := ""
	if at := issue.Location; at.Line() > 0 {
		place = fmt.Sprintf(" at %d:%d of the condition", at.Line(), at.Column()+1)
	}
	return fmt.Errorf("is not valid CEL%s: %s", place, safetext.Clip(cause, 300))
}

func labelsIn(root ast.Expr) (labels []string) {
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if e.AsCall().FunctionName() != operators.In {
			return
		}
		args := e.AsCall().Args()
		name, isText := args[0].AsLiteral().(types.String)
		if list := args[1].AsIdent(); isText && (list == "seen" || list == "tool.labels") {
			labels = append(labels, string(name))
		}
	}))
	return labels
}

// isLinear reports whether each part of an expression takes at most one pass over the arguments.
// Such an expression runs without CEL's cost meter, which would take several times as long as it does.
func isLinear(root ast.Expr) bool {
	linear := true
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		loops := e.Kind() == ast.ComprehensionKind
		costlyCall := e.Kind() == ast.CallKind && !isLinearCall(e.AsCall())
		if loops || costlyCall {
			linear = false
		}
	}))
	return linear
}

func isLinearCall(call ast.CallExpr) bool {
	name := call.FunctionName()
	if name == overloads.Matches {
		pattern := call.Args()[len(call.Args())-1]
		return pattern.Kind() == ast.LiteralKind
	}
	_, isOperator := operators.FindReverse(name)
	return isOperator || overloads.IsTypeConversionFunction(name) || slices.Contains([]string{
		overloads.Size, overloads.StartsWith, overloads.EndsWith, overloads.Contains,
		"lowerAscii", "upperAscii", "trim", "orValue",
	}, name)
}

// holds evaluates the condition. If that fails, cause says why, without any of the call's values.
func (c *condition) holds(ctx context.Context, in *input) (holds bool, cause string) {
	result, err := c.evaluate(ctx, in)
	if err != nil {
		return false, c.explain(err, in)
	}
	answer, ok := result.(types.Bool)
	if !ok {
		return false, "its value is neither true nor false"
	}
	return bool(answer), ""
}

func (c *condition) evaluate(ctx context.Context, in *input) (result ref.Val, err error) {
	if !c.metered {
		result, _, err = c.program.Eval(in)
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	result, _, err = c.program.ContextEval(ctx, in)
	return result, err
}

// explain says why an evaluation failed. It does not repeat CEL's message, which may quote an argument.
func (c *condition) explain(err error, in *input) string {
	key, missing := strings.CutPrefix(err.Error(), "no such key: ")
	switch {
	case errors.As(err, new(interpreter.EvalCancelledError)), errors.Is(err, interpreter.InterruptError{}):
		return "it costs too much on these arguments"
	case errors.Is(err, errSeenUnknown):
		return errSeenUnknown.Error()
	case in.unreadable != nil && errors.Is(err, in.unreadable):
		return in.unreadable.Error()
	case missing && strings.Contains(c.source, "."+key):
		return fmt.Sprintf("the argument %q is missing", key)
	case missing:
		return "an argument that it reads is missing"
	}
	return "an argument has a type or value that it does not expect"
}
