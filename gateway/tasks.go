package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"contextweaver/catalog"
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/masking"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/task"
)

// A server may answer a call with a task. An agent that takes tasks of that
// era is handed it, and follows it through taskrelay.go. For any other the
// gateway waits, so that the tool is one like any other.

const (
	maxTaskIDBytes = 4096
	// maxStatusBytes bounds the status message of a task, which passes no firewall.
	maxStatusBytes = 1000
)

// legacyTaskSupport returns "required" or "optional" for a tool that a legacy server runs as a task.
func legacyTaskSupport(tool *catalog.Tool, server *fleet.Server) string {
	if server == nil || server.Modern() {
		return ""
	}
	support := rawjson.GetString(tool.Raw, "execution", "taskSupport")
	if support != "required" && support != "optional" {
		return ""
	}
	return support
}

func (r *request) takesLegacyTask(tool *catalog.Tool) bool {
	return legacyTaskSupport(tool, r.fleet.Server(tool.Server)) != ""
}

// runTool sends tools/call, and returns the result. If the agent is to be handed a task, it sets call.task instead.
func (call *invocation) runTool(ctx context.Context, conn *fleet.Connection) (json.RawMessage, error) {
	params := rawjson.Object{}.String("name", call.tool.Name).Raw("arguments", call.sentArgs)
	agent := protocol.CallerFrom(ctx)
	support := legacyTaskSupport(call.tool, call.server)
	asks := support == "required" || (support == "optional" && call.taskOptions != nil)
	handsOver := asks && call.taskOptions != nil
	if asks {
		params = params.Raw("task", rawjson.Extend(call.taskOptions).Bytes())
	} else if !call.InBatch && agent.Modern() && protocol.HasTasks(agent.Capabilities()) {
		ctx, handsOver = task.Accepting(ctx), true
	}

	request := params.Bytes()
	answer, err := call.server.CallTool(ctx, conn, call.tool.Name, request)
	// A modern client that calls the tool by name can act on this refusal itself. The tool has not run.
	clientDecides := call.direct && agent.Modern()
	if task.IsRequired(err) && !clientDecides {
		answer, err = call.server.CallTool(task.Accepting(ctx), conn, call.tool.Name, request)
	}
	if err != nil {
		return nil, err
	}

	started := task.In(answer, conn, asks)
	switch {
	case started == nil:
		return answer, nil
	case handsOver && len(started.ID) <= maxTaskIDBytes:
		call.task = started
		return nil, nil
	}
	result, err := started.Wait(task.Relating(ctx, ""))
	if err != nil && !started.Ended() {
		started.Abandon(ctx)
	}
	return result, err
}

// handOver gives the agent a call's task. The call's event is all that the gateway
// keeps of it, and stays open until the outcome is fetched, from whichever replica.
func (r *request) handOver(ctx context.Context, call *invocation) (postcall.Reply, error) {
	event := &call.Event
	event.Status = audit.Started
	event.Task = audit.Task{
		ID:        call.task.ID,
		CreatedAt: call.task.CreatedAt(),
		MaxTokens: call.MaxTokens,
		Audience:  string(call.Audience),
	}
	if err := r.services.Events.Commit(ctx, event); err != nil {
		call.task.Abandon(ctx)
		return postcall.Reply{}, fault.New(fault.StoreUnavailable,
			"the tool began a task, which could not be put on record and was cancelled: %w. %s", err, mayHaveRun)
	}
	state := r.taskState(call.task.State, taskID(event))
	if call.taskOptions != nil {
		return postcall.Reply{JSON: rawjson.Object{}.Raw("task", state.Bytes()).Bytes()}, nil
	}
	return postcall.Reply{JSON: state.Bytes()}, nil
}

// taskID is the agent's name for an event's task. It is as hard to guess as the server's, and unique among servers.
func taskID(event *audit.Event) string {
	hash := sha256.Sum256([]byte(event.Task.ID))
	return event.ID + "-" + hex.EncodeToString(hash[:16])
}

// taskState returns what a server says of a task under the agent's id for it, without the outcome.
func (r *request) taskState(state json.RawMessage, id string) rawjson.Object {
	shown := rawjson.Object{}.String("taskId", id)
	for key, value := range rawjson.Members(state) {
		switch string(key) {
		case "taskId", "result", "error":
		case "statusMessage":
			shown = shown.String("statusMessage", r.pipeline.Excerpt(string(rawjson.Unquote(value)), maxStatusBytes))
		case "_meta":
			shown = shown.Raw("_meta", protocol.EndToEnd(value).Bytes())
		case "inputRequests":
			shown = shown.Raw("inputRequests", r.masker.JSON(masking.Scope{}, value))
		default:
			shown = shown.Raw(string(key), value)
		}
	}
	return shown
}
