// Taskserver is an MCP server for tests that has the tasks extension of 2026-07-28, and
// the tools that the conformance suite expects of such a server. The Go SDK has none.
// It speaks on standard input and output, or with -http on a free loopback port.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/inbound"
	"contextweaver/internal/mcp/protocol"
)

func main() {
	overHTTP := flag.Bool("http", false, "serve on a free loopback port")
	flag.Parse()
	ctx := context.Background()
	s := &server{jobs: map[string]*job{}}
	front := inbound.NewServer(inbound.Options{
		Handle:       s.handle,
		Instructions: func(context.Context, int64) string { return "" },
		Owner:        func(context.Context) string { return "" },
		InputSchema:  func(context.Context, string) json.RawMessage { return nil },
		Logger:       slog.Default(),
	})
	if !*overHTTP {
		_ = front.ServeStream(ctx, os.Stdin, os.Stdout)
		return
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("serving http://%s/mcp", listener.Addr())
	log.Fatal((&http.Server{Handler: front.NewHTTP(ctx), ReadHeaderTimeout: time.Minute}).Serve(listener))
}

type server struct {
	mu   sync.Mutex
	jobs map[string]*job
}

// A job is a task. It ends once it is due and has no question left, unless it was cancelled.
type job struct {
	created   time.Time
	takes     time.Duration
	questions []byte // an object of input requests
	result    json.RawMessage
	failure   *jsonrpc.Error
	cancelled bool
}

func (s *server) handle(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	agent := protocol.CallerFrom(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch method {
	case protocol.ListTools:
		return toolList(), nil
	case protocol.CallTool:
		return s.call(agent, rawjson.GetString(params, "name"), rawjson.Get(params, "arguments"))
	case protocol.GetTask, protocol.UpdateTask, protocol.CancelTask:
		if !protocol.HasTasks(agent.Capabilities()) {
			return nil, needsTasks()
		}
		return s.follow(method, params)
	}
	return nil, protocol.Errorf(jsonrpc.CodeMethodNotFound, "method not found")
}

func needsTasks() error {
	refusal := protocol.Errorf(mcp.CodeMissingRequiredClientCapabilities, "this needs tasks")
	refusal.Data = rawjson.Object{}.Raw("requiredCapabilities", protocol.WithTasks(nil, true)).Bytes()
	return refusal
}

func (s *server) start(j *job) json.RawMessage {
	id := rand.Text()
	j.created = time.Now()
	s.jobs[id] = j
	return j.state(id, "working").String("resultType", "task").Bytes()
}

func (s *server) follow(method string, params json.RawMessage) (json.RawMessage, error) {
	id := rawjson.GetString(params, "taskId")
	j := s.jobs[id]
	switch {
	case j == nil:
		return nil, protocol.Errorf(jsonrpc.CodeInvalidParams, "no such task")
	case method == protocol.GetTask:
		return j.detailedState(id).Bytes(), nil
	case method == protocol.CancelTask:
		j.cancelled = j.cancelled || j.isAsking() || !j.isDue()
	}
	for key := range rawjson.Members(rawjson.Get(params, "inputResponses")) {
		j.questions = rawjson.Set(j.questions, string(key), nil)
	}
	return protocol.Empty, nil
}

func (j *job) isAsking() bool { return rawjson.Extend(j.questions) != nil }

func (j *job) isDue() bool { return time.Since(j.created) >= j.takes }

func (j *job) detailedState(id string) rawjson.Object {
	switch {
	case j.cancelled:
		return j.state(id, "cancelled")
	case j.isAsking():
		return j.state(id, "input_required").Raw("inputRequests", j.questions)
	case !j.isDue():
		return j.state(id, "working")
	case j.failure != nil:
		return j.state(id, "failed").Raw("error", protocol.ErrorJSON(j.failure))
	}
	return j.state(id, "completed").Raw("result", rawjson.Set(j.result, "resultType", []byte(`"complete"`)))
}

func (j *job) state(id, status string) rawjson.Object {
	return rawjson.Object{}.String("taskId", id).String("status", status).
		String("createdAt", j.created.Format(time.RFC3339)).String("lastUpdatedAt", time.Now().Format(time.RFC3339)).
		Raw("ttlMs", []byte("600000")).Raw("pollIntervalMs", []byte("50"))
}
