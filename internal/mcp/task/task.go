// Package task is the client's side of MCP tasks, in the forms of both eras. A task
// is a server's promise of a result, which it gives in answer to a tool call.
//
// [In] finds one in such an answer, and [Task.Wait] sees it through to its result.
package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/mcp/outbound"
	"contextweaver/internal/mcp/protocol"
)

// The statuses of a task.
const (
	Working       = "working"
	InputRequired = "input_required"
	Completed     = "completed"
	Failed        = "failed"
	Cancelled     = "cancelled"
)

const (
	// A server's interval between polls is kept within these bounds.
	minPoll, defaultPoll, maxPoll = 50 * time.Millisecond, time.Second, 30 * time.Second
	// maxWait bounds [Task.Wait].
	maxWait = time.Hour
	// cancelTimeout bounds [Task.Abandon].
	cancelTimeout = 2 * time.Second
)

// ErrCancelled means that a task was cancelled, and so has no result.
var ErrCancelled = errors.New("its task was cancelled")

// A Server is a connection on which tasks can be made.
type Server interface {
	Call(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)
	Modern() bool
}

// A Task is one task on one server.
type Task struct {
	Server Server
	// ID is the server's own.
	ID string
	// State is what the server last said of the task.
	State json.RawMessage
}

// In returns the task with which a server has answered a call, or nil for any other answer.
// Asked says whether the call had the legacy era's parameter task.
func In(answer json.RawMessage, server Server, asked bool) *Task {
	var state json.RawMessage
	switch {
	case asked:
		state = rawjson.Get(answer, "task")
	case server.Modern() && rawjson.GetString(answer, "resultType") == "task":
		state = answer
	}
	id := rawjson.GetString(state, "taskId")
	if id == "" {
		return nil
	}
	return &Task{Server: server, ID: id, State: state}
}

// IsRequired reports whether a modern server refused a call because it can only answer it with a task.
func IsRequired(err error) bool {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && refusal.Code == mcp.CodeMissingRequiredClientCapabilities &&
		protocol.HasTasks(rawjson.Get(refusal.Data, "requiredCapabilities"))
}

// Accepting returns a context whose calls tell a modern server that it may answer with a task.
func Accepting(ctx context.Context) context.Context {
	agent := *callerOrNobody(ctx)
	agent.Tasks = true
	return protocol.WithCaller(ctx, &agent)
}

func callerOrNobody(ctx context.Context) *protocol.Caller {
	if agent := protocol.CallerFrom(ctx); agent != nil {
		return agent
	}
	return &protocol.Caller{
		Capabilities: func() json.RawMessage { return protocol.Empty },
		Notify:       func(string, json.RawMessage) {},
		Ask: func(_ context.Context, method string, _ json.RawMessage) (json.RawMessage, error) {
			return nil, fmt.Errorf("there is no client to answer %s", method)
		},
	}
}

// Status is the status in State.
func (t *Task) Status() string { return rawjson.GetString(t.State, "status") }

// CreatedAt is the time of creation in State, as the server spells it.
func (t *Task) CreatedAt() string { return rawjson.GetString(t.State, "createdAt") }

// Send makes a request about the task, with more parameters or none.
func (t *Task) Send(ctx context.Context, method string, more rawjson.Object) (json.RawMessage, error) {
	agent := *callerOrNobody(ctx)
	agent.Tasks = true
	agent.Rounds, agent.Continuation = false, protocol.Continuation{} // those belong to the call
	return t.Server.Call(protocol.WithCaller(ctx, &agent), method, more.String("taskId", t.ID).Bytes())
}

// Poll brings State up to date.
func (t *Task) Poll(ctx context.Context) error {
	state, err := t.Send(ctx, protocol.GetTask, nil)
	if err == nil {
		t.State = state
	}
	return err
}

// Abandon cancels a task whose result nobody will fetch, even if ctx has ended.
func (t *Task) Abandon(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer cancel()
	_, _ = t.Send(ctx, protocol.CancelTask, nil) // a server need not cancel, and may have finished
}

// Ended reports whether State is final.
func (t *Task) Ended() bool {
	status := t.Status()
	return status == Completed || status == Failed || status == Cancelled
}

// Outcome returns the result or the error that a modern task has ended with.
func (t *Task) Outcome() (json.RawMessage, error) {
	result := rawjson.Get(t.State, "result")
	switch status := t.Status(); {
	case status == Cancelled:
		return nil, ErrCancelled
	case status == Failed:
		failure := rawjson.Get(t.State, "error")
		if rawjson.Kind(failure) != '{' {
			return nil, protocol.Errorf(jsonrpc.CodeInternalError, "its task failed. %s", t.message())
		}
		return nil, protocol.ParseError(failure)
	case rawjson.Kind(result) != '{':
		return nil, errors.New("its task ended without a result")
	}
	return rawjson.Without(result, "resultType").Bytes(), nil
}

// Wait returns the result of the task's call. Meanwhile the context's [protocol.Caller]
// is asked the server's questions, and hears of each poll as progress.
func (t *Task) Wait(ctx context.Context) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxWait, fmt.Errorf("its task has not ended after %s", maxWait))
	defer cancel()
	answered := map[string]bool{}
	for polls := 1; ; polls++ {
		if err := t.Poll(ctx); err != nil {
			return nil, err
		}
		modern := t.Server.Modern()
		switch {
		case modern && t.Ended():
			return t.Outcome()
		case modern:
			if err := t.answer(ctx, answered); err != nil {
				return nil, err
			}
		case t.Status() == Cancelled:
			return nil, ErrCancelled
		case t.Status() != Working:
			// A legacy server asks its questions during this request, and may then work on in silence.
			result, err := t.Send(ctx, protocol.TaskResult, nil)
			if t.Ended() || !errors.Is(err, outbound.ErrTimeout) {
				return Relate(result, ""), err
			}
		}
		progress := rawjson.Object{}.Raw("progress", strconv.AppendInt(nil, int64(polls), 10)).String("message", t.message())
		callerOrNobody(ctx).Notify(protocol.Progress, progress.Bytes())
		if !wait.For(ctx, t.pollInterval()) {
			return nil, context.Cause(ctx)
		}
	}
}

// answer puts a modern task's new questions to the agent. Answered ones may still be listed for a while.
func (t *Task) answer(ctx context.Context, answered map[string]bool) error {
	for key, request := range rawjson.Members(rawjson.Get(t.State, "inputRequests")) {
		if answered[string(key)] {
			continue
		}
		answered[string(key)] = true
		method := rawjson.GetString(request, "method")
		response, err := callerOrNobody(ctx).Ask(ctx, method, rawjson.Get(request, "params"))
		if err != nil {
			return fmt.Errorf("its %s got no answer: %s", method, err.Error()) // not the server's own JSON-RPC error
		}
		responses := rawjson.Object{}.Raw(string(key), response).Bytes()
		if _, err := t.Send(ctx, protocol.UpdateTask, rawjson.Object{}.Raw("inputResponses", responses)); err != nil {
			return err
		}
	}
	return nil
}

func (t *Task) message() string { return rawjson.GetString(t.State, "statusMessage") }

func (t *Task) pollInterval() time.Duration {
	for _, key := range []string{"pollIntervalMs", "pollInterval"} {
		if interval, err := time.ParseDuration(string(rawjson.Get(t.State, key)) + "ms"); err == nil {
			return min(max(interval, minPoll), maxPoll)
		}
	}
	return defaultPoll
}

// Relate returns a legacy result or question as one that belongs to the task with that id, or to none for "".
func Relate(message json.RawMessage, id string) json.RawMessage {
	meta := rawjson.Get(message, "_meta")
	if id == "" && rawjson.Get(meta, protocol.RelatedTask) == nil {
		return message
	}
	kept := rawjson.Without(meta, protocol.RelatedTask)
	if id != "" {
		kept = kept.Raw(protocol.RelatedTask, rawjson.Object{}.String("taskId", id).Bytes())
	}
	if kept == nil {
		return rawjson.Set(message, "_meta", nil)
	}
	return rawjson.Set(message, "_meta", kept.Bytes())
}

// Relating returns a context in which a legacy server's questions are put as [Relate] has them.
func Relating(ctx context.Context, id string) context.Context {
	agent := *callerOrNobody(ctx)
	ask := agent.Ask
	agent.Ask = func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
		return ask(ctx, method, Relate(params, id))
	}
	return protocol.WithCaller(ctx, &agent)
}
