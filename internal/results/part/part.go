// Package part finds a named unit of a result: a declaration of source code, a
// file of a diff or of a read of several files, a section, a test's report.
//
// units.go and report.go list the units, and [Find] picks one by its name.
package part

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/base/fuzzy"
)

const (
	maxNameBytes  = 500
	maxCandidates = 12
	maxLabelBytes = 120
)

// A Part is the place of a unit in a result.
type Part struct {
	Start, End  int // bytes
	First, Last int // lines, from 1
	// Doubt is a sentence that says why the range may not be the unit, whole and alone. It is mostly empty.
	Doubt string
}

// Find returns the part of data that has a name. If none has, or several, the error lists the candidates.
func Find(data []byte, name string) (Part, error) {
	if len(name) > maxNameBytes {
		return Part{}, fmt.Errorf("part has %d bytes; shorten it to %d", len(name), maxNameBytes)
	}
	units := unitsOf(data)
	if len(units) == 0 {
		return Part{}, errors.New("no functions, files, sections or test reports were found in this result; " +
			"use grep, search or lines")
	}
	switch found := bestMatches(units, name); len(found) {
	case 0:
		return Part{}, fmt.Errorf("no part is named %q. The nearest of %d, with their lines: %s",
			name, len(units), list(nearest(units, name)))
	case 1:
		return found[0].Part, nil
	default:
		return Part{}, fmt.Errorf("%d parts are named %q; give a fuller name, or use lines: %s",
			len(found), name, list(found))
	}
}

// A fit is how well a name fits a unit. Only the units with the best fit are candidates.
type fit int

const (
	noFit       fit = iota
	otherCase       // but for capitals
	asExtension     // the unit only adds to the type of that name
	asEnd           // the unit has a longer name, or stands in another
	asWhole
)

func bestMatches(units []*unit, name string) (found []*unit) {
	name = strings.TrimSpace(name)
	bare := strings.TrimPrefix(strings.TrimSuffix(strings.TrimLeft(name, "# "), "()"), "./")
	bare = strings.NewReplacer("(*", "", ").", ".").Replace(bare) // as Go writes (*T).Method
	best := otherCase
	for _, u := range units {
		f := u.fit(name)
		if bare != name {
			f = max(f, u.fit(bare))
		}
		if f > best {
			best, found = f, found[:0]
		}
		if f == best {
			found = append(found, u)
		}
	}
	return found
}

func (u *unit) fit(name string) fit {
	isEqual := func(a, b string) bool { return a == b }
	isOutermost := u.parent == nil || u.parent.kind == file
	switch {
	case !u.matches(name, strings.EqualFold):
		return noFit
	case !u.matches(name, isEqual):
		return otherCase
	case u.kind == extension:
		return asExtension
	case u.kind != section && isOutermost && (name == u.name || name == u.alias):
		return asWhole
	case u.kind == declaration && u.parent != nil && strings.HasSuffix(u.parent.name, name):
		return asExtension // It is a constructor, and the name means its class.
	}
	return asEnd
}

// matches reports whether a name is the unit's own, or the end of it, perhaps after that of a unit around it.
func (u *unit) matches(name string, isEqual func(a, b string) bool) bool {
	for _, own := range []string{u.name, u.alias} {
		for own != "" {
			if n := len(name) - len(own); n >= 0 && isEqual(name[n:], own) && u.isWithin(name[:n], isEqual) {
				return true
			}
			own = u.shorten(own)
		}
	}
	return false
}

// isWithin reports whether a qualifier such as "Cart." is empty, or names a unit around this one.
func (u *unit) isWithin(qualifier string, isEqual func(a, b string) bool) bool {
	name := strings.TrimRight(qualifier, ".:#>/ ")
	if name == qualifier {
		return qualifier == ""
	}
	for p := u.parent; p != nil; p = p.parent {
		if p.matches(name, isEqual) {
			return true
		}
	}
	return false
}

// shorten drops the first step of a path or of a qualified name. It returns "" if there is no other.
func (u *unit) shorten(name string) string {
	var separators []string
	switch u.kind {
	case file:
		separators = []string{"/", `\`}
	case declaration, extension:
		separators = []string{"."}
	case report:
		separators = []string{" › ", " > ", "::", "/", "."}
	}
	for _, separator := range separators {
		if _, rest, found := strings.Cut(name, separator); found {
			return rest
		}
	}
	return ""
}

// nearest returns the units whose names are most like one that none has.
func nearest(units []*unit, name string) []*unit {
	var asked, pairs fuzzy.Pairs
	asked.Read(name)
	for _, u := range units {
		pairs.Read(u.label())
		u.similarity = asked.Similarity(pairs)
		for own := u.name; own != ""; own = u.shorten(own) {
			pairs.Read(own)
			u.similarity = max(u.similarity, asked.Similarity(pairs))
		}
	}
	slices.SortStableFunc(units, func(a, b *unit) int { return cmp.Compare(b.similarity, a.similarity) })
	return units[:min(len(units), maxCandidates)]
}

func list(units []*unit) string {
	var entries []string
	for _, u := range units[:min(len(units), maxCandidates)] {
		label := u.label()
		if len(label) > maxLabelBytes {
			label = "…" + strings.ToValidUTF8(label[len(label)-maxLabelBytes:], "")
		}
		entries = append(entries, fmt.Sprintf("%q %d-%d", label, u.First, u.Last))
	}
	if len(units) > maxCandidates {
		entries = append(entries, fmt.Sprintf("and %d more", len(units)-maxCandidates))
	}
	return strings.Join(entries, ", ")
}

// label returns the full name of a unit, in a form that [Find] takes.
func (u *unit) label() string {
	name := u.name
	if u.kind == extension {
		name = u.alias
	}
	switch {
	case u.parent == nil:
		return name
	case u.parent.kind == extension:
		return strings.TrimSuffix(u.parent.label(), u.parent.alias) + u.parent.name + "." + name
	case u.parent.kind == file || u.kind == file:
		return u.parent.label() + ":" + name
	case u.kind == section:
		return u.parent.label() + " > " + name
	}
	return u.parent.label() + "." + name
}
