package clients

import (
	"context"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"contextweaver/internal/dev/testbed"
)

// runTimeout is generous, since a client can take a minute to start on a loaded machine.
const runTimeout = 4 * time.Minute

// A Home is a user's folder with one client set up in it, and that client's model.
type Home struct {
	// Dir is $HOME. Programs run in Project, which is empty at first.
	Dir, Project string

	tb      testing.TB
	client  Client
	program string
	model   *model
	env     []string
}

// NewHome sets up a client with those servers, until the test ends.
func NewHome(tb testing.TB, client Client, servers map[string]Server) *Home {
	tb.Helper()
	h := &Home{Dir: tb.TempDir(), Project: tb.TempDir(), tb: tb, client: client, model: &model{tb: tb, api: client.api}}
	h.program = filepath.Join(testbed.Root(), "internal", "dev", "clients", "node_modules", ".bin", client.program)
	if _, err := os.Stat(h.program); err != nil {
		testbed.Missing(tb, "this needs %s; run `make test-clients`", client.Name)
	}
	server := httptest.NewServer(h.model)
	tb.Cleanup(server.Close)

	// Nothing else is inherited, so no real key or setting reaches the client. As its proxy, the
	// model turns away what it would send elsewhere, for machines that have no network namespaces.
	h.env = slices.Concat(client.env(server.URL), []string{
		"HOME=" + h.Dir, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + tb.TempDir(), "DO_NOT_TRACK=1",
		"HTTP_PROXY=" + server.URL, "HTTPS_PROXY=" + server.URL, "NO_PROXY=127.0.0.1,localhost",
	})
	for path, settings := range client.files(server.URL, servers) {
		h.write(filepath.Join(h.Dir, path), settings)
	}
	return h
}

func (h *Home) write(path string, settings object) {
	h.tb.Helper()
	data := []byte(testbed.Marshal(h.tb, settings))
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil && filepath.Ext(path) == ".toml" {
		data, err = toml.Marshal(settings)
	}
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		h.tb.Fatal(err)
	}
}

// Contextweaver runs a command as the user would in a terminal, and returns what it prints. It must succeed.
func (h *Home) Contextweaver(args ...string) string {
	h.tb.Helper()
	return h.exec(testbed.Binary(h.tb), args)
}

// Run has the client take one turn, in which its model makes those calls one after
// another. It returns the result of each, as the text that the model was given.
func (h *Home) Run(calls ...Call) []string {
	h.tb.Helper()
	h.model.start(calls)
	output := h.exec(h.program, h.client.args)
	results := h.model.recorded()
	if len(results) != len(calls) {
		h.tb.Fatalf("%s gave its model %d results for %d calls: %q\n%s", h.client.Name, len(results), len(calls), results, output)
	}
	return results
}

func (h *Home) exec(program string, args []string) string {
	h.tb.Helper()
	ctx, cancel := context.WithTimeout(h.tb.Context(), runTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = h.Project, h.env
	// A launcher passes an interrupt on to the client proper, which a kill would leave running.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 30 * time.Second
	output, err := cmd.CombinedOutput()
	if err != nil {
		h.tb.Fatalf("%s %q: %v\n%s", filepath.Base(program), args, err, output)
	}
	return string(output)
}
