package protocol

import (
	"net/http"
	"testing"
)

const mirroredSchema = `{"properties":{"bad":{"x-mcp-header":"a b"},"in":{"properties":{"v":{"x-mcp-header":"V"}}}}}`

func mirroredCall(value string) Message {
	return Message{ID: []byte("1"), Method: CallTool, Params: []byte(`{"name":"t","arguments":{"bad":1,"in":{"v":` + value + `}}}`)}
}

func TestMirroredValuesAreEncodedAndAccepted(t *testing.T) {
	const none = "(none)"
	for value, want := range map[string]string{
		`"us west"`: "us west", `""`: "", `true`: "true", `false`: "false", `-42`: "-42", `4.2e1`: "42",
		`" a"`: "=?base64?IGE=?=", `"é"`: "=?base64?w6k=?=", `"a\r\nb"`: "=?base64?YQ0KYg==?=",
		`"=?base64?x?="`: "=?base64?PT9iYXNlNjQ/eD89?=",
		`null`:           none, `1.5`: none, `9007199254740993`: none, `[1]`: none,
	} {
		m := mirroredCall(value)
		h := MirrorHeaders(m, []byte(mirroredSchema))
		if got := append(h.Values("Mcp-Param-V"), none)[0]; got != want || h.Get(HeaderName) != "t" || len(h) > 3 {
			t.Errorf("%s: %v, want %q", value, h, want)
		}
		if err := CheckMirrorHeaders(h, m, []byte(mirroredSchema)); err != nil {
			t.Errorf("%s: %v", value, err)
		}
	}
}

func TestHeadersThatDisagreeWithTheBodyAreRefused(t *testing.T) {
	for _, c := range []struct {
		value, header string
		sent          []string
		ok            bool
	}{
		{`42`, "Mcp-Param-V", []string{"42.0"}, true},
		{`42`, HeaderName, []string{"=?base64?dA==?="}, true},
		{`"42"`, "Mcp-Param-V", []string{"42.0"}, false},
		{`42`, "Mcp-Param-V", []string{"42", "42"}, false},
		{`""`, "Mcp-Param-V", nil, false},
		{`null`, "Mcp-Param-V", []string{""}, false},
		{`"é"`, "Mcp-Param-V", []string{"é"}, false},
		{`""`, "Mcp-Param-V", []string{"=?base64?!?="}, false},
		{`1`, HeaderName, []string{"other"}, false},
		{`1`, HeaderMethod, nil, false},
	} {
		m := mirroredCall(c.value)
		h := MirrorHeaders(m, []byte(mirroredSchema))
		h[c.header] = c.sent
		if err := CheckMirrorHeaders(h, m, []byte(mirroredSchema)); (err == nil) != c.ok {
			t.Errorf("%+v: %v", c, err)
		}
	}
	if err := CheckMirrorHeaders(http.Header{}, Message{Method: Cancelled}, nil); err != nil {
		t.Errorf("a bare notification: %v", err)
	}
}
