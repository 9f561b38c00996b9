package pin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/base/safetext"
)

// A summary names this many tools of a kind, and gives each name this much room.
const (
	maxNames     = 5
	maxNameBytes = 64
)

// Findings say which parts of an offer a person should read.
type Findings struct {
	// Changed and Added are names of tools. Nobody has trusted those in Added, so they may say anything.
	Changed []string `json:"changed,omitempty"`
	Added   []string `json:"added,omitempty"`
	// Instructions is set if the server's description or instructions have changed.
	Instructions bool `json:"instructions,omitempty"`
	// Hidden counts the definitions with invisible or direction-changing characters.
	Hidden int `json:"hidden,omitempty"`
}

func findingsOf(untrusted, suspect []definition, trusted map[string]definition) Findings {
	found := Findings{Hidden: len(suspect)}
	for _, d := range untrusted {
		_, known := trusted[d.name]
		switch {
		case d.name == aboutServer:
			found.Instructions = true
		case known:
			found.Changed = append(found.Changed, d.name)
		default:
			found.Added = append(found.Added, d.name)
		}
		if d.hasHiddenCharacters() {
			found.Hidden++
		}
	}
	return found
}

// HasChanges reports whether anything differs from the pin. Hidden characters at first sight do not.
func (f Findings) HasChanges() bool { return len(f.Changed)+len(f.Added) > 0 || f.Instructions }

// Summary returns the findings on one short line. If they are held, it only counts the new tools.
func (f Findings) Summary(held bool) string {
	var parts []string
	if len(f.Changed) > 0 {
		parts = append(parts, count(len(f.Changed), "changed tool")+names(f.Changed))
	}
	if len(f.Added) > 0 {
		part := count(len(f.Added), "new tool")
		if !held {
			part += names(f.Added)
		}
		parts = append(parts, part)
	}
	if f.Instructions {
		parts = append(parts, "changed instructions")
	}
	if f.Hidden > 0 {
		parts = append(parts, "invisible or direction-changing characters in "+count(f.Hidden, "definition"))
	}
	return strings.Join(parts, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func names(all []string) string {
	var shown []string
	for _, name := range all[:min(len(all), maxNames)] {
		shown = append(shown, safetext.Clip(safetext.SpellOut(name), maxNameBytes))
	}
	if len(all) > maxNames {
		shown = append(shown, "…")
	}
	return " (" + strings.Join(shown, ", ") + ")"
}

func sorted(definitions []definition) []definition {
	return slices.SortedFunc(slices.Values(definitions), func(a, b definition) int { return cmp.Compare(a.name, b.name) })
}
