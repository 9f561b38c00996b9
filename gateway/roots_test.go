package gateway

import (
	"cmp"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/store/storetest"
)

const adasToken = "made-up-token-of-some-length-for-ada"

// A bearer signs its requests with itself.
type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func TestTheFilesystemServerGetsRootsUnlessItIsShared(t *testing.T) {
	for _, test := range []struct {
		name, version            string
		http, team, perPrincipal bool
	}{
		{name: "stdio"},
		{name: "legacy stdio", version: protocol.LastLegacy},
		{name: "http", http: true},
		{name: "per principal", version: protocol.LastLegacy, http: true, team: true, perPrincipal: true},
		{name: "shared", http: true, team: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			server := testbed.With(testbed.RealServer(t, "filesystem", t.TempDir()), "per_principal", test.perPrincipal)
			config := object{"mcpServers": object{"fs": server}}
			if test.team {
				config["principals"] = []object{{"name": "ada", "token": adasToken}}
			}
			g, err := Open(t.Context(), Options{
				Config: string(testbed.Marshal(t, config)), StateDir: t.TempDir(), ExpectAgent: !test.http,
			})
			storetest.Must(t, err)
			defer g.Close()

			client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
			project := t.TempDir()
			client.AddRoots(&mcp.Root{URI: (&url.URL{Scheme: "file", Path: project}).String()})
			opts := &mcp.ClientSessionOptions{ProtocolVersion: cmp.Or(test.version, protocol.FirstModern)}
			session, err := client.Connect(t.Context(), transportTo(t, g, test.http), opts)
			storetest.Must(t, err)
			defer session.Close()
			allows := func(dir string) bool {
				result, err := session.CallTool(t.Context(), &mcp.CallToolParams{
					Name: executeTool, Arguments: object{"tool_id": "fs.list_allowed_directories"},
				})
				storetest.Must(t, err)
				return strings.Contains(testbed.NewReply(t, testbed.Marshal(t, result)).OK("Allowed"), dir)
			}

			shared := test.team && !test.perPrincipal
			if allows(project) == shared {
				t.Fatalf("the first call: shared is %v, and so is having the roots", shared)
			}
			if !shared {
				added := t.TempDir()
				client.AddRoots(&mcp.Root{URI: (&url.URL{Scheme: "file", Path: added}).String()})
				testbed.Eventually(t, "the server has the new root", func() bool { return allows(added) })
			}
		})
	}
}

func transportTo(t *testing.T, g *Gateway, overHTTP bool) mcp.Transport {
	if !overHTTP {
		ours, theirs := net.Pipe()
		go func() { _ = g.Serve(t.Context(), theirs, theirs) }()
		return &mcp.IOTransport{Reader: io.NopCloser(ours), Writer: ours}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	storetest.Must(t, err)
	go func() { _ = g.ServeListener(t.Context(), listener) }()
	return &mcp.StreamableClientTransport{
		Endpoint:   "http://" + listener.Addr().String() + "/mcp",
		HTTPClient: &http.Client{Transport: bearer(adasToken)},
	}
}
