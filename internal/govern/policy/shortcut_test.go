package policy

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types"
)

// dice makes random conditions and arguments.
type dice struct{ *rand.Rand }

func (d dice) pick(from ...string) string { return from[d.IntN(len(from))] }

func (d dice) operand() string {
	if d.IntN(2) == 0 {
		return d.pick("args.a", "args.b", "args.a", "args.b", "args.a.a", "args.size", "args", "tool.name", "tool.read_only", `args["a"]`)
	}
	return d.pick("1", "2", "-1", "1u", "1.0", "1.5", "9007199254740993", "9007199254740992.0", `"x"`, `"deploy"`, `b"x"`, "true", "false", "null", "[1]")
}

func (d dice) condition(depth int) string {
	switch d.IntN(4 + 3*min(depth, 1)) {
	case 0:
		return d.pick("has(args.a)", "has(args.b)", "has(args.a.a)", "args.a", "tool.read_only")
	case 1, 2, 3:
		return d.operand() + d.pick("<", "<=", "==", "!=", ">=", ">") + d.operand()
	case 4:
		return "!(" + d.condition(depth-1) + ")"
	}
	return "(" + d.condition(depth-1) + ")" + d.pick("&&", "||", "&&", "||", "==") + "(" + d.condition(depth-1) + ")"
}

func (d dice) args() string {
	var members []string
	for range d.IntN(4) { // a key may come twice, which makes them unreadable
		value := d.pick("1", "2", "1.0", "1.5", "9007199254740993", "1e19", "1e999", `"x"`, `"deploy"`, "true", "false", "null", "[1]", "{}", `{"a":1}`, `{"a":null}`)
		members = append(members, fmt.Sprintf("%q:%s", d.pick("a", "b", "size"), value))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestShortcutsAgreeWithCEL(t *testing.T) {
	d, answered := dice{rand.New(rand.NewPCG(1, 2))}, 0
	for range 1500 {
		c, err := compile(d.condition(d.IntN(4)))
		if err != nil { // it compares types that cannot be compared
			continue
		}
		for range 40 {
			in := newInput(ann, deploy, []byte(d.args()))
			if got, ok := c.shortcut(in).(types.Bool); ok {
				answered++
				if want, err := c.evaluate(t.Context(), in); want != got {
					t.Fatalf("%s on %s: got %v, where CEL gives %v, %v", c.source, in.raw, got, want, err)
				}
			}
			in.close()
		}
	}
	if answered < 5000 {
		t.Errorf("shortcuts answered only %d times", answered)
	}
}
