package rawjson

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// descend reads the value ahead down to its leaves, but for the members called "skip".
func descend(c *Cursor, name string, leaf func(string)) {
	switch c.Kind() {
	case '{':
		for key := range c.Members() {
			if string(key) != "skip" {
				descend(c, string(key), leaf)
			}
		}
	case '[':
		for n := range c.Elements() {
			descend(c, fmt.Sprint(n), leaf)
		}
	default:
		if value := c.Value(); value != nil {
			leaf(name + "=" + string(value))
		}
	}
}

func TestACursorDescendsAndStopsAtMalformedJSON(t *testing.T) {
	for _, c := range []struct {
		data   string
		leaves []string
		whole  bool
	}{
		{` { "a" : [ 1.10 , { } , [ ] , {"\u0062":"]"} ] , "skip" : {"c":[2]} , "d" : null } `, []string{"0=1.10", `b="]"`, "d=null"}, true},
		{`{"a":[1,],"b":2}`, []string{"0=1"}, false},
		{`{"a":[1},"b":2}`, []string{"0=1"}, false},
		{`{"a":{"b" 1},"c":2}`, nil, false},
		{`{"skip":[tru],"b":2}`, nil, false},
		{`[[1],{"a":"cut`, []string{"0=1"}, false},
	} {
		var leaves []string
		cursor := NewCursor([]byte(c.data))
		span := cursor.Span(func() { descend(cursor, "", func(leaf string) { leaves = append(leaves, leaf) }) })
		wantSpan := ""
		if c.whole {
			wantSpan = strings.TrimSpace(c.data)
		}
		if !slices.Equal(leaves, c.leaves) || string(span) != wantSpan || (span != nil) != c.whole {
			t.Errorf("%s: read %q, and spanned %q", c.data, leaves, span)
		}
	}
}

func FuzzADescentEndsOnlyOnValidJSON(f *testing.F) {
	f.Add([]byte(`{"a":[1,{"skip":[{}]},"x"],"b":{}}`))
	for _, depth := range []int{MaxDepth, MaxDepth + 1} {
		f.Add([]byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c := NewCursor(data)
		span := c.Span(func() { descend(c, "", func(string) {}) })
		if whole := span != nil && SkipSpace(data, c.Offset()) == len(data); whole != json.Valid(data) {
			t.Fatalf("%q spans %q", data, span)
		}
	})
}

func TestOffsetsAreThoseOfTheInput(t *testing.T) {
	c := NewCursor([]byte(` {"a": [ 1, "bc" ]}`))
	var offsets []int
	for range c.Members() {
		for range c.Elements() {
			offsets = append(offsets, c.Offset())
			c.Value()
			offsets = append(offsets, c.Offset())
		}
	}
	if want := []int{9, 10, 12, 16}; !slices.Equal(offsets, want) {
		t.Errorf("got %v, want %v", offsets, want)
	}
}
