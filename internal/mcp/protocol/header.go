package protocol

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
)

// Headers of MCP over HTTP.
const (
	HeaderVersion     = "Mcp-Protocol-Version"
	HeaderSession     = "Mcp-Session-Id"
	HeaderLastEvent   = "Last-Event-Id"
	HeaderMethod      = "Mcp-Method"
	HeaderName        = "Mcp-Name"
	HeaderParamPrefix = "Mcp-Param-"
)

const (
	base64Prefix, base64Suffix = "=?base64?", "?="
	// maxMirrorDepth is how deep in a schema's properties x-mcp-header is looked for.
	maxMirrorDepth = 32
	maxSafeInteger = 1<<53 - 1
)

// A mirror is a header and the JSON value that it repeats; nil if the body has none.
type mirror struct {
	header string
	value  []byte
}

// MirrorHeaders returns the headers that repeat parts of a message in the era
// without sessions. InputSchema is that of the tool that m calls, or nil.
func MirrorHeaders(m Message, inputSchema json.RawMessage) http.Header {
	h := http.Header{}
	for _, mirror := range mirrors(m, inputSchema) {
		if text, ok := headerText(mirror.value); ok {
			h.Set(mirror.header, encodeHeader(text))
		}
	}
	return h
}

// CheckMirrorHeaders fails with a JSON-RPC error, to be sent with status 400,
// unless h says what [MirrorHeaders] would. A notification may go without them.
func CheckMirrorHeaders(h http.Header, m Message, inputSchema json.RawMessage) error {
	if !m.IsRequest() && h.Get(HeaderMethod) == "" {
		return nil
	}
	for _, mirror := range mirrors(m, inputSchema) {
		if problem := mirror.mismatch(h.Values(mirror.header)); problem != "" {
			return Errorf(mcp.CodeHeaderMismatch, "header mismatch: the %s header %s", mirror.header, problem)
		}
	}
	return nil
}

// mismatch says what is wrong with the values that came in a mirror's header, or "".
func (m mirror) mismatch(values []string) string {
	want, wanted := headerText(m.value)
	switch {
	case len(values) > 1:
		return "is repeated"
	case len(values) == 0 && wanted:
		return "is missing"
	case len(values) == 0:
		return ""
	case !wanted:
		return "has no counterpart in the body"
	}
	got, ok := values[0], true
	if m.header != HeaderMethod {
		got, ok = decodeHeader(got)
	}
	if !ok {
		return "is not properly encoded"
	}
	if got != want && rawjson.Kind(m.value) != '"' {
		got, _ = integerText(got) // 42.0 is 42
	}
	if got != want {
		return "does not match the body"
	}
	return ""
}

func mirrors(m Message, inputSchema json.RawMessage) []mirror {
	if m.IsResponse() {
		return nil
	}
	found := []mirror{{HeaderMethod, rawjson.Quote(m.Method)}}
	switch m.Method {
	case ReadResource:
		return append(found, mirror{HeaderName, rawjson.Get(m.Params, "uri")})
	case GetPrompt:
		return append(found, mirror{HeaderName, rawjson.Get(m.Params, "name")})
	case GetTask, UpdateTask, CancelTask:
		return append(found, mirror{HeaderName, rawjson.Get(m.Params, "taskId")})
	case CallTool:
		found = append(found, mirror{HeaderName, rawjson.Get(m.Params, "name")})
		return appendParams(found, inputSchema, m.Params, []string{"arguments"})
	}
	return found
}

// appendParams adds the annotated properties of the schema of the value at path in params.
func appendParams(found []mirror, schema, params []byte, path []string) []mirror {
	if len(path) > maxMirrorDepth {
		return found
	}
	for key, property := range rawjson.Members(rawjson.Get(schema, "properties")) {
		path := append(path, string(key))
		if name := rawjson.GetString(property, "x-mcp-header"); isToken(name) {
			found = append(found, mirror{HeaderParamPrefix + name, rawjson.Get(params, path...)})
		}
		found = appendParams(found, property, params, path)
	}
	return found
}

// headerText spells a string, a boolean or a safe integer. Nothing else is mirrored.
func headerText(value []byte) (string, bool) {
	switch rawjson.Kind(value) {
	case '"':
		return string(rawjson.Unquote(value)), true
	case 't', 'f':
		return string(value), true
	}
	return integerText(string(value))
}

func integerText(number string) (string, bool) {
	n, err := strconv.ParseFloat(number, 64)
	if err != nil || n != math.Trunc(n) || math.Abs(n) > maxSafeInteger {
		return "", false
	}
	return strconv.FormatInt(int64(n), 10), true
}

func encodeHeader(text string) string {
	_, looksEncoded := cutBase64(text)
	if looksEncoded || strings.ContainsFunc(text, unprintable) || strings.TrimSpace(text) != text {
		return base64Prefix + base64.StdEncoding.EncodeToString([]byte(text)) + base64Suffix
	}
	return text
}

func decodeHeader(value string) (string, bool) {
	if encoded, ok := cutBase64(value); ok {
		text, err := base64.StdEncoding.DecodeString(encoded)
		return string(text), err == nil
	}
	return value, !strings.ContainsFunc(value, func(r rune) bool { return r != '\t' && unprintable(r) })
}

func cutBase64(value string) (string, bool) {
	encoded, opens := strings.CutPrefix(value, base64Prefix)
	return strings.TrimSuffix(encoded, base64Suffix), opens && strings.HasSuffix(value, base64Suffix)
}

func unprintable(r rune) bool { return r < ' ' || r > '~' }

// isToken reports whether name can be part of a header's name.
func isToken(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return unprintable(r) || strings.ContainsRune(` "(),/:;<=>?@[\]{}`, r)
	})
}
