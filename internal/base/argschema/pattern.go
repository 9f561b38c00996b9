package argschema

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const matchTimeout = 250 * time.Millisecond

// compilePattern prefers Go's engine, which needs no timeout. Look-around,
// back-references and \s, which is wider in ECMAScript, go to a backtracking one.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	linear, linearErr := regexp.Compile(pattern)
	if linearErr == nil && !strings.Contains(strings.ToLower(pattern), `\s`) {
		return linear, nil
	}
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return linear, linearErr
	}
	re.MatchTimeout = matchTimeout
	return backtracking{re}, nil
}

type backtracking struct{ *regexp2.Regexp }

// MatchString panics on a timeout. That is the only way out of the validator,
// which would otherwise wait again for each further value.
func (b backtracking) MatchString(text string) bool {
	matched, err := b.Regexp.MatchString(text)
	if err != nil {
		panic(patternTimeout(b.String()))
	}
	return matched
}

// A patternTimeout is the pattern that took too long.
type patternTimeout string

func (p patternTimeout) Error() string {
	return fmt.Sprintf("a value did not match the pattern %s within %v; correct or shorten it", clip(string(p), maxFaultBytes), matchTimeout)
}
