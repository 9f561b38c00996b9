package config

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"contextweaver/internal/base/identity"
)

// value is a node that is being decoded. Its methods note a mistake and return a zero value, so
// that one pass finds every mistake.
type value struct {
	*node
	*decoder
	path   string  // as in mcpServers.github.args[2]
	server *Server // the server that it configures, if any
	owner  string  // the id of the server that its variables belong to; empty if they are anyone's

	syntax  syntax
	unset   string // what an unset variable does; empty is unsetDisables
	project string // where relative paths start and servers run; empty: no project
}

// fail notes a mistake, worded to follow the value's path. Only a value's first one counts.
func (v value) fail(format string, args ...any) {
	subject := cmp.Or(v.path, "the config") + " "
	noted := func(m *Error) bool { return m.Line == v.line && strings.HasPrefix(m.Cause, subject) }
	if len(v.mistakes) < maxMistakes && !slices.ContainsFunc(v.mistakes, noted) {
		v.mistakes = append(v.mistakes, errorAt(v.line, "%s%s", subject, fmt.Sprintf(format, args...)))
	}
}

// reject notes that a value's content is wrong, unless that may follow from an unset variable.
func (v value) reject(format string, args ...any) {
	mayBeUnset := v.server != nil && v.server.Problem != nil && mayHoldReference(v.scalar)
	if !mayBeUnset {
		v.fail(format, args...)
	}
}

// ignore notes a client's key that we do not act on, unless it asks for nothing.
func (v value) ignore() {
	isEmpty := v.scalar == "" && len(v.children) == 0
	isFalse := v.kind == kindLiteral && v.scalar == "false"
	if !isEmpty && !isFalse && !listed(v.key, "enabled description source gallery version") {
		v.ignored = append(v.ignored, v.key)
	}
}

// private marks a value whose variables are the gateway's own, and so hidden from servers.
func (v value) private() value {
	v.owner = identity.BuiltinServer
	return v
}

func (v value) child(n *node, step string) value {
	v.node, v.path = n, strings.TrimPrefix(v.path+step, ".")
	return v
}

// at returns the value of a key, which is null if it is absent.
func (v value) at(key string) value { return v.child(v.member(key), "."+key) }

// members returns the values of a map, in order.
func (v value) members() []value {
	if v.kind != kindMap && v.kind != kindNull {
		v.fail("must be a map of keys and values")
		return nil
	}
	var members []value
	lines := map[string]int{}
	for _, n := range v.children {
		m := v.child(n, "."+shown(n.key))
		if line, seen := lines[n.key]; seen {
			m.fail("is already set on line %d; remove one of the two", line)
			continue
		}
		lines[n.key] = n.line
		members = append(members, m)
	}
	return members
}

// listOf reads each item of a list.
func listOf[T any](v value, read func(value) T) []T {
	if v.kind != kindList {
		v.fail("must be a list, as in [a, b]")
		return nil
	}
	items := make([]T, len(v.children))
	for i, n := range v.children {
		items[i] = read(v.child(n, fmt.Sprintf("[%d]", i)))
	}
	return items
}

// word returns text with its variables expanded, or a number or boolean as it was spelt.
func (v value) word() string {
	if v.kind != kindText && v.kind != kindLiteral {
		v.fail("must be text")
	}
	word := v.expand(v.scalar)
	if strings.ContainsRune(word, 0) {
		v.fail("must not contain a NUL character")
	}
	v.secrets.Search(word)
	return word
}

func (v value) text() string {
	if v.kind == kindLiteral {
		v.fail("must be text, not a number or boolean; put quotes round it")
	}
	return v.word()
}

func (v value) oneOf(choices ...string) string {
	word := v.expand(v.scalar)
	if v.kind != kindText || !slices.Contains(choices, word) {
		v.reject("must be one of %q", choices)
	}
	return word
}

func (v value) boolean() bool {
	word := strings.ToLower(v.expand(v.scalar))
	if word != "true" && word != "false" {
		v.reject("must be true or false")
	}
	return word == "true"
}

func (v value) integer(least, most int64) int64 {
	n, err := strconv.ParseInt(strings.ReplaceAll(v.expand(v.scalar), "_", ""), 10, 64)
	if err != nil || n < least || n > most {
		v.reject("must be a whole number from %d to %d", least, most)
		return 0
	}
	return n
}

func (v value) duration() time.Duration {
	d, ok := ParseDuration(v.expand(v.scalar))
	if !ok {
		v.reject("must be a duration above zero with its unit, such as 500ms, 60s, 12h or 7d")
	}
	return d
}

// ParseDuration reads a duration above zero, in Go's units or in whole days.
func ParseDuration(word string) (d time.Duration, ok bool) {
	if days, ok := strings.CutSuffix(word, "d"); ok {
		if n, err := strconv.ParseUint(days, 10, 32); err == nil {
			word = fmt.Sprintf("%dh", 24*n)
		}
	}
	d, err := time.ParseDuration(word)
	return d, err == nil && d > 0
}

// count reads a duration that is written as a bare number of units.
func (v value) count(unit time.Duration) time.Duration {
	d, ok := parseCount(v.expand(v.scalar), unit)
	if !ok {
		v.reject("must be a number; to give a unit, write call_timeout instead")
	}
	return d
}

func parseCount(word string, unit time.Duration) (d time.Duration, ok bool) {
	const longest = 365 * 24 * time.Hour // people write huge numbers for "never"
	n, err := strconv.ParseFloat(word, 64)
	if err != nil || math.IsNaN(n) {
		return 0, false
	}
	return time.Duration(min(max(n, 0)*float64(unit), float64(longest))), true
}

// file returns a path, made absolute.
func (v value) file() string {
	path := v.text()
	if path == "" {
		v.reject("must be a path, and is empty")
	}
	return v.resolve(path)
}

// resolve makes a path absolute: from the home folder after ~, or else from the project's
// or the config's folder.
func (v value) resolve(path string) string {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			v.unavailable(fmt.Sprintf("starts with ~, but %v; write the path in full", err))
		}
		return filepath.Join(home, path[1:])
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(cmp.Or(v.project, filepath.Dir(v.config.Path)), path)
}
