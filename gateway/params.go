package gateway

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"contextweaver/catalog"
	"contextweaver/internal/base/argschema"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
)

// A param is an argument of one of the gateway's own tools, and where its value goes.
type param struct {
	name     string
	into     any // *string, *int, *int64, *bool or *json.RawMessage
	required bool
}

const required, optional = true, false

// clientParam is an argument that Gemini CLI adds to every tool, acts on itself, and sends all the same.
const clientParam = "wait_for_previous"

// withoutClientParam returns the arguments of a listed tool, less clientParam unless the tool declares it.
func withoutClientParam(tool *catalog.Tool, args json.RawMessage) json.RawMessage {
	isClientParam := func(p argschema.Param) bool { return p.Name == clientParam }
	if rawjson.Get(args, clientParam) == nil || slices.ContainsFunc(argschema.Params(tool.InputSchema), isClientParam) {
		return args
	}
	return rawjson.Without(args, clientParam).Bytes()
}

// decodeParams reads arguments as models really send them: 8 for "8" and the
// reverse, null for absent. An unknown name is refused, since it is most likely
// an argument that was meant to go inside args.
func decodeParams(tool string, args json.RawMessage, params []param) error {
	const maxFaults = 10
	var faults []string
	seen := make([]bool, len(params))
	given := make([]bool, len(params)) // seen, and not null
	kind := rawjson.Kind(args)
	absent := kind == 0 || kind == 'n'
	if kind != '{' && !absent {
		faults = append(faults, "the arguments must be an object")
	}
	for key, value := range rawjson.Members(args) {
		i := slices.IndexFunc(params, func(p param) bool { return p.name == string(key) })
		switch {
		case len(faults) >= maxFaults: // enough has been said
		case string(key) == clientParam:
		case i < 0:
			faults = append(faults, fmt.Sprintf("%q is not one of its arguments", safetext.Clip(string(key), 60)))
		case seen[i]:
			faults = append(faults, params[i].name+" is given twice")
		case rawjson.Kind(value) == 'n':
			seen[i] = true
		default:
			seen[i], given[i] = true, true
			if want := decodeValue(value, params[i].into); want != "" {
				faults = append(faults, params[i].name+" must be "+want)
			}
		}
	}
	for i, p := range params {
		if p.required && !given[i] {
			faults = append(faults, p.name+" is required")
		}
	}
	if faults == nil {
		return nil
	}
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
	}
	return fault.New(fault.ArgsInvalid, "%s. %s takes: %s.",
		strings.Join(faults, "; "), tool, strings.Join(names, ", "))
}

// decodeValue stores a value, or returns what it should have been.
func decodeValue(value json.RawMessage, into any) (want string) {
	if raw, ok := into.(*json.RawMessage); ok {
		*raw = value
		return ""
	}
	text := string(value)
	switch rawjson.Kind(value) {
	case '"':
		text = string(rawjson.Unquote(value))
	case '{', '[':
		return "a single value, not an object or a list"
	}
	switch into := into.(type) {
	case *string:
		*into = text
	case *bool:
		flag, err := strconv.ParseBool(text)
		if err != nil {
			return "true or false"
		}
		*into = flag
	case *int:
		n, want := wholeNumber(text)
		*into = int(min(n, math.MaxInt32))
		return want
	case *int64:
		*into, want = wholeNumber(text)
	}
	return want
}

func wholeNumber(text string) (n int64, want string) {
	n, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64)
	if err != nil || n < 0 {
		return 0, "a whole number, 0 or more"
	}
	return n, ""
}
