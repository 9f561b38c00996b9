package prompt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"contextweaver/internal/base/tokens"
)

// maxTokenBytes is more than the mean length of a token in any real text. It bounds how much of a
// text is counted against a budget.
const maxTokenBytes = 16

// block is an entry as it stands in the prompt. It starts with a symbol and ends with a newline,
// so no token spans two blocks.
type block struct {
	text      string
	cost      int // tokens
	shortened bool
}

func (k Kind) title() string {
	return [...]string{"USER", "TOOL CALL", "TOOL RESULT", "FACTS", "POLICIES", "DECISIONS", "MEMORY"}[k]
}

func (k Kind) header(handle string) string {
	return "[" + strings.TrimSpace(k.title()+" "+safeHandle(handle)) + "]\n"
}

// safeHandle keeps the characters that a handle can have, so that it cannot end its header.
func safeHandle(handle string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(":_-./", r) {
			return r
		}
		return -1
	}, handle)
}

// cite decides which listed entries name their artifact. With one result in view, a fact need not.
func cite(ranked []*entry) {
	results := map[*entry]bool{}
	for _, e := range ranked {
		for ; e != nil; e = e.parent {
			if e.Kind == ToolResult {
				results[e] = true
			}
		}
	}
	for _, e := range ranked {
		e.cites = e.Handle
		if e.cites == "" && e.parent != nil && len(results) > 1 {
			e.cites = e.parent.Handle
		}
	}
}

// format returns e's block, with at most size bytes of its text.
func (e *entry) format(size int) block {
	var b block
	text := e.Text
	if size < len(text) {
		for size > 0 && !utf8.RuneStart(text[size]) {
			size--
		}
		text, b.shortened = text[:size]+"…", true
	}
	text = escapeHeaders(strings.ToValidUTF8(text, "\uFFFD"))
	switch {
	case e.Kind == ToolResult:
		b.text = e.Kind.header(e.Handle) + text + "\n"
	case !e.Kind.listed():
		b.text = e.Kind.header("") + text + "\n"
	default:
		if e.cites != "" {
			text += " (" + safeHandle(e.cites) + ")"
		}
		b.text = "- " + strings.ReplaceAll(text, "\n", "\n  ") + "\n"
	}
	b.cost = tokens.Count(b.text)
	return b
}

// whole returns e's block with all its text, if that has at most limit tokens.
func (e *entry) whole(limit int) (block, bool) {
	if len(e.Text)/maxTokenBytes > limit {
		return block{}, false
	}
	b := e.format(len(e.Text))
	return b, b.cost <= limit
}

// within returns e's largest block of at most limit tokens, or none.
func (e *entry) within(limit int) block {
	for allowance := limit - e.format(0).cost; allowance > 0; {
		b := e.format(len(tokens.Prefix(e.Text, allowance)))
		if b.cost <= limit {
			return b
		}
		allowance -= b.cost - limit
	}
	return block{}
}

// headerLike matches what a reader could take for a header, whatever blank or invisible characters
// are mixed in: in capitals anywhere, and in any case unless it is an index, as in names[user].
var headerLike = sync.OnceValue(func() *regexp.Regexp {
	const gap = `[\s\pZ\p{Cf}]*`
	var titles []string
	for k := User; k <= Memory; k++ {
		title := strings.Join(strings.Split(strings.ReplaceAll(k.title(), " ", ""), ""), gap)
		if k != ToolResult {
			title += gap + `(?:[\]］]|$)`
		}
		titles = append(titles, title)
	}
	title := gap + "(?:" + strings.Join(titles, "|") + ")"
	return regexp.MustCompile(`[\[［]` + title + `|\B[\[［](?i:` + title + `)`)
})

// escapeHeaders keeps text from forging a header.
func escapeHeaders(text string) string {
	if !strings.ContainsAny(text, "[［") {
		return text
	}
	return headerLike().ReplaceAllStringFunc(text, strings.NewReplacer("[", `[\`, "［", `［\`).Replace)
}

// render writes out the entries that were kept: the lists, then the conversation.
func render(entries []*entry) string {
	kept := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !e.kept() })
	place := func(e *entry) (section Kind, position int) {
		if e.Kind.listed() {
			return e.Kind, e.index
		}
		return Memory + 1, e.root().index
	}
	slices.SortStableFunc(kept, func(a, b *entry) int {
		sectionA, positionA := place(a)
		sectionB, positionB := place(b)
		return cmp.Or(cmp.Compare(sectionA, sectionB), positionA-positionB)
	})
	var out strings.Builder
	for i, e := range kept {
		if e.Kind.listed() && (i == 0 || kept[i-1].Kind != e.Kind) {
			out.WriteString(e.Kind.header(""))
		}
		out.WriteString(e.text)
	}
	return out.String()
}
