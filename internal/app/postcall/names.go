package postcall

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"contextweaver/internal/results/part"
)

// maxNamingBytes is how much of an intent is searched for names.
const maxNamingBytes = 2000

// The patterns are compiled on first use, which keeps them out of the gateway's start.
var (
	// namePattern matches an identifier, a qualified name or a path.
	namePattern = lazyPattern(`\w+(?:[./-]\w+)*`)
	// codeSpelling matches in a name what no word of a sentence has.
	codeSpelling = lazyPattern(`_|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[a-z]{2}\d|\w\w[./][A-Za-z]`)
)

func lazyPattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// namesPartOf reports whether an intent names something in source code or a diff.
// Plain words such as "error" occur in any code, so one counts only if the code
// declares it, or if the intent marks it as code: `limit` or limit().
func namesPartOf(intent string, code []byte) bool {
	if intent == "" {
		return false
	}
	intent = intent[:min(len(intent), maxNamingBytes)]
	source := string(code)
	declared := part.Declared(code)
	return slices.ContainsFunc(namePattern().FindAllString(intent, -1), func(name string) bool {
		isMarked := strings.Contains(intent, "`"+name+"`") || strings.Contains(intent, name+"(")
		isCode := isMarked || codeSpelling().MatchString(name)
		return declared[name] || (isCode && holdsName(source, name))
	})
}

// holdsName reports whether source has name, and not just as a part of a longer one.
func holdsName(source, name string) bool {
	return strings.Contains(source, name) && regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`\b`).MatchString(source)
}
