package records

import (
	"strconv"
	"strings"

	"contextweaver/internal/base/rawjson"
)

const maxShapes = 1 << 14

// A shape stands for all the values that one jq path reaches. It remembers how
// they were read, so that a path is claimed only if it yields just the rows of its set.
type shape struct {
	parent *shape
	step   string // from the parent: ".name", `["odd key"]`, eachStep or decodeStep
	below  map[string]*shape
	depth  int
	loops  int // how many steps iterate

	set  string // the steps from the root, or plain words if there is no path
	path string // the same steps, made to pass over values of other types

	wasInlined bool // a value here was read as fields, not as rows
	hasRows    bool
	isMap      bool // objects here are collections
	holdsRows  bool // at some depth
}

const (
	eachStep   = "[]"
	decodeStep = " | fromjson | "
)

// follow adds a step to a jq filter.
func follow(filter, step string) string {
	startsTerm := filter == "" || strings.HasSuffix(filter, "| ")
	if startsTerm && step[0] != '.' {
		return filter + "." + step
	}
	return filter + step
}

// keyStep returns the step to an object's member.
func keyStep(key []byte) string {
	word, rest := cutWhile(key, inIdentifier)
	if len(word) > 0 && len(rest) == 0 && !isDigit(word[0]) {
		return "." + string(key)
	}
	return "[" + string(rawjson.AppendString(nil, key)) + "]"
}

var pathMarks = strings.NewReplacer(`["`, ".", `"]`, "", decodeStep, "")

// plainName names a set that jq cannot reach, so that nobody takes the name for a filter.
// Its brackets stay, since they show whose rows stand within whose.
func plainName(set string) string {
	if !strings.HasPrefix(set, ".") {
		return set
	}
	name := strings.Trim(pathMarks.Replace(set), ".")
	if name == "" || name[0] == '[' {
		return "list" + name
	}
	return name
}

// dropPath is for a record of data that jq cannot see.
func dropPath(r *Record) {
	if r.Path != "" || r.InnerLine > 0 {
		r.Set, r.Path = plainName(r.Set), ""
	}
}

// hasPath is true of the root too, whose path is empty.
func (s *shape) hasPath() bool { return s.path != "" || s.set == "" }

// owesRows reports whether a path has promised that every value here is read as rows.
func (s *shape) owesRows() bool { return s.hasRows && !s.wasInlined && s.hasPath() }

// member returns the shape under a key, or s itself if key is nil.
func (w *jsonWalker) member(s *shape, key []byte) *shape {
	if key == nil {
		return s
	}
	if known := s.below["."+string(key)]; known != nil {
		return known
	}
	return w.addShape(s, "."+string(key), keyStep(key))
}

// step returns the shape that a step other than a key leads to.
func (w *jsonWalker) step(s *shape, step string) *shape {
	if known := s.below[step]; known != nil {
		return known
	}
	return w.addShape(s, step, step)
}

func (w *jsonWalker) addShape(parent *shape, name, step string) *shape {
	s := &shape{parent: parent, step: step, depth: parent.depth + 1, loops: parent.loops, set: "other places"}
	if step == eachStep {
		s.loops++
	}
	if w.shapes == maxShapes || len(step) > maxNameBytes {
		return s
	}
	w.shapes++
	if parent.below == nil {
		parent.below = map[string]*shape{}
	}
	parent.below[name] = s
	s.set = follow(parent.set, step)
	switch {
	case !parent.hasPath() || (step == eachStep && parent.wasInlined):
		s.set = plainName("." + s.set)
	case parent.loops == 0:
		s.path = follow(parent.path, step)
	case step == decodeStep:
		s.path = parent.path + " | fromjson? | "
	default:
		s.path = follow(parent.path, step) + "?"
	}
	return s
}

// rowsOf returns the shape of a collection's rows.
func (w *jsonWalker) rowsOf(s *shape) *shape {
	s.hasRows = true
	for above := s.parent; above != nil && !above.holdsRows; above = above.parent {
		above.holdsRows = true
	}
	return w.step(s, eachStep)
}

// locate returns the path of the one value of a shape that is being read.
func (w *jsonWalker) locate(s *shape) string {
	switch {
	case s.parent == nil:
		return ""
	case s.step != eachStep:
		return follow(w.locate(s.parent), s.step)
	}
	at := w.trail[s.loops-1]
	if at.key != nil {
		return follow(w.locate(s.parent), keyStep(at.key))
	}
	return follow(w.locate(s.parent), "["+strconv.Itoa(at.row-1)+"]")
}
