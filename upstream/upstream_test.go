package upstream_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/upstream"
)

// TestMain lets the test program be a server too.
func TestMain(m *testing.M) {
	switch os.Getenv("UPSTREAM_TEST_ROLE") {
	case "greeter":
		if err := greeter().Run(context.Background(), &mcp.StdioTransport{}); err != nil {
			log.Fatal(err)
		}
	case "careless":
		log.Fatal("cannot sign in with ", os.Getenv("API_KEY"))
	case "mute":
		_, _ = io.Copy(io.Discard, os.Stdin)
	default:
		m.Run()
	}
}

func playing(role string) upstream.Options {
	return upstream.Options{Name: "Test Server", Command: os.Args[0], Env: map[string]string{"UPSTREAM_TEST_ROLE": role}}
}

func TestAProgramRunsFromStartToClose(t *testing.T) {
	starting, cancel := context.WithCancel(t.Context())
	server, err := upstream.Start(starting, playing("greeter"))
	cancel()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	if tools := server.Tools().Tools; len(tools) != 1 || tools[0].ID != "test-server.greet" {
		t.Errorf("tools: %v", tools)
	}
	if result, err := server.Call(t.Context(), "greet", []byte("{\n\"Name\": \"Ada\"\n}")); err != nil || result.IsError() || result.Text() != "Hello, Ada" {
		t.Errorf("got %s, %v", result.JSON, err)
	}
	if result, err := server.Call(t.Context(), "greet", nil); err != nil || !result.IsError() {
		t.Errorf("without a name: %s, %v", result.JSON, err)
	}
	for _, args := range []string{`[]`, `{"Name":`, `{},"name":"other"`, " "} {
		if _, err := server.Call(t.Context(), "greet", []byte(args)); err == nil || !strings.Contains(err.Error(), "must be a JSON object") {
			t.Errorf("%s: %v", args, err)
		}
	}
	server.Close()
	if _, err := server.Call(t.Context(), "greet", nil); !errors.Is(err, upstream.ErrUnavailable) {
		t.Errorf("after Close: %v", err)
	}
}

func TestStartSaysWhyItFailed(t *testing.T) {
	for want, opts := range map[string]upstream.Options{
		"needs a Name":              {Command: "x"},
		"either a Command or a URL": {Name: "files"},
		`starting server files: the program "no-such-program" was not found`: {Name: "files", Command: "no-such-program"},
	} {
		if _, err := upstream.Start(t.Context(), opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := upstream.Start(ended, playing("mute")); !errors.Is(err, context.Canceled) {
		t.Errorf("with an ended context: %v", err)
	}
}

func TestASecretThatTheServerPrintsIsMasked(t *testing.T) {
	var logged strings.Builder
	opts := playing("careless")
	opts.Env["API_KEY"], opts.Logger = "sk-live-0123456789", slog.New(slog.NewTextHandler(&logged, nil))
	_, err := upstream.Start(t.Context(), opts)
	for _, text := range []string{fmt.Sprint(err), logged.String()} {
		if !strings.Contains(text, "cannot sign in with [redacted]") || strings.Contains(text, "sk-live") {
			t.Errorf("got %s", text)
		}
	}
}
