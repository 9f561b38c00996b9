package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

func FuzzAParsedMessageSurvivesBeingSentOn(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":9007199254740993,"result":{"a":1.10}}`, "{\"id\":\"x\",\"method\":\"m\",\"params\":{\r\n}}",
		`{"id":null,"error":"boom"}`, `{"id":1,"result":null}`, `{"error":{"code":-1,"message":"m","data":[1]},"id":2}`, `{"id":`, `[]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Parse(data)
		if err != nil {
			return
		}
		line := m.Append(nil)
		again, err := Parse(line)
		if err != nil || !json.Valid(line) || bytes.ContainsAny(line, "\r\n") || !bytes.Equal(again.Append(nil), line) {
			t.Fatalf("%q became %q: %v", data, line, err)
		}
	})
}

func TestAnUnreadableMessageKeepsItsID(t *testing.T) {
	for line, want := range map[string]string{
		`{"jsonrpc":"2.0","id":7,"result":{"x":NaN}}`:        "7",
		`{"result":{"id":1,"x":NaN},"jsonrpc":"2.0","id":8}`: "8",
		`{"result":{"x":NaN,"id":1}}`:                        "",
	} {
		if m, err := Parse([]byte(line)); err == nil || string(m.ID) != want {
			t.Errorf("%s: id %q, error %v", line, m.ID, err)
		}
	}
}

func TestLinesOverTheLimitAreSkippedWhateverTheirLength(t *testing.T) {
	const limit = 100 << 10
	for _, size := range []int{limit, 128<<10 - 30, 128<<10 - 15, 128 << 10, 1 << 20} {
		long := `{"result":"` + strings.Repeat("x", size) + `","id":"last"}`
		fits := strings.Repeat("y", limit-2)
		lines := NewLineReader(strings.NewReader(long+"\n"+fits+"\r\nend"), limit)
		_, err := lines.Next()
		if tooLarge, ok := errors.AsType[*TooLargeError](err); !ok || string(tooLarge.Message.ID) != `"last"` {
			t.Errorf("a line of %d bytes: %#v", size, err)
		}
		for _, want := range []string{fits, "end"} {
			if line, err := lines.Next(); string(line) != want || err != nil {
				t.Errorf("after %d bytes: %.20q, %v", size, line, err)
			}
		}
		if _, err := lines.Next(); !errors.Is(err, io.EOF) {
			t.Errorf("at the end: %v", err)
		}
	}
}
