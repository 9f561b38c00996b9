package gateway

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/app/fleet"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/label"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/task"
	"contextweaver/internal/store"
)

// A relayedTask is a task that an agent was handed, for the length of one request about it.
type relayedTask struct {
	*task.Task
	id     string // the agent's
	event  audit.Event
	server *fleet.Server
}

// handleTask answers a request about a task.
func (r *request) handleTask(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	r.inFlight.Start()
	defer r.inFlight.Done()
	agent := protocol.CallerFrom(ctx)
	if err := checkTaskMethod(agent, method); err != nil {
		return nil, err
	}
	if r.inFlight.Count() > maxInFlight {
		return nil, errors.New("too many calls are in flight; retry when one has finished")
	}
	t, err := r.findTask(ctx, rawjson.GetString(params, "taskId"))
	if err != nil {
		return nil, err
	}
	ctx, _ = r.watchLabels(ctx)
	label.Note(ctx, t.event.ToolID, t.event.Seen)
	if err := r.releaseData(ctx); err != nil {
		return nil, errors.New(r.secrets.Hide(err.Error()))
	}
	conn, release, err := t.server.Connect(r.connectionKey())
	if err != nil {
		return nil, err
	}
	defer release()
	t.Task = &task.Task{Server: conn, ID: t.event.Task.ID}
	if err := t.Poll(ctx); err != nil {
		return nil, r.taskError(t, err)
	}
	// A server that has restarted may have given the id to another caller's task.
	if t.CreatedAt() != t.event.Task.CreatedAt {
		return nil, unknownTask(t.id)
	}

	switch method {
	case protocol.GetTask:
		return r.getTask(ctx, t, agent.Modern()), nil
	case protocol.TaskResult:
		return r.taskResult(ctx, t)
	case protocol.UpdateTask:
		_, err := t.Send(ctx, method, rawjson.Object{}.Raw("inputResponses", rawjson.Get(params, "inputResponses")))
		return protocol.Empty, r.taskError(t, err)
	}
	return r.cancelTask(ctx, t, agent.Modern())
}

// checkTaskMethod refuses a method of the other era, and a modern agent that has not declared the extension.
func checkTaskMethod(agent *protocol.Caller, method string) error {
	foreign := protocol.UpdateTask
	if agent.Modern() {
		foreign = protocol.TaskResult
	}
	if method == foreign {
		return protocol.Errorf(jsonrpc.CodeMethodNotFound, "method %q is not in this version of MCP", method)
	}
	if agent.Modern() && !protocol.HasTasks(agent.Capabilities()) {
		refusal := protocol.Errorf(mcp.CodeMissingRequiredClientCapabilities,
			"%s needs the extension %s", method, protocol.TasksExtension)
		refusal.Data = rawjson.Object{}.Raw("requiredCapabilities", protocol.WithTasks(nil, true)).Bytes()
		return refusal
	}
	return nil
}

// findTask returns one of the caller's own tasks, if its tool is still granted. Any other is unknown.
func (r *request) findTask(ctx context.Context, id string) (*relayedTask, error) {
	eventID, _, _ := strings.Cut(id, "-")
	event, err := r.services.Events.Get(ctx, r.who, eventID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, errors.New(r.secrets.Hide("the task could not be looked up; try again shortly: " + err.Error()))
	}
	serverID, _, _ := strings.Cut(event.ToolID, ".")
	server := r.fleet.Server(serverID)
	isTask := event.Task.ID != "" && subtle.ConstantTimeCompare([]byte(id), []byte(taskID(&event))) == 1
	isCallers := event.Principal == r.who.Name && r.who.MayCall(event.ToolID)
	if !isTask || !isCallers || server == nil || !server.CanStart() {
		return nil, unknownTask(id)
	}
	return &relayedTask{id: id, event: event, server: server}, nil
}

func unknownTask(id string) error {
	return protocol.Errorf(jsonrpc.CodeInvalidParams, "there is no task %q", safetext.Clip(id, 100))
}

// getTask returns a task's state. In the modern era, that of an ended task includes its outcome.
func (r *request) getTask(ctx context.Context, t *relayedTask, modern bool) json.RawMessage {
	state := r.taskState(t.State, t.id)
	if !t.Ended() {
		return state.Bytes()
	}
	if !modern {
		r.noteLegacyEnd(ctx, t)
		return state.Bytes()
	}
	result, err := t.Outcome()
	reply := r.finishTask(ctx, t, result, err)
	remote := r.remoteError(reply)
	switch {
	case t.Status() == task.Completed:
		state = state.Raw("result", rawjson.Set(reply.JSON, "resultType", rawjson.Get(t.State, "result", "resultType")))
	case remote != nil:
		state = state.Raw("error", protocol.ErrorJSON(remote))
	}
	return state.Bytes()
}

// noteLegacyEnd records a task that has failed or was cancelled, since clients seldom fetch the result of one.
func (r *request) noteLegacyEnd(ctx context.Context, t *relayedTask) {
	if t.event.Status == audit.Started && t.Status() != task.Completed {
		_, err := t.Outcome()
		r.finishTask(ctx, t, nil, err)
	}
}

// taskResult waits for the result of a legacy task.
func (r *request) taskResult(ctx context.Context, t *relayedTask) (json.RawMessage, error) {
	result, err := t.Wait(task.Relating(ctx, t.id))
	_, isServers := errors.AsType[*jsonrpc.Error](err)
	isOutcome := err == nil || errors.Is(err, task.ErrCancelled) || (isServers && t.Ended())
	if !isOutcome {
		return nil, r.taskError(t, err) // the agent may ask again
	}
	reply := r.finishTask(ctx, t, result, err)
	if remote := r.remoteError(reply); remote != nil {
		return nil, remote
	}
	return task.Relate(reply.JSON, t.id), nil
}

func (r *request) cancelTask(ctx context.Context, t *relayedTask, modern bool) (json.RawMessage, error) {
	state, err := t.Send(ctx, protocol.CancelTask, nil)
	if err != nil {
		return nil, r.taskError(t, err)
	}
	// The agent need never ask again. A modern server only acknowledges, and may yet complete the task.
	t.State = state
	if modern {
		state = protocol.Empty
		_ = t.Poll(ctx) // if that fails, the event stays open
	} else {
		state = r.taskState(state, t.id).Bytes()
	}
	if t.event.Status == audit.Started && t.Status() == task.Cancelled {
		r.finishTask(ctx, t, nil, task.ErrCancelled)
	}
	return state, nil
}

// finishTask takes a task's outcome through the second half of its call. The first
// time, that completes the call's event. Each further fetch is recorded as a lookup.
func (r *request) finishTask(ctx context.Context, t *relayedTask, result json.RawMessage, failure error) postcall.Reply {
	event := t.event
	call := &postcall.Call{
		Who:       r.who,
		ToolID:    event.ToolID,
		Args:      json.RawMessage(event.Args),
		Intent:    event.Intent,
		MaxTokens: event.Task.MaxTokens,
		Audience:  postcall.Audience(event.Task.Audience),
		Private:   event.Owner != "",
		KnownTool: true,
		Ran:       true,
		Event:     event,
	}
	reply := r.pipeline.Answer(func() (postcall.Reply, error) {
		switch {
		case errors.Is(failure, task.ErrCancelled):
			return postcall.Reply{}, fault.New(fault.Cancelled, "the task was cancelled. %s", mayHaveRun)
		case failure != nil:
			return postcall.Reply{}, upstreamFault(t.server, failure)
		}
		return r.pipeline.Process(ctx, call, r.followLinks(t.server, result)), nil
	})
	switch {
	case event.Status == audit.Started:
		r.pipeline.Record(ctx, call, reply)
	case failure == nil:
		lookup := r.pipeline.BeginLookup(r.who, event.ToolID)
		lookup.Source = event.Source
		r.pipeline.RecordLookup(&lookup, event.Intent, reply)
	}
	return reply
}

// taskError returns the failure of a request about a task as the agent may see it, or nil.
func (r *request) taskError(t *relayedTask, err error) error {
	if err == nil {
		return nil
	}
	if remote := r.remoteError(postcall.Reply{Err: upstreamFault(t.server, err)}); remote != nil {
		return remote
	}
	return errors.New("server " + t.server.ID + ": " + r.reason(err))
}
