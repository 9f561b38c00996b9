// Package team puts two replicas on one PostgreSQL under load, and then injects failures.
// Run it with `make benchmark-team`.
package team

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/store/postgres/pgtest"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	clients = 200
	token   = "bench-0123456789abcdef"
)

type object = testbed.Object

// A load is stateless clients behind a balancer that takes turns among the replicas.
type load struct {
	b        *testing.B
	http     *http.Client
	replicas []*testbed.HTTPServer
	log      string // a file that is large enough to be stored

	calls, failed atomic.Int64
	firstFailure  sync.Once
	acknowledged  sync.Map // the call that must find each memory or handle again, by what it must find
}

// BenchmarkReplicas fails if a call fails in a minute of load; or if, with a replica
// killed and PostgreSQL restarted under load, anything acknowledged is lost or service does not return.
func BenchmarkReplicas(b *testing.B) {
	database := pgtest.Start(b)
	config := object{
		"mcpServers": object{"mock": testbed.Mock(b)}, "store": object{"url": database.URL},
		"principals": []object{{"name": "bench", "token": token}},
	}
	for b.Loop() {
		l := &load{
			b: b, http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}, Timeout: time.Minute},
			replicas: []*testbed.HTTPServer{testbed.ServeHTTP(b, b.TempDir(), config), testbed.ServeHTTP(b, b.TempDir(), config)},
			log:      testbed.WriteFile(b, "log", testbed.LogWithOneFailure(200)),
		}
		l.run(time.Minute)
		b.ReportMetric(float64(l.calls.Load())/60, "calls/s")
		if l.failed.Load() > 0 {
			b.Errorf("%d of %d calls failed", l.failed.Load(), l.calls.Load())
		}

		var breaking sync.WaitGroup
		breaking.Go(func() { l.run(10 * time.Second) })
		time.Sleep(2 * time.Second)
		l.replicas[1].Signal(syscall.SIGKILL)
		database.Kill()
		database.Restart()
		breaking.Wait()

		l.replicas = l.replicas[:1]
		l.failed.Store(0)
		l.run(2 * time.Second)
		b.ReportMetric(float64(l.check()), "acknowledged")
		if l.failed.Load() > 0 {
			b.Errorf("%d calls failed after the restart", l.failed.Load())
		}
	}
}

func (l *load) run(duration time.Duration) {
	var running sync.WaitGroup
	for range clients {
		running.Go(func() {
			for deadline := time.Now().Add(duration); time.Now().Before(deadline); {
				l.act(l.calls.Add(1))
			}
		})
	}
	running.Wait()
}

// act makes call n: of twenty, one stores a result, one a memory, six have side effects and the rest only read.
func (l *load) act(n int64) {
	switch n % 20 {
	case 0:
		if text, ok := l.execute(n, "mock.load", object{"path": l.log, "n": n}); ok {
			if handle := regexp.MustCompile(`artifact:\w+`).FindString(text); handle != "" {
				l.acknowledged.Store(handle, object{"name": "tool_view", "arguments": object{"handle": handle, "grep": "FATAL"}})
			} else {
				l.fail(text)
			}
		}
	case 1:
		word := fmt.Sprint("note", n)
		if _, ok := l.execute(n/20, "weaver.record_memory", object{"text": word + " is FATAL"}); ok {
			l.acknowledged.Store(word, executeParams("weaver.query_memory_events", object{"query": word, "limit": 1}))
		}
	case 2, 3, 4, 5, 6, 7:
		l.execute(n, "mock.tally", nil)
	default:
		l.execute(n, "mock.say", object{"text": "hi"})
	}
}

// check finds again all that was acknowledged, and returns how much that is.
func (l *load) check() (count int) {
	for key, params := range l.acknowledged.Range {
		if text, _ := l.call(0, params.(object)); !bytes.Contains([]byte(text), []byte("FATAL")) {
			l.b.Errorf("%s is lost: %.200s", key, text)
		}
		count++
	}
	return count
}

func executeParams(tool string, args object) object {
	return object{"name": "tool_execute", "arguments": object{"tool_id": tool, "args": args}}
}

func (l *load) execute(n int64, tool string, args object) (string, bool) {
	return l.call(n, executeParams(tool, args))
}

func (l *load) call(n int64, params object) (text string, ok bool) {
	meta := object{"io.modelcontextprotocol/protocolVersion": protocol.FirstModern, "io.modelcontextprotocol/clientCapabilities": object{}}
	m := protocol.Message{ID: []byte("1"), Method: protocol.CallTool, Params: testbed.Marshal(l.b, testbed.With(params, "_meta", meta))}
	request, _ := http.NewRequest(http.MethodPost, l.replicas[int(n)%len(l.replicas)].URL, bytes.NewReader(m.Append(nil)))
	request.Header = protocol.MirrorHeaders(m, nil)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set(protocol.HeaderVersion, protocol.FirstModern)
	response, err := l.http.Do(request)
	if err != nil {
		return l.fail(err.Error())
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	raw := rawjson.Get(body, "result")
	if raw == nil || content.IsError(raw) {
		return l.fail(string(body))
	}
	return string(content.Split(raw).Payload), true
}

func (l *load) fail(why string) (string, bool) {
	l.failed.Add(1)
	l.firstFailure.Do(func() { l.b.Logf("the first failure: %.300s", why) })
	time.Sleep(50 * time.Millisecond)
	return why, false
}
