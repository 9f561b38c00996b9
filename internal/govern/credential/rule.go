package credential

import (
	"math/bits"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// The pieces from which gitleaks builds most of its patterns.
const (
	namePrefix = `[\w.-]{0,50}?`
	terminator = `(?:[\x60'"\s;]|\\[nr]|$)`
)

const (
	// headBytes is how many bytes are checked before a regexp runs.
	headBytes = 24
	// maxFirstBytes is the most that a pattern can start with if it starts with one of its keywords.
	maxFirstBytes = 12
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

	head     func() head
	pattern  func() *regexp.Regexp
	examples func() []*regexp.Regexp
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
	isReplaced := r.ID == "generic-api-key" || r.ID == "private-key" || strings.HasPrefix(r.ID, "curl-")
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
	source = `^(?:` + strings.ReplaceAll(source, namePrefix, "") + `)`

	r.head = sync.OnceValue(func() head { return headOf(source) })
	r.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
	r.examples = sync.OnceValue(func() (patterns []*regexp.Regexp) {
		for _, list := range r.Allowlists {
			for _, example := range list.Regexes {
				patterns = append(patterns, regexp.MustCompile(`^(?:`+example+`)$`))
			}
		}
		return patterns
	})
}

// isTerminator reports whether the last group of a pattern offers the end of the text as a choice.
func isTerminator(group string) bool {
	return strings.Contains(group, `$|`) || strings.HasSuffix(group, `|$)`) || strings.HasSuffix(group, `|\z)`)
}

// A head has the bytes that can stand at each of the first places of a match.
// It turns down nearly every keyword in ordinary text, at a fraction of a regexp's cost.
type head []byteSet

func headOf(source string) head {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		panic(err) // A test compiles every rule.
	}
	program, _ := syntax.Compile(tree.Simplify()) // never fails
	var h head
	states := []uint32{uint32(program.Start)}
	for len(h) < headBytes {
		var set byteSet
		var next []uint32
		for i := 0; i < len(states); i++ {
			switch inst := &program.Inst[states[i]]; inst.Op {
			case syntax.InstMatch:
				return h
			case syntax.InstAlt, syntax.InstAltMatch:
				states = appendNew(appendNew(states, inst.Out), inst.Arg)
			case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop, syntax.InstFail:
				states = appendNew(states, inst.Out)
			default:
				for b := range byte(utf8.RuneSelf) {
					if !set.has(b) && inst.MatchRune(rune(b)) {
						set.add(b)
					}
				}
				next = appendNew(next, inst.Out)
			}
		}
		h = append(h, set)
		states = next
	}
	return h
}

func appendNew(states []uint32, state uint32) []uint32 {
	if slices.Contains(states, state) {
		return states
	}
	return append(states, state)
}

// admits reports whether a match can start at text[i].
func (h head) admits(text []byte, i int) bool {
	for _, set := range h {
		c, size := charAt(text, i)
		if size == 0 || !set.has(c) {
			return false
		}
		i += size
	}
	return true
}

// startsWith reports whether matches start with a keyword, rather than have it further on.
func (h head) startsWith(word string) bool {
	if bits.OnesCount64(h[0].low)+bits.OnesCount64(h[0].high) > maxFirstBytes {
		return false
	}
	for i, b := range []byte(word[:min(len(word), len(h))]) {
		if !h[i].has(b) && !h[i].has(b&^0x20) {
			return false
		}
	}
	return true
}
