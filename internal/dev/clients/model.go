package clients

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"contextweaver/internal/base/rawjson"
)

// A Call is one step of a model's script.
type Call struct {
	// Tool is a tool's name, without the prefix that the client gives to those of a server.
	Tool string
	Args map[string]any
	// ArgsFrom, if not nil, makes the arguments from the result of the call before.
	ArgsFrom func(previous string) map[string]any
}

// A tool is one that the client offers its model.
type tool struct{ namespace, name string }

// A toolCall is what the model answers with.
type toolCall struct {
	tool
	id   string
	args json.RawMessage
}

// A model makes the calls of its script and records their results.
// Each request holds the whole conversation, so a repeated one gets the same answer.
type model struct {
	tb  testing.TB
	api api

	mu      sync.Mutex
	script  []Call
	results []string
}

func (m *model) start(script []Call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script, m.results = script, nil
}

func (m *model) recorded() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.results
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	proxied := r.URL.Host != ""
	if proxied || !strings.HasSuffix(r.URL.Path, m.api.path) {
		m.tb.Logf("turned away: %s %s", r.Method, r.RequestURI)
		w.WriteHeader(http.StatusForbidden)
		return
	}
	request, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has gone
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range m.api.answer(m.next(request)) {
		if kind, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", m.marshal(event))
	}
}

// next returns the call to make, or nil to end the turn.
func (m *model) next(request []byte) *toolCall {
	tools, results := m.api.read(request)
	if len(tools) == 0 {
		return nil // a side request, as for the conversation's title
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(results) > len(m.results) {
		m.results = results
	}
	step := len(results)
	if step >= len(m.script) {
		return nil
	}
	call := m.script[step]
	found := slices.IndexFunc(tools, func(t tool) bool { return t.name == call.Tool })
	if found < 0 {
		found = slices.IndexFunc(tools, func(t tool) bool { return strings.HasSuffix(t.name, "_"+call.Tool) })
	}
	if found < 0 {
		m.tb.Errorf("the client offers no %s among %v", call.Tool, tools)
		return nil
	}
	if call.ArgsFrom != nil && step > 0 {
		call.Args = call.ArgsFrom(results[step-1])
	}
	if call.Args == nil {
		call.Args = object{}
	}
	return &toolCall{tool: tools[found], id: fmt.Sprint("call_", step), args: m.marshal(call.Args)}
}

// marshal reports a failure without ending the test, which a handler's goroutine may not.
func (m *model) marshal(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		m.tb.Error(err)
	}
	return data
}

// items returns the elements of the array at a path.
func items(data []byte, path ...string) [][]byte {
	return slices.Collect(rawjson.Elements(rawjson.Get(data, path...)))
}

// textOf returns a member that is a string or a list of text blocks, or else its JSON.
func textOf(data []byte, key string) string {
	var blocks []string
	for _, block := range items(data, key) {
		blocks = append(blocks, rawjson.GetString(block, "text"))
	}
	return cmp.Or(rawjson.GetString(data, key), strings.Join(blocks, "\n"), string(rawjson.Get(data, key)))
}
