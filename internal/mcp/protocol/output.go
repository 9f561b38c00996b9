package protocol

import (
	"bytes"
	"slices"

	"contextweaver/internal/base/rawjson"
)

// clientMethods are the requests that only a client makes.
var clientMethods = []string{
	Initialize, Discover, SetLevel, Listen, ListTools, CallTool, ListPrompts, GetPrompt,
	ListResources, ListTemplates, ReadResource, Subscribe, Unsubscribe, Complete,
	GetTask, UpdateTask, CancelTask, TaskResult,
}

// An OutputLine is what one line of a server's standard output holds. Its zero value is a mere print.
type OutputLine struct {
	// Message is the message in the line. If Err is set, it has at most an id and a method.
	Message Message
	// Err says why the message cannot be read.
	Err error
	// Certain is set if the line is a message and nothing else. Otherwise Message may be a real one
	// that a print without a line end ran into, or one that a print quotes: the bytes are the same.
	Certain bool
}

// ParseOutput reads a line from a server that may print other things among its messages. It takes linear time.
func ParseOutput(line []byte) OutputLine {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	whole := parseFromServer(line)
	if whole.isReadable() {
		whole.Certain = true
		return whole
	}
	last := parseFromServer(lastObject(line))
	if last.isReadable() {
		return last
	}
	firstEnd, _ := rawjson.Skip(line, 0)
	first := parseFromServer(line[:firstEnd])
	switch {
	case first.isReadable():
		return first
	case last.Err != nil:
		return last
	}
	return whole
}

func (l OutputLine) isReadable() bool {
	m := l.Message
	return m.Result != nil || m.Error != nil || (m.Method != "" && l.Err == nil)
}

// parseFromServer returns the zero value for a log in JSON, and for a client's request that was printed back.
func parseFromServer(data []byte) OutputLine {
	if rawjson.Kind(data) != '{' {
		return OutputLine{}
	}
	m, marked, err := parse(data)
	if err != nil && !marked {
		marked = bytes.Contains(data, []byte(`"jsonrpc"`)) && !rawjson.Valid(data) // it may come after the flaw
	}
	if !marked || slices.Contains(clientMethods, m.Method) {
		return OutputLine{}
	}
	return OutputLine{Message: m, Err: err}
}

// lastObject returns the braces that end a line with all that they enclose, or nil.
// It reads backwards, so the quotes and braces of the text before them cannot mislead it.
func lastObject(line []byte) []byte {
	if !bytes.HasSuffix(line, []byte("}")) {
		return nil
	}
	depth, inString := 0, false
	for i, c := range slices.Backward(line) {
		switch {
		case c == '"':
			// Only a quote inside a string can be escaped, and the one that opens it is never behind a backslash.
			inString = !inString || bytes.HasSuffix(line[:i], []byte(`\`))
		case inString:
		case c == '}':
			depth++
		case c == '{':
			depth--
			if depth == 0 {
				return line[i:]
			}
		}
	}
	return nil
}
