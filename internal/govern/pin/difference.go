package pin

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"contextweaver/internal/base/safetext"
)

// maxIndent keeps a deeply nested schema from growing with the square of its depth.
const maxIndent = 16

// A Difference shows one definition. Its texts have all that cannot be seen spelt out, and nothing is cut.
type Difference struct {
	// Title says which tool it is and why it is shown.
	Title string `json:"title"`
	// Diff has the hunks of a unified diff of the definition's JSON.
	Diff string `json:"diff"`
}

func differences(untrusted, suspect []definition, trusted map[string]definition) []Difference {
	var all []Difference
	for _, d := range untrusted {
		old, known := trusted[d.name]
		reason := "new"
		if known {
			reason = "changed"
		}
		all = append(all, difference(old, d, reason))
	}
	for _, d := range suspect {
		all = append(all, difference(definition{}, d, "as first seen"))
	}
	return all
}

func difference(old, now definition, reason string) Difference {
	title := "Tool " + safetext.SpellOut(now.name)
	if now.name == aboutServer {
		title = "The server's instructions"
	}
	title += ": " + reason
	if now.hasHiddenCharacters() {
		title += ", with invisible or direction-changing characters"
	}
	unified := string(diff.Diff("", old.lines(), "", now.lines()))
	return Difference{Title: title, Diff: unified[max(0, strings.Index(unified, "@@")):]}
}

// lines returns a definition with one value to a line.
func (d definition) lines() []byte {
	var flat bytes.Buffer
	value := canonical(d.json)
	if json.Indent(&flat, value, "", "") != nil {
		flat.Write(value)
	}
	var out []byte
	depth := 0
	for line := range strings.Lines(flat.String()) {
		line = strings.TrimSuffix(line, "\n")
		if strings.HasPrefix(line, "}") || strings.HasPrefix(line, "]") {
			depth--
		}
		out = append(out, strings.Repeat("  ", min(depth, maxIndent))+safetext.SpellOut(line)+"\n"...)
		if strings.HasSuffix(line, "{") || strings.HasSuffix(line, "[") {
			depth++
		}
	}
	return out
}
