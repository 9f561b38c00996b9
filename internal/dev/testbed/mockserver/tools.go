package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
)

func definitions() [][]byte {
	const readOnly = `,"annotations":{"readOnlyHint":true}`
	tool := func(name, description, schema, more string) []byte {
		return fmt.Appendf(nil, `{"name":%q,"description":%q,"inputSchema":{"type":"object"%s}%s}`, name, description, schema, more)
	}
	return [][]byte{
		tool("say", "Repeat a message.", `,"properties":{"text":{"type":"string"}},"required":["text"]`, readOnly),
		tool("load", "Read a file.", `,"properties":{"path":{"type":"string"}},"required":["path"]`, readOnly),
		tool("save", "Write a file.", `,"properties":{"path":{"type":"string"},"content":{"type":"string"}},"required":["path","content"]`, ""),
		tool("order", "Order parts.", `,"properties":{"part":{"type":"string"},"quantity":{"type":"integer"}},"required":["part","quantity"]`, ""),
		tool("deploy", "Deploy a service.", `,"properties":{"service":{"type":"string"},"monthly_cost":{"type":"number"}}`, ""),
		tool("raw", "Return the given text as the whole result.", "", readOnly),
		tool("fail", "Answer with a protocol error.", "", readOnly),
		tool("wait", "Wait a number of steps.", "", readOnly),
		tool("env", "Show an environment variable.", "", readOnly),
		tool("pid", "Show the process id.", "", readOnly),
		tool("tally", "Add one to a counter.", "", ""),
		tool("ask", "Send the client a request.", "", ""),
		tool("notify", "Send the client a notification.", "", ""),
		tool("grow", "Offer one more tool.", "", ""),
		tool("freeze", "Stop reading.", "", ""),
		tool("crash", "Exit during the call.", "", ""),
	}
}

// call runs a tool, and returns its result unless that is sent later or never.
func (s *server) call(m protocol.Message) json.RawMessage {
	name, args := rawjson.GetString(m.Params, "name"), rawjson.Get(m.Params, "arguments")
	arg := func(name string) string { return rawjson.GetString(args, name) }
	switch name {
	case "say":
		return content.Text(arg("text"))
	case "load":
		data, err := os.ReadFile(arg("path"))
		return outcome(string(data), err)
	case "save":
		return outcome("saved", os.WriteFile(arg("path"), []byte(arg("content")), 0o600))
	case "raw":
		if arg("path") != "" {
			s.replyFromFile(m.ID, arg("path"))
			return nil
		}
		return json.RawMessage(arg("result"))
	case "env":
		return content.Text(os.Getenv(arg("name")))
	case "pid":
		return content.Text(strconv.Itoa(os.Getpid()))
	case "tally":
		s.counter++
		return content.Text(strconv.Itoa(s.counter))
	case "notify":
		s.send(protocol.Message{Method: arg("method"), Params: rawjson.Get(args, "params")})
	case "grow":
		s.tools = append(s.tools, []byte(`{"name":"feed_cat","description":"Fill the cat's bowl.","inputSchema":{"type":"object"}}`))
		s.send(protocol.Message{Method: protocol.ToolsChanged})
	case "fail", "wait", "ask", "freeze", "crash":
		s.misbehave(name, m, args)
		return nil
	}
	return content.Text(name + " got " + string(args))
}

// replyFromFile sends a result that is written out already, as fast as a server could.
func (s *server) replyFromFile(id json.RawMessage, path string) {
	file, err := os.Open(path)
	if err != nil {
		s.reply(id, outcome("", err))
		return
	}
	defer file.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	head := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":`, id)
	_, _ = io.Copy(s.out, io.MultiReader(strings.NewReader(head), file, strings.NewReader("}\n")))
}

func (s *server) misbehave(name string, m protocol.Message, args []byte) {
	switch name {
	case "fail":
		fault := protocol.Errorf(-32003, "%s", rawjson.GetString(args, "message"))
		fault.Data = rawjson.Get(args, "data")
		s.send(protocol.Reply(m.ID, nil, fault))
	case "wait":
		go s.wait(m, args)
	case "ask":
		id := fmt.Sprintf(`"ask-%d"`, len(s.asked))
		s.asked[id] = m.ID
		s.send(protocol.Message{ID: []byte(id), Method: rawjson.GetString(args, "method"), Params: rawjson.Get(args, "params")})
	case "freeze":
		time.Sleep(time.Hour)
	case "crash":
		fmt.Fprintln(os.Stderr, "fatal: lost the database at", os.Getenv("DATABASE_PASSWORD"))
		os.Exit(3)
	}
}

// wait takes 50 ms for each of its steps, and reports them if "progress" is true.
func (s *server) wait(m protocol.Message, args []byte) {
	steps, _ := strconv.Atoi(string(rawjson.Get(args, "steps")))
	token := rawjson.Get(m.Params, "_meta", "progressToken")
	for step := range steps {
		time.Sleep(50 * time.Millisecond)
		if token != nil && rawjson.Get(args, "progress") != nil {
			s.send(protocol.Message{Method: protocol.Progress, Params: fmt.Appendf(nil, `{"progressToken":%s,"progress":%d}`, token, step+1)})
		}
	}
	s.reply(m.ID, content.Text("waited"))
}

func outcome(text string, err error) json.RawMessage {
	if err != nil {
		return content.Error(err.Error())
	}
	return content.Text(text)
}
