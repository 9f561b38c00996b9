package inbound

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
)

func TestStructuredContentIsAnObjectForALegacyAgent(t *testing.T) {
	for result, want := range map[string]string{
		`{"structuredContent":[9007199254740993]}`: `{"structuredContent":{"result":[9007199254740993]}}`,
		`{"structuredContent":null}`:               `{}`,
		`{ "structuredContent": {"a":1} }`:         `{ "structuredContent": {"a":1} }`,
		`{ "text":"structuredContent" }`:           `{ "text":"structuredContent" }`,
	} {
		if got := string(legacyResult([]byte(result))); got != want {
			t.Errorf("%s became %s", result, got)
		}
	}
}

func TestAURLQuestionHasAnIDForALegacyAgent(t *testing.T) {
	wantContains(t, string(legacyQuestion(protocol.Elicit, []byte(`{"mode":"url"}`))), "elicitationId")
	wantContains(t, string(legacyQuestion(protocol.Elicit, []byte(`{"mode":"url","elicitationId":"e"}`))), `Id":"e"}`)
}

func TestAModernAgentIsAskedToVisitWhatAServerRequires(t *testing.T) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{"url":{}}}}`
	for action, want := range map[string]string{"accept": "signed in", "decline": `"code":-32603`} {
		f := newFixture()
		calls := 0
		f.opts.Handle = func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
			calls++
			if calls > 1 {
				return content.Text("signed in"), nil
			}
			const data = `{"elicitations":[{"mode":"url","url":"https://example.com/in","elicitationId":"e"}]}`
			return nil, &jsonrpc.Error{Code: mcp.CodeURLElicitationRequired, Message: "sign in", Data: []byte(data)}
		}
		a := f.newAgent(t)
		a.send(request(1, protocol.CallTool, "{"+meta+"}"))
		question := a.expect(protocol.InputRequired, "example.com/in")
		if strings.Contains(string(question), "elicitationId") {
			t.Errorf("the question is %s", question)
		}
		wantContains(t, string(f.Standing().Capabilities()), "url")
		a.send(request(2, protocol.CallTool, fmt.Sprintf(`{%s,"requestState":%s,"inputResponses":{%q:{"action":%q}}}`,
			meta, rawjson.Get(question, "result", "requestState"), questionKey, action)))
		a.expect(want)
	}
}
