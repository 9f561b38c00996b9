package memory

import (
	"bytes"
	"iter"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/store"
)

const (
	maxArguments   = 16  // that are looked at for names
	maxValues      = 8   // of one argument
	maxNameBytes   = 500 // a longer value is content
	maxArgDepth    = 3
	maxIdentifiers = 2 // of a fact; later ones are likely those of other records
)

// A subject is the hash of something that facts are about: a call, a file, an
// order. Arguments may be secret, so they are never stored themselves.
type subject string

func subjectOf(parts ...string) subject { return subject(hash(store.Key(parts...))[:16]) }

// A basis is what an observed fact rests on.
type basis struct {
	Call subject `json:"call"`
	// Names has the values of each argument that said what to read.
	Names [][]subject `json:"names,omitempty"`
	// Record has the first identifiers in the fact itself.
	Record []subject `json:"record,omitempty"`
	// Start and End are the range of the artifact that the fact states.
	Start int       `json:"start"`
	End   int       `json:"end"`
	Seen  time.Time `json:"seen_at"`
}

// isNamedBy reports whether the values of a write name the fact's record, or all that its call named.
func (b *basis) isNamedBy(values []subject) bool {
	isWritten := func(s subject) bool { return slices.Contains(values, s) }
	isMissed := func(argument []subject) bool { return !slices.ContainsFunc(argument, isWritten) }
	return slices.ContainsFunc(b.Record, isWritten) || (len(b.Names) > 0 && !slices.ContainsFunc(b.Names, isMissed))
}

// subjectTerms indexes a fact under its call, its record and one argument. A write must name them all anyway.
func subjectTerms(m Memory) (terms []string) {
	if m.Basis == nil || m.Status != Active {
		return nil
	}
	subjects := append([]subject{m.Basis.Call}, m.Basis.Record...)
	if len(m.Basis.Names) > 0 {
		subjects = append(subjects, m.Basis.Names[0]...)
	}
	for _, s := range subjects {
		terms = append(terms, subjectTerm(m.Workspace, s))
	}
	return terms
}

func subjectTerm(workspace string, s subject) string { return store.Key(workspace) + string(s) }

// callSubject is the same for the same tool and arguments, in any order.
func (o *Observation) callSubject() subject {
	var args []string
	for name, value := range o.arguments() {
		args = append(args, store.Key(string(name), string(rawjson.Compact(value))))
	}
	slices.Sort(args)
	return subjectOf(o.Source.ToolID, o.Source.Owner, strings.Join(args, ""))
}

func (o *Observation) arguments() iter.Seq2[[]byte, []byte] {
	return rawjson.Members(bytes.TrimSpace(o.Args))
}

// names returns, for each argument that says what a call is about, its values. An
// absolute path says it all, and any other argument beside it is taken for an option.
func (o *Observation) names() [][]subject {
	paths, others := o.namedArguments()
	if len(paths) > 0 {
		return paths
	}
	return others
}

// written returns all that a call's arguments name.
func (o *Observation) written() []subject {
	paths, others := o.namedArguments()
	return slices.Concat(slices.Concat(paths, others)...)
}

func (o *Observation) namedArguments() (paths, others [][]subject) {
	for name, value := range o.arguments() {
		var subjects []subject
		values := appendNames(nil, name, value, maxArgDepth)
		for _, text := range values {
			subjects = append(subjects, nameSubject(o.Source, text))
		}
		if slices.ContainsFunc(values, filepath.IsAbs) {
			paths = append(paths, subjects)
		} else if len(values) > 0 {
			others = append(others, subjects)
		}
		if len(paths)+len(others) == maxArguments {
			break
		}
	}
	return paths, others
}

// appendNames appends the short strings in a JSON value, and the numbers that are identifiers.
func appendNames(names []string, key, value []byte, depth int) []string {
	if len(names) == maxValues || depth == 0 {
		return names
	}
	switch kind := rawjson.Kind(value); {
	case kind == '[':
		for element := range rawjson.Elements(value) {
			names = appendNames(names, key, element, depth-1)
		}
	case kind == '{':
		for key, member := range rawjson.Members(value) {
			names = appendNames(names, key, member, depth-1)
		}
	case len(value) > maxNameBytes:
	case kind == '"' && len(value) > len(`""`):
		names = append(names, string(rawjson.Unquote(value)))
	case isNumber(value) && idKey().Match(key):
		names = append(names, string(value))
	}
	return names
}

func isNumber(value []byte) bool { return len(value) > 0 && '0' <= value[0] && value[0] <= '9' }

// nameSubject is the same for a file through any server, and for any other name only within one.
func nameSubject(source identity.Source, name string) subject {
	if filepath.IsAbs(name) {
		return subjectOf(filepath.Clean(name))
	}
	server, _, _ := strings.Cut(source.ToolID, ".")
	return subjectOf(server, name)
}

const idKeyPattern = `(?:\b(?i:id|number)|_(?i:id|number)|[a-z](?:Id|ID|Number))s?`

var (
	idKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(idKeyPattern + `"?$`) })
	// identifier matches the value of a field such as order_id, or a value like INV-7041.
	identifier = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(idKeyPattern + `="?([\w-]+)|="?([A-Za-z]+[-_]?\d{3,})\b`)
	})
)

func recordSubjects(source identity.Source, fact string) (subjects []subject) {
	for _, found := range identifier().FindAllStringSubmatch(fact, maxIdentifiers) {
		subjects = append(subjects, nameSubject(source, found[1]+found[2]))
	}
	return subjects
}
