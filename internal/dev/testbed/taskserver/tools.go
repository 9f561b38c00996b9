package main

import (
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
)

const question = `{"method":"elicitation/create","params":{"mode":"form","message":"Who goes there?",` +
	`"requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}}`

func toolList() json.RawMessage {
	var tools [][]byte
	for _, name := range []string{
		"greet", "slow_compute", "failing_job", "protocol_error_job", "confirm_delete", "multi_input", "test_tool_with_task",
	} {
		tools = append(tools, rawjson.Object{}.String("name", name).Raw("inputSchema", []byte(`{"type":"object"}`)).Bytes())
	}
	return rawjson.Object{}.Raw("tools", rawjson.Array(tools...)).Bytes()
}

// call runs a tool. All but greet and slow_compute, which returns its label, require a task.
func (s *server) call(agent *protocol.Caller, name string, args json.RawMessage) (json.RawMessage, error) {
	takesTasks := protocol.HasTasks(agent.Capabilities())
	computed := content.Text("computed " + rawjson.GetString(args, "label"))
	switch {
	case name == "greet":
		return content.Text("Hello, " + rawjson.GetString(args, "name") + "!"), nil
	case name == "slow_compute" && !takesTasks:
		return computed, nil
	case !takesTasks:
		return nil, needsTasks()
	}
	switch name {
	case "slow_compute":
		takes, _ := time.ParseDuration(string(rawjson.Get(args, "seconds")) + "s")
		return s.start(&job{takes: takes, result: computed}), nil
	case "failing_job":
		return s.start(&job{result: content.Error("the job failed")}), nil
	case "protocol_error_job":
		return s.start(&job{failure: protocol.Errorf(jsonrpc.CodeInternalError, "the job broke")}), nil
	case "confirm_delete":
		return s.start(&job{questions: questions("confirm"), result: content.Text("deleted")}), nil
	case "multi_input":
		return s.start(&job{questions: questions("first", "second"), result: content.Text("both answered")}), nil
	case "test_tool_with_task":
		user := rawjson.GetString(agent.Continuation.Responses, "user_name", "content", "name")
		if user == "" {
			return rawjson.Object{}.String("resultType", protocol.InputRequired).Raw("inputRequests", questions("user_name")).Bytes(), nil
		}
		return s.start(&job{result: content.Text("Hello, " + user + "!")}), nil
	}
	return nil, protocol.Errorf(jsonrpc.CodeInvalidParams, "no such tool")
}

func questions(keys ...string) []byte {
	var all rawjson.Object
	for _, key := range keys {
		all = all.Raw(key, []byte(question))
	}
	return all.Bytes()
}
