// Mockserver is an MCP server for tests, on the protocol versions that begin with
// initialize. Its flags and tools cause, on demand, the failures that real servers
// have by accident. The tools are in tools.go.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
)

type server struct {
	journal   string
	extra     string
	advice    string
	unknown   string
	pageSize  int
	endless   bool
	noisy     bool
	mute      bool
	slowStart time.Duration

	mu      sync.Mutex
	out     io.Writer
	tools   [][]byte
	counter int
	asked   map[string]json.RawMessage // the id of the call behind each of our requests
}

func main() {
	s := &server{out: os.Stdout, tools: definitions(), asked: map[string]json.RawMessage{}}
	flag.StringVar(&s.journal, "journal", "", "append every message received to this file")
	flag.StringVar(&s.extra, "extra-tools", "", "a file with a JSON list of more tools")
	flag.StringVar(&s.advice, "instructions", "", "a file with the instructions of the handshake")
	flag.StringVar(&s.unknown, "unknown", "refuse", "on an unknown method: refuse, hang or exit")
	flag.IntVar(&s.pageSize, "page", 1000, "tools to a page")
	flag.BoolVar(&s.endless, "endless", false, "always offer another page")
	flag.BoolVar(&s.noisy, "noisy", false, "print logs among the messages")
	flag.BoolVar(&s.mute, "mute", false, "never answer")
	flag.DurationVar(&s.slowStart, "slow-start", 0, "wait before reading")
	linger := flag.Bool("linger", false, "ignore the end of input and SIGTERM")
	overHTTP := flag.Bool("http", false, "serve plain requests on a free loopback port, one at a time")
	flag.Parse()

	if *linger {
		signal.Ignore(syscall.SIGTERM)
		defer time.Sleep(2 * time.Minute)
	}
	extra, _ := os.ReadFile(s.extra)
	s.tools = slices.AppendSeq(s.tools, rawjson.Elements(extra))
	if *overHTTP {
		log.Print(s.serveHTTP())
		return
	}
	time.Sleep(s.slowStart)
	for in := bufio.NewReaderSize(os.Stdin, 64<<10); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		s.record(line)
		if m, err := protocol.Parse(line); err == nil && !s.mute {
			s.receive(m)
		}
	}
}

func (s *server) record(line []byte) {
	if s.journal == "" {
		return
	}
	if file, err := os.OpenFile(s.journal, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = file.Write(line)
		_ = file.Close()
	}
}

func (s *server) receive(m protocol.Message) {
	switch {
	case m.IsResponse():
		s.reply(s.asked[string(m.ID)], content.Text(string(m.Append(nil))))
	case !m.IsRequest():
	case m.Method == protocol.Initialize:
		opening := []byte(`{"protocolVersion":"2025-06-18","serverInfo":{"name":"mock","version":"1"},` +
			`"capabilities":{"tools":{"listChanged":true},"prompts":{}}}`)
		if advice, err := os.ReadFile(s.advice); err == nil {
			opening = rawjson.Set(opening, "instructions", rawjson.Quote(string(advice)))
		}
		s.reply(m.ID, opening)
	case m.Method == protocol.ListTools:
		s.reply(m.ID, s.page(rawjson.GetString(m.Params, "cursor")))
	case m.Method == protocol.CallTool:
		if raw := s.call(m); raw != nil {
			s.reply(m.ID, raw)
		}
	case m.Method == protocol.Discover && s.unknown == "hang":
		s.mute = true
	case m.Method == protocol.Discover && s.unknown == "exit":
		os.Exit(1)
	default:
		s.send(protocol.Reply(m.ID, nil, protocol.Errorf(-32601, "Method not found")))
	}
}

func (s *server) page(cursor string) []byte {
	start, _ := strconv.Atoi(cursor)
	end := start + s.pageSize
	page := rawjson.Object{}.Raw("tools", rawjson.Array(s.tools[min(start, len(s.tools)):min(end, len(s.tools))]...))
	if end < len(s.tools) || s.endless {
		page = page.String("nextCursor", strconv.Itoa(end))
	}
	return page.Bytes()
}

func (s *server) reply(id, raw json.RawMessage) { s.send(protocol.Reply(id, raw, nil)) }

func (s *server) send(m protocol.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.noisy {
		fmt.Printf("Listening…\n{\"level\":\"info\",\"id\":%s}\nworking... ", m.ID)
	}
	_, _ = s.out.Write(append(m.Append(nil), '\n'))
}
