package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/base/rawjson"
)

// A Message is a request (Method and ID), a notification (Method alone) or a
// response (ID, and Result or Error).
type Message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *jsonrpc.Error
}

// IsRequest reports whether m expects a response.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsResponse reports whether m answers a request.
func (m Message) IsResponse() bool { return m.Method == "" }

// Parse reads one message, whose payloads are slices of data. On failure the
// message still has its ID, if one can be made out.
func Parse(data []byte) (Message, error) {
	m, _, err := parse(data)
	return m, err
}

// parse is [Parse], and also reports whether it met the member jsonrpc.
func parse(data []byte) (m Message, marked bool, err error) {
	valid := rawjson.EachMember(data, func(key, value []byte) bool {
		marked = marked || string(key) == "jsonrpc"
		m.set(string(key), value)
		return true
	})
	switch {
	case !valid && !rawjson.Valid(data):
		return salvageID(data, data), marked, Errorf(jsonrpc.CodeParseError, "the message is not valid JSON")
	case m.Method == "" && m.Result == nil && m.Error == nil:
		return Message{ID: m.ID}, marked,
			Errorf(jsonrpc.CodeInvalidRequest, "the message is not a JSON-RPC request or response")
	}
	return m, marked, nil
}

func (m *Message) set(key string, value []byte) {
	if value[0] == 'n' && key != "result" {
		return // null stands for absent
	}
	switch key {
	case "id":
		m.ID = value
	case "method":
		m.Method = string(rawjson.Unquote(value))
	case "params":
		m.Params = value
	case "result":
		m.Result = value
	case "error":
		m.Error = ParseError(value)
	}
}

// ParseError reads an error member leniently, because servers send it in many shapes.
func ParseError(value []byte) *jsonrpc.Error {
	code, err := strconv.ParseInt(string(rawjson.Get(value, "code")), 10, 64)
	if err != nil {
		code = jsonrpc.CodeInternalError
	}
	message := rawjson.GetString(value, "message")
	if message == "" {
		message = string(value)
	}
	return &jsonrpc.Error{Code: code, Message: message, Data: rawjson.Get(value, "data")}
}

// ErrorJSON writes an error member.
func ErrorJSON(err *jsonrpc.Error) json.RawMessage {
	return rawjson.Object{}.Raw("code", strconv.AppendInt(nil, err.Code, 10)).
		String("message", err.Message).Raw("data", err.Data).Bytes()
}

// salvageID finds the id and method of a message that cannot be read whole, so
// that its sender or receiver can be told. SDKs write the id first or last.
func salvageID(head, tail []byte) Message {
	var m Message
	for key, value := range rawjson.Members(head) {
		if name := string(key); name == "id" || name == "method" {
			m.set(name, value)
		}
	}
	at := bytes.LastIndex(tail, []byte(`"id"`))
	if m.ID != nil || at < 0 {
		return m
	}
	// Only a top-level id and what follows it make up a valid object.
	lastMembers := append([]byte{'{'}, tail[at:]...)
	if rawjson.Valid(lastMembers) {
		m.set("id", rawjson.Get(lastMembers, "id"))
	}
	return m
}

// Append appends m as JSON on one line, with no line end, in valid Unicode.
func (m Message) Append(dst []byte) []byte {
	start := len(dst)
	dst = slices.Grow(dst, len(m.Params)+len(m.Result)+128)
	dst = append(dst, `{"jsonrpc":"2.0"`...)
	if m.ID != nil {
		dst = append(append(dst, `,"id":`...), m.ID...)
	} else if m.IsResponse() {
		dst = append(dst, `,"id":null`...)
	}
	switch {
	case m.Method != "":
		dst = rawjson.AppendString(append(dst, `,"method":`...), m.Method)
		if m.Params != nil {
			dst = append(append(dst, `,"params":`...), m.Params...)
		}
	case m.Error != nil:
		dst = append(append(dst, `,"error":`...), ErrorJSON(m.Error)...)
	default:
		dst = append(append(dst, `,"result":`...), m.Result...)
	}
	replaceLineEnds(dst[start:])
	dst = append(dst[:start], rawjson.ToValidUnicode(dst[start:])...) // moves nothing if it was valid
	return append(dst, '}')
}

// replaceLineEnds turns line ends into spaces. In JSON they can only be white space,
// but on stdio and in an event stream they would end the message.
func replaceLineEnds(data []byte) {
	for _, lineEnd := range []byte("\n\r") {
		rest := data
		for {
			at := bytes.IndexByte(rest, lineEnd)
			if at < 0 {
				break
			}
			rest[at] = ' '
			rest = rest[at+1:]
		}
	}
}

// Reply is the response to the request with that id. An error keeps its code
// and data if it wraps a JSON-RPC error.
func Reply(id, result json.RawMessage, err error) Message {
	if err == nil {
		return Message{ID: id, Result: result}
	}
	rpcErr, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok {
		rpcErr = Errorf(jsonrpc.CodeInternalError, "%v", err)
	}
	return Message{ID: id, Error: rpcErr}
}

// Outcome returns a response's result or its error.
func (m Message) Outcome() (json.RawMessage, error) {
	if m.Error != nil {
		return nil, m.Error
	}
	return m.Result, nil
}

// Errorf returns a JSON-RPC error.
func Errorf(code int64, format string, args ...any) *jsonrpc.Error {
	return &jsonrpc.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Cancellation tells a peer to give up the request with that id.
func Cancellation(id json.RawMessage, reason string) Message {
	return Message{Method: Cancelled, Params: rawjson.Object{}.Raw("requestId", id).String("reason", reason).Bytes()}
}
