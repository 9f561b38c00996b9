package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// maxMistakes bounds the mistakes that one [Error] reports.
const maxMistakes = 20

// Error is a mistake in a config. It never quotes a value, since any value may be a secret.
type Error struct {
	File  string
	Line  int // from 1; 0 when the file as a whole is at fault
	Cause string
	More  []*Error // the further mistakes in the file, by line
}

// Error returns one "file:line: cause" line for each mistake.
func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place = fmt.Sprintf("%s:%d", e.File, e.Line)
	}
	lines := []string{place + ": " + e.Cause}
	for _, more := range e.More {
		lines = append(lines, more.Error())
	}
	return strings.Join(lines, "\n")
}

func errorAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, args...)}
}

// report joins one or more mistakes in a file into one error.
func report(file string, mistakes ...*Error) error {
	slices.SortStableFunc(mistakes, func(a, b *Error) int { return cmp.Compare(a.Line, b.Line) })
	for _, m := range mistakes {
		m.File = file
	}
	mistakes[0].More = mistakes[1:]
	return mistakes[0]
}

// shown returns as much of a key as is safe to print. A missing space, as in {url:postgres://…},
// makes the value part of the key.
func shown(key string) string {
	for i, r := range key {
		if i > 64 || r == ':' || r == '=' || !unicode.IsPrint(r) {
			return key[:i] + "…"
		}
	}
	return key
}
