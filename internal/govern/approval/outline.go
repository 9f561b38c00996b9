package approval

import (
	"fmt"
	"regexp"
	"strings"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
)

// maxOutlineDepth is how far arguments are indented. What lies deeper stays JSON.
const maxOutlineDepth = 6

var plainName = regexp.MustCompile(`^[A-Za-z_$][\w$.-]*$`)

// A Field is an argument, or a part of one, for a person to read. None of its texts has a line break
// or an invisible character, tabs in Lines aside. Whoever shows Lines must set them apart from the fields.
type Field struct {
	// Name is a key, in quotes unless it is a plain word, or a position such as [0].
	Name string
	// One of these is set.
	Value  string   // as JSON
	Lines  []string // of a text that has several
	Fields []Field  // of an object or an array
}

// Outline returns the call's arguments in their order, repeated keys included.
func (a Approval) Outline() []Field {
	args := []byte(a.Args)
	if rawjson.Kind(args) != '{' || !rawjson.Valid(args) { // They were cut in the middle.
		return []Field{{Name: "(as JSON)", Value: safetext.SpellOut(a.Args)}}
	}
	return fieldsOf(args, 1)
}

// Caveat says what Outline does not show of the arguments, or is "".
func (a Approval) Caveat() string {
	var caveats []string
	if a.Cut {
		caveats = append(caveats, "The arguments are too long to show whole. The tool would also get the parts marked as not shown.")
	}
	if strings.Contains(a.Args, "***") {
		caveats = append(caveats, "*** may stand for a secret, which the tool would get in full.")
	}
	return strings.Join(caveats, " ")
}

func fieldsOf(value []byte, depth int) (fields []Field) {
	for key, member := range rawjson.Members(value) {
		name := string(key)
		if !plainName.MatchString(name) {
			name = safetext.SpellOut(string(rawjson.Quote(name)))
		}
		fields = append(fields, newField(name, member, depth))
	}
	for element := range rawjson.Elements(value) {
		fields = append(fields, newField(fmt.Sprintf("[%d]", len(fields)), element, depth))
	}
	return fields
}

func newField(name string, value []byte, depth int) Field {
	f := Field{Name: name}
	if depth < maxOutlineDepth {
		f.Fields = fieldsOf(value, depth+1)
	}
	text := string(rawjson.Unquote(value))
	switch {
	case strings.Contains(text, "\n"):
		for line := range strings.SplitSeq(text, "\n") {
			f.Lines = append(f.Lines, spellLine(line))
		}
	case len(f.Fields) == 0:
		f.Value = safetext.SpellOut(string(value))
	}
	return f
}

// spellLine gives what cannot be seen as ⟨U+200B⟩. An escape with a backslash would pass for the file's own text.
func spellLine(line string) string {
	var out strings.Builder
	for _, r := range line {
		visible := r == '\t' || safetext.SpellOut(string(r)) == string(r)
		if visible && r != '⟨' {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "⟨%U⟩", r)
		}
	}
	return out.String()
}
