package testbed

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/content"
)

// A Reply is a tool's result, with the checks that tests make of one.
type Reply struct {
	tb   testing.TB
	JSON json.RawMessage
}

// NewReply wraps a result.
func NewReply(tb testing.TB, raw json.RawMessage) Reply { return Reply{tb: tb, JSON: raw} }

// Text returns the text of all blocks.
func (r Reply) Text() string { return string(content.Split(r.JSON).Payload) }

// Blocks returns the content blocks.
func (r Reply) Blocks() [][]byte {
	return slices.Collect(rawjson.Elements(rawjson.Get(r.JSON, "content")))
}

// OK returns the text of a result that must be no error, and must hold each of parts.
func (r Reply) OK(parts ...string) string {
	r.tb.Helper()
	if content.IsError(r.JSON) {
		r.tb.Fatalf("the call failed: %.2000s", r.JSON)
	}
	return r.mustContain(parts)
}

// Refused returns the text of a result that must be an error with that code, and must hold each of parts.
func (r Reply) Refused(code string, parts ...string) string {
	r.tb.Helper()
	if !content.IsError(r.JSON) || !strings.HasPrefix(r.Text(), code+": ") {
		r.tb.Fatalf("want %s, got %.2000s", code, r.JSON)
	}
	return r.mustContain(parts)
}

func (r Reply) mustContain(parts []string) string {
	r.tb.Helper()
	text := r.Text()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.tb.Fatalf("the reply lacks %q: %.4000s", part, text)
		}
	}
	return text
}

// Handle returns the artifact's handle that the reply must hold.
func (r Reply) Handle() string {
	r.tb.Helper()
	return regexp.MustCompile(`artifact:\w+`).FindString(r.mustContain([]string{"artifact:"}))
}

// Cards returns the ids on the reply's cards.
func (r Reply) Cards() []string {
	r.tb.Helper()
	var ids []string
	for _, match := range regexp.MustCompile(`(?m)^([a-z0-9_-]+\.[^\s(]+)\(`).FindAllStringSubmatch(r.OK(), -1) {
		ids = append(ids, match[1])
	}
	return ids
}
