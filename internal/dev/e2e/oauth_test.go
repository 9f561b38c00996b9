package e2e

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/oauth/oauthtest"
)

// guardedServer starts an MCP server behind OAuth, and returns it with a config that calls it crm.
func guardedServer(t *testing.T) (*oauthtest.Server, object) {
	server := mcp.NewServer(&mcp.Implementation{Name: "crm", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "whoami"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "a signed-in user"}}}, nil, nil
	})
	guarded := oauthtest.Start(t, oauthtest.Options{
		Resource: mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil),
	})
	return guarded, object{"mcpServers": object{"crm": object{"url": guarded.URL}}}
}

// signIn runs the login command, with a $BROWSER that hands the page to the test.
func signIn(t *testing.T, state string, config object) {
	t.Helper()
	page := filepath.Join(t.TempDir(), "page")
	login := testbed.Command(t, "login", state, config, "crm", "--timeout", "1m")
	login.Env = append(os.Environ(), "PAGE="+page, "BROWSER=sh "+testbed.WriteFile(t, "browser.sh", `printf '%s\n' "$1" > "$PAGE"`))
	var output strings.Builder
	login.Stdout, login.Stderr = &output, &output
	if err := login.Start(); err != nil {
		t.Fatal(err)
	}
	var address string
	testbed.Eventually(t, "the browser is opened", func() (whole bool) {
		line, _ := os.ReadFile(page)
		address, whole = strings.CutSuffix(string(line), "\n")
		return whole
	})
	oauthtest.Browse(address)
	err := login.Wait()
	if text := output.String(); err != nil || !strings.Contains(text, address) || !strings.Contains(text, "Signed in to crm") {
		t.Fatalf("login: %v\n%s", err, text)
	}
}

func TestLoginReachesRunningGateways(t *testing.T) {
	server, config := guardedServer(t)
	state := t.TempDir()
	gateways := []*testbed.Client{testbed.Serve(t, state, config), testbed.Serve(t, state, config)}
	wantSignedOut := func() {
		if text := gateways[0].Execute("crm.whoami", object{}).Text(); !strings.Contains(text, "contextweaver login crm") {
			t.Fatalf("the agent is not told how to sign in: %s", text)
		}
	}
	wantSignedOut()
	signIn(t, state, config)
	for _, g := range gateways {
		testbed.Eventually(t, "the sign-in is picked up", func() bool { return g.Execute("crm.whoami", object{}).Text() == "a signed-in user" })
	}

	server.Expire(false)
	for _, g := range gateways {
		g.Execute("crm.whoami", object{}).OK("a signed-in user")
	}
	if n := server.Refreshes(); n != 1 {
		t.Errorf("%d refreshes, want 1", n)
	}

	server.Expire(true)
	wantSignedOut()
	if log := gateways[0].Log() + gateways[1].Log(); strings.Contains(log, oauthtest.Secret) {
		t.Errorf("a token is in the log:\n%s", log)
	}
}

func TestLoginCommand(t *testing.T) {
	server, config := guardedServer(t)
	signIn(t, t.TempDir(), config)

	config = object{"mcpServers": object{
		"crm":   object{"url": server.URL},
		"keyed": object{"url": server.URL, "headers": object{"Authorization": "Bearer my-own-token"}},
		"local": object{"command": "true"},
	}}
	for name, want := range map[string]string{"typo": "crm, keyed", "local": "crm, keyed", "keyed": "Authorization header"} {
		login := testbed.Command(t, "login", t.TempDir(), config, name)
		if output, _ := login.CombinedOutput(); login.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), want) {
			t.Errorf("login %s: %s: %s", name, login.ProcessState, output)
		}
	}
}
