package argschema

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// The bounds of an error's text.
const (
	maxFaults     = 20
	maxFaultBytes = 200
	maxNameBytes  = 80
)

// A fault is one thing wrong with the arguments: "path: problem".
type fault string

func newFault(path []string, problem string) fault {
	place := "args"
	if len(path) > 0 {
		quoted := quote(strings.Join(path, "."))
		place = quoted[1 : len(quoted)-1]
	}
	return fault(place + ": " + clip(problem, maxFaultBytes))
}

// report lists faults on one line, in an order that does not depend on the validator's maps.
func report(faults []fault) error {
	slices.Sort(faults)
	faults = slices.Compact(faults)
	var parts []string
	for _, f := range faults[:min(len(faults), maxFaults)] {
		parts = append(parts, string(f))
	}
	if more := len(faults) - maxFaults; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(parts, "; "))
}

// explain flattens the validator's tree into faults that a caller can mend.
func explain(failure *jsonschema.ValidationError) (faults []fault) {
	path := slices.Clip(failure.InstanceLocation)
	each := func(keys []string, problem string) []fault {
		for _, key := range keys {
			faults = append(faults, newFault(append(path, key), problem))
		}
		return faults
	}
	switch complaint := failure.ErrorKind.(type) {
	case *kind.Required:
		return each(complaint.Missing, "required, but missing")
	case *kind.AdditionalProperties:
		return each(complaint.Properties, "unknown key")
	case *kind.AnyOf, *kind.OneOf:
		if len(failure.Causes) > 0 {
			return explainAlternatives(failure)
		}
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range failure.Causes {
			faults = append(faults, explain(cause)...)
		}
		return faults
	}
	return []fault{newFault(path, problem(failure.ErrorKind))}
}

// explainAlternatives tells of the alternative that came nearest, or of what is
// allowed if none has even the value's type or constant.
func explainAlternatives(failure *jsonschema.ValidationError) (nearest []fault) {
	var allowed []string
	best := 0
	for _, branch := range failure.Causes {
		if want := wantedInstead(branch, len(failure.InstanceLocation)); want != nil {
			allowed = append(allowed, want...)
			continue
		}
		faults := explain(branch)
		distance := len(faults)
		if missesTag(branch) {
			distance += maxFaults
		}
		if nearest == nil || distance < best {
			nearest, best = faults, distance
		}
	}
	if nearest == nil {
		return []fault{newFault(failure.InstanceLocation, "want "+strings.Join(slices.Compact(allowed), " or "))}
	}
	return nearest
}

// wantedInstead returns the types or constant that an alternative wants of the value at depth.
func wantedInstead(branch *jsonschema.ValidationError, depth int) []string {
	if len(branch.InstanceLocation) != depth {
		return nil
	}
	switch complaint := branch.ErrorKind.(type) {
	case *kind.Reference:
		if len(branch.Causes) == 1 {
			return wantedInstead(branch.Causes[0], depth)
		}
	case *kind.Type:
		return complaint.Want
	case *kind.Const:
		return []string{literal(complaint.Want)}
	}
	return nil
}

// missesTag reports whether an alternative failed on a constant, which is how unions tell their cases apart.
func missesTag(branch *jsonschema.ValidationError) bool {
	switch complaint := branch.ErrorKind.(type) {
	case *kind.Const:
		return true
	case *kind.Enum:
		return len(complaint.Want) == 1
	case *kind.Group, *kind.Reference, *kind.AllOf:
		return slices.ContainsFunc(branch.Causes, missesTag)
	}
	return false
}

// problem words a complaint. The library's own words are replaced where they
// echo the value, which may be long or secret, or round a number.
func problem(complaint jsonschema.ErrorKind) string {
	switch complaint := complaint.(type) {
	case *kind.Pattern:
		return "must match the pattern " + complaint.Want
	case *kind.Enum:
		return "must be one of " + literal(complaint.Want)
	case *kind.Const:
		return "must be " + literal(complaint.Want)
	case *kind.Minimum:
		return "must be at least " + decimal(complaint.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(complaint.Want)
	case *kind.ExclusiveMinimum:
		return "must be above " + decimal(complaint.Want)
	case *kind.ExclusiveMaximum:
		return "must be below " + decimal(complaint.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(complaint.Want)
	case *kind.FalseSchema, *kind.Not:
		return "not allowed here"
	}
	return complaint.LocalizedString(message.NewPrinter(language.English))
}

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}

// literal returns a value of a schema as JSON.
func literal(value any) string {
	text, _ := json.Marshal(value) // it was decoded from JSON
	return string(text)
}

func quote(name string) string {
	return strconv.Quote(clip(name, maxNameBytes))
}

func clip(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}
