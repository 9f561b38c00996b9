package policy

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"

	"contextweaver/internal/base/rawjson"
)

const (
	maxDepth       = 128  // of the arguments that a condition reads
	maxNumberBytes = 1000 // a longer spelling is read as a double
)

var errSeenUnknown = errors.New("what the caller has seen cannot be read from the store")

// An input is what the conditions see of one call. It implements [interpreter.Activation].
type input struct {
	Call

	args       any   // Args decoded; nil until a condition reads it
	unreadable error // why Args could not be decoded
}

func (*input) Parent() interpreter.Activation { return nil }

func (in *input) ResolveName(name string) (any, bool) {
	switch name {
	case "args":
		return in.arguments(), true
	case "tool.id":
		return types.String(in.Tool.ID), true
	case "tool.server":
		return types.String(in.Tool.Server), true
	case "tool.name":
		return types.String(in.Tool.Name), true
	case "tool.read_only":
		return types.Bool(in.Tool.ReadOnly), true
	case "tool.labels":
		return in.Labels.Names(), true
	case "seen":
		if in.SeenIsUnknown {
			return types.WrapErr(errSeenUnknown), true
		}
		return in.Seen.Names(), true
	case "principal.name":
		return types.String(in.Who.Name), true
	case "principal.tenant":
		return types.String(in.Who.Tenant), true
	case "principal.workspace":
		return types.String(in.Who.Workspace), true
	}
	return nil, false
}

// arguments returns the arguments as a map, or as a CEL error if they are unreadable. It decodes them once.
func (in *input) arguments() any {
	if in.args != nil {
		return in.args
	}
	in.args, in.unreadable = decodeArgs(in.Args)
	if in.unreadable != nil {
		in.args = types.WrapErr(in.unreadable)
	}
	return in.args
}

func decodeArgs(raw []byte) (any, error) {
	switch kind := rawjson.Kind(raw); {
	case kind == 0 || kind == 'n':
		return map[string]any{}, nil
	case kind != '{' || !rawjson.Valid(raw):
		return nil, errors.New("the arguments are not a JSON object")
	}
	return decode(raw, 0)
}

// decode turns valid JSON into the maps and lists that CEL reads fastest.
func decode(raw []byte, depth int) (any, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("the arguments are nested more than %d deep", maxDepth)
	}
	switch kind := rawjson.Kind(raw); kind {
	case '{':
		return decodeObject(raw, depth)
	case '[':
		list := []any{}
		for element := range rawjson.Elements(raw) {
			value, err := decode(element, depth+1)
			if err != nil {
				return nil, err
			}
			list = append(list, value)
		}
		return list, nil
	case '"':
		return types.String(rawjson.Unquote(raw)), nil
	case 't', 'f':
		return types.Bool(kind == 't'), nil
	case 'n':
		return types.NullValue, nil
	}
	return number(string(raw)), nil
}

func decodeObject(raw []byte, depth int) (any, error) {
	object := map[string]any{}
	for key, member := range rawjson.Members(raw) {
		if _, twice := object[string(key)]; twice { // servers differ on which of the two counts
			return nil, errors.New("the arguments repeat a key")
		}
		value, err := decode(member, depth+1)
		if err != nil {
			return nil, err
		}
		object[string(key)] = value
	}
	return object, nil
}

// number keeps a 64-bit integer exact, even one that is spelt with a fraction or an exponent.
func number(spelling string) any {
	if n, err := strconv.ParseInt(spelling, 10, 64); err == nil {
		return types.Int(n)
	}
	d, _ := strconv.ParseFloat(spelling, 64) // out of range, it is an infinity, which still compares
	size := math.Abs(d)
	mayBeRoundedInteger := size >= 1<<53 && size <= 1<<64
	if !mayBeRoundedInteger || len(spelling) > maxNumberBytes {
		return types.Double(d)
	}
	exact, ok := new(big.Rat).SetString(spelling)
	if ok && exact.IsInt() {
		switch n := exact.Num(); {
		case n.IsInt64():
			return types.Int(n.Int64())
		case n.IsUint64():
			return types.Uint(n.Uint64())
		}
	}
	return types.Double(d)
}
