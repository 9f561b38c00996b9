package credential

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// The pieces from which gitleaks builds most of its patterns.
const (
	namePrefix = `[\w.-]{0,50}?`
	terminator = `(?:[\x60'"\s;]|\\[nr]|$)`
)

// A rule is one of gitleaks. The exported fields are those of its file.
type rule struct {
	ID         string   `toml:"id"`
	Regex      string   `toml:"regex"`
	Path       string   `toml:"path"`
	Entropy    float64  `toml:"entropy"`
	Keywords   []string `toml:"keywords"`
	Allowlists []struct {
		Regexes []string `toml:"regexes"`
	} `toml:"allowlists"`

	// isNamed is for a key that only its name gives away, as in "datadog_key = …".
	isNamed bool
	// startsWord and endsWord say that the key cannot be part of a longer word.
	startsWord, endsWord bool

	automaton func() *automaton
	// pattern is for the groups of a match.
	pattern  func() *regexp.Regexp
	examples func() *automaton
}

// loadRules returns the rules that apply to text from anywhere. None is compiled until it is needed.
func loadRules() []*rule {
	var file struct {
		Rules []*rule `toml:"rules"`
	}
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &file); err != nil {
		panic(err) // The file is part of the program.
	}
	rules := slices.DeleteFunc(file.Rules, (*rule).isLeftOut)
	for _, r := range rules {
		r.prepare()
	}
	return rules
}

func (r *rule) isLeftOut() bool {
	// The general rules do the work of these.
	isReplaced := slices.Contains([]string{"generic-api-key", "private-key", "curl-auth-header", "curl-auth-user", "sidekiq-sensitive-url"}, r.ID)
	isPublic := strings.HasSuffix(r.ID, "-client-id") || strings.Contains(r.ID, "-pub")
	return isReplaced || isPublic || r.Path != ""
}

// prepare cuts from the pattern what it demands around a key, which the scanner judges itself.
func (r *rule) prepare() {
	r.isNamed = strings.Contains(r.Regex, namePrefix)
	r.startsWord = strings.HasPrefix(strings.TrimPrefix(r.Regex, "(?i)"), `\b`)
	source := strings.ReplaceAll(r.Regex, terminator, "")
	if i := strings.LastIndex(source, "(?:"); i > 0 && isTerminator(source[i:]) {
		source = source[:i]
	}
	source = strings.TrimSuffix(source, `\b`)
	r.endsWord = source != r.Regex
	if strings.HasPrefix(source, `(?:^|`) {
		_, source, r.startsWord = strings.Cut(source, `])`)
	}
	source = `^(?:` + strings.ReplaceAll(source, namePrefix, "") + `)`

	r.automaton = sync.OnceValue(func() *automaton { return newAutomaton(source) })
	r.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
	r.examples = sync.OnceValue(func() *automaton {
		var examples []string
		for _, list := range r.Allowlists {
			examples = append(examples, list.Regexes...)
		}
		return newAutomaton(`(?:` + strings.Join(examples, `)|(?:`) + `)`)
	})
}

// isTerminator reports whether the last group of a pattern offers the end of the text as a choice.
func isTerminator(group string) bool {
	return strings.Contains(group, `$|`) || strings.HasSuffix(group, `|$)`) || strings.HasSuffix(group, `|\z)`)
}
