package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/govern/approval"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/store/backend"
	"contextweaver/internal/store/postgres/pgtest"
)

func token(name string) string { return name + "-0123456789abcdef" }

func teamConfig(t *testing.T) object {
	admin := []string{"admin:read", "admin:write"}
	return object{
		"mcpServers": object{"mock": testbed.With(testbed.Mock(t), "per_principal", true)},
		"builtins":   []string{"context", "episodes", "admin"},
		"principals": []object{
			{"name": "ada", "token": token("ada"), "tenant": "acme", "permissions": admin},
			{"name": "bob", "token": token("bob"), "tenant": "acme"},
			{"name": "intern", "token": token("intern"), "tenant": "acme", "tools": []string{"mock.say", "weaver.*"}, "calls_per_minute": 12},
			{"name": "rival", "token": token("rival"), "tenant": "globex", "permissions": admin},
		},
	}
}

func connectAs(t *testing.T, server *testbed.HTTPServer, name string) *testbed.HTTPClient {
	return server.Client(t, token(name)).Initialize(object{})
}

func get(t *testing.T, client *http.Client, url string, headers ...string) (int, string) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

// TestNoBuiltInToolCrossesTenants has one tenant leave its mark on everything,
// and another's admin call every built-in tool with the first one's ids.
func TestNoBuiltInToolCrossesTenants(t *testing.T) {
	t.Parallel()
	const mark = "zanzibar"
	config := testbed.With(teamConfig(t), "policies", []object{{"name": mark + " rule", "tenant": "acme", "tools": []string{"mock.deploy"}, "decision": "review"}})
	server := testbed.ServeHTTP(t, t.TempDir(), config)
	ada, rival := connectAs(t, server, "ada"), connectAs(t, server, "rival")
	field := func(reply testbed.Reply, name string) string {
		return regexp.MustCompile(`"` + name + `":"([^"]+)"`).FindStringSubmatch(reply.OK(name))[1]
	}
	var episodes []string
	var handle string
	for n := range 5 {
		id := field(ada.Execute("weaver.create_episode", object{"task_description": "ship to " + mark, "domain": mark}), "episode_id")
		handle = ada.Call("tool_execute", step(id, "mock.load", object{"path": testbed.WriteFile(t, mark, "ERROR in "+mark+"\n"+parcels())})).Handle()
		ada.Call("tool_execute", step(id, "mock.order", object{"part": mark, "quantity": 1})).OK()
		ada.Execute("weaver.add_episode_tags", object{"episode_id": id, "tags": []string{"shipping"}}).OK()
		episodes = append(episodes, id)
		if n < 3 {
			ada.Execute("weaver.complete_episode", object{"episode_id": id, "outcome": "success"}).OK()
		}
	}
	ada.Execute("weaver.record_memory", object{"text": "ship to " + mark}).OK()
	ada.Execute("mock.deploy", object{"service": mark}).Refused("APPROVAL_REQUIRED")
	ada.Browse("yeet").OK()
	ada.Execute("mock.tally", nil).OK()
	known := object{
		"episode_id": episodes[3], "episode": episodes[3], "episode_ids": episodes, "from_episode_id": episodes[3], "to_episode_id": episodes[4],
		"pattern_id": field(ada.Execute("weaver.search_patterns", object{"query": "ship"}), "pattern_id"),
		"query":      "ship", "topic": "ship", "task_description": "ship", "tags": []string{"shipping"}, "agent_id": "ada", "artifact": handle,
		"purpose": "answer", "outcome": "failure", "confirm": true, "relationship_type": "depends_on",
		"calls": []object{{"id": "a", "tool_id": "mock.say", "args": object{"text": object{"$artifact": handle}}}},
	}
	before := ada.Execute("weaver.bulk_episodes", object{"episode_ids": episodes}).OK(mark)

	listing := rival.Call("tool_browse", object{"path": "/weaver", "top_k": 50}).Cards()
	listing = append(listing, rival.Call("tool_browse", object{"path": "/weaver", "top_k": 50, "cursor": "50"}).Cards()...)
	if len(listing) < 56 {
		t.Fatalf("only %d tools: %v", len(listing), listing)
	}
	scoped := map[string]object{}
	for _, tool := range listing {
		schema := rawjson.Get([]byte(rival.Call("tool_hydrate", object{"tool_id": tool}).OK()), "inputSchema")
		args := plausibleArgs(schema, known)
		reply := rival.Call("tool_execute", object{"tool_id": tool, "args": args, "max_tokens": 20000}).Text()
		reply = strings.ReplaceAll(reply, known["pattern_id"].(string), "") // a refusal repeats the id that it was given
		if strings.Contains(reply, mark) || strings.Contains(reply, "acme") || strings.Contains(reply, "mock.order") {
			t.Errorf("%s leaks: %.400s", tool, reply)
		}
		if strings.Contains(reply, "Its schema") {
			t.Errorf("%s was not really tried: %.200s", tool, reply)
		}
		if rawjson.Get(schema, "properties", "org_id") != nil {
			scoped[tool] = testbed.With(args, "org_id", "acme")
		}
	}
	for tool, args := range scoped {
		rival.Execute(tool, args).Refused("PERMISSION_DENIED")
	}
	if after := ada.Execute("weaver.bulk_episodes", object{"episode_ids": episodes}).OK(); after != before {
		t.Errorf("the episodes changed from\n%s\nto\n%s", before, after)
	}
	rival.Call("tool_view", object{"handle": handle}).Refused("ARTIFACT_NOT_FOUND")
	if len(rival.Browse("yeet").Cards()) != 0 || len(ada.Browse("yeet").Cards()) == 0 {
		t.Error("learned routing is not the tenant's own")
	}
}

// plausibleArgs returns the known values that a schema takes, and fillers for the others that it requires.
func plausibleArgs(schema []byte, known object) object {
	args := object{}
	for name, property := range rawjson.Members(rawjson.Get(schema, "properties")) {
		filler := object{"string": "x", "boolean": true, "integer": 1, "number": 1, "array": []string{"x"}}[rawjson.GetString(property, "type")]
		if rawjson.GetString(property, "items", "type") == "number" {
			filler = []int{1}
		}
		for value := range rawjson.Elements(rawjson.Get(property, "enum")) {
			filler = string(rawjson.Unquote(value))
		}
		if value, ok := known[string(name)]; ok {
			args[string(name)] = value
		} else if strings.Contains(string(rawjson.Get(schema, "required")), `"`+string(name)+`"`) {
			args[string(name)] = filler
		}
	}
	return args
}

func TestGrantsConnectionsAndRatesAreEachPrincipalsOwn(t *testing.T) {
	t.Parallel()
	server := testbed.ServeHTTP(t, t.TempDir(), teamConfig(t))
	ada, bob, intern := connectAs(t, server, "ada"), connectAs(t, server, "bob"), connectAs(t, server, "intern")
	if ada.Execute("mock.pid", nil).OK() == bob.Execute("mock.pid", nil).OK() {
		t.Error("two principals share a per_principal server")
	}
	handle := ada.Execute("mock.load", object{"path": testbed.WriteFile(t, "log", testbed.LogWithOneFailure(1000))}).Handle()
	for _, other := range []*testbed.HTTPClient{bob, intern} {
		other.Call("tool_view", object{"handle": handle}).Refused("ARTIFACT_NOT_FOUND")
		seen := other.Execute("weaver.get_context_pack", object{"purpose": "answer", "topic": "certificate"}).OK() +
			other.Execute("weaver.query_memory_events", nil).OK() + other.Execute("weaver.query_audit_logs", nil).OK()
		if strings.Contains(seen, fatal) || strings.Contains(seen, handle) {
			t.Errorf("another principal sees %s", seen)
		}
	}
	intern.Execute("mock.tally", nil).Refused("PERMISSION_DENIED")
	intern.Execute("weaver.list_agents", nil).Refused("PERMISSION_DENIED", "admin:read")
	if text := intern.Browse("add one to a counter").OK() + intern.Execute("weaver.list_agent", nil).Text(); strings.Contains(text, "mock.tally") || strings.Contains(text, "list_agents") {
		t.Errorf("a closed tool is shown: %s", text)
	}
	testbed.Eventually(t, "the rate limit bites", func() bool {
		return strings.HasPrefix(intern.Execute("mock.say", object{"text": "hi"}).Text(), "RATE_LIMITED")
	})

	thief := server.Client(t, token("bob"))
	thief.Header.Set(protocol.HeaderSession, ada.Header.Get(protocol.HeaderSession))
	for client, want := range map[*testbed.HTTPClient]int{thief: http.StatusNotFound, server.Client(t, "wrong"): http.StatusUnauthorized} {
		if status, _ := client.Status(http.MethodPost, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)); status != want {
			t.Errorf("status %d, want %d", status, want)
		}
	}
}

func TestProbesAndMetricsOverTLS(t *testing.T) {
	t.Parallel()
	issuer := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer issuer.Close()
	server := testbed.ServeHTTP(t, t.TempDir(), testbed.With(teamConfig(t), "tls", pemFiles(t, issuer.TLS.Certificates[0])), "--log-format", "json")
	for _, c := range []struct {
		path    string
		headers []string
		want    int
	}{
		{"/healthz", nil, 200}, {"/readyz", nil, 200}, {"/mcp", nil, 401}, {"/metrics", nil, 200},
		{"/metrics", []string{"X-Forwarded-For", "elsewhere"}, 401},
		{"/metrics", []string{"Authorization", "Bearer " + token("bob")}, 403},
		{"/metrics", []string{"Authorization", "Bearer " + token("ada")}, 200},
	} {
		if status, body := get(t, issuer.Client(), server.Base+c.path, c.headers...); status != c.want {
			t.Errorf("%s %v: %d %.100s", c.path, c.headers, status, body)
		}
	}
	if first, _, _ := strings.Cut(server.Log(), "\n"); !rawjson.Valid([]byte(first)) {
		t.Errorf("the log is not JSON: %s", first)
	}
}

func pemFiles(t *testing.T, certificate tls.Certificate) object {
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	return object{
		"cert_file": testbed.WriteFile(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}))),
		"key_file":  testbed.WriteFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))),
	}
}

func TestAReloadDropsNoCall(t *testing.T) {
	t.Parallel()
	r := prepareRig(t, nil)
	config := teamConfig(t)
	config["mcpServers"] = object{"kept": testbed.Mock(t), "removed": r.config["mcpServers"].(object)["mock"]}
	server := testbed.ServeHTTP(t, r.state, config)
	reload := func(config any, logged string) {
		t.Helper()
		if err := os.WriteFile(server.ConfigFile(), testbed.Marshal(t, config), 0o600); err != nil {
			t.Fatal(err)
		}
		server.Signal(syscall.SIGHUP)
		testbed.Eventually(t, "the log says "+logged, func() bool { return strings.Contains(server.Log(), logged) })
	}
	ada, bob := connectAs(t, server, "ada"), connectAs(t, server, "bob")
	pid := ada.Execute("kept.pid", nil).OK()
	reload(object{"mode": "sideways"}, "old config stays")

	var running sync.WaitGroup
	var slow testbed.Reply
	running.Go(func() { slow = ada.Execute("removed.wait", object{"steps": 30}) })
	testbed.Eventually(t, "the call is running", func() bool { return len(r.received(protocol.CallTool)) == 1 })
	config["mcpServers"] = object{"kept": testbed.Mock(t), "added": testbed.Mock(t)}
	config["principals"] = config["principals"].([]object)[:1]
	config["policies"] = []object{{"name": "No counting", "tools": []string{"*.tally"}, "decision": "block"}}
	reload(config, "config reloaded")

	ada.Execute("kept.pid", nil).OK(pid)
	ada.Execute("added.tally", nil).Refused("POLICY_DENIED")
	ada.Execute("removed.pid", nil).Refused("TOOL_NOT_FOUND")
	if status, _ := bob.Status(http.MethodDelete, nil); status != http.StatusUnauthorized {
		t.Errorf("a removed principal gets %d", status)
	}
	running.Wait()
	slow.OK("waited")
}

func TestReplicasOnPostgreSQLAreOne(t *testing.T) {
	t.Parallel()
	database := pgtest.Start(t)
	config := testbed.With(teamConfig(t), "store", object{"url": database.URL})
	config["policies"] = []object{{"name": "Second look", "tools": []string{"mock.deploy"}, "decision": "review"}}
	servers := []*testbed.HTTPServer{testbed.ServeHTTP(t, t.TempDir(), config), testbed.ServeHTTP(t, t.TempDir(), config)}
	ada := []*testbed.HTTPClient{connectAs(t, servers[0], "ada"), connectAs(t, servers[1], "ada")}
	handle := ada[0].Execute("mock.load", object{"path": testbed.WriteFile(t, "log", testbed.LogWithOneFailure(1000))}).Handle()
	ada[0].Execute("weaver.record_memory", object{"text": "Renew in May"}).OK()
	ada[1].Call("tool_view", object{"handle": handle, "grep": "FATAL"}).OK(fatal)
	ada[1].Execute("weaver.query_memory_events", object{"query": "renew"}).OK("Renew in May")

	// One approval, and eight calls that race for it on both replicas.
	id := regexp.MustCompile(`approve ([\w-]+)`).FindStringSubmatch(ada[0].Execute("mock.deploy", nil).Refused("APPROVAL_REQUIRED"))[1]
	kv, err := backend.Open(t.Context(), database.URL, t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer kv.Close()
	if err := approval.New(kv, audit.NewLog(kv, audit.Options{})).Decide(t.Context(), "acme", id, true, "a person"); err != nil {
		t.Fatal(err)
	}
	var racing sync.WaitGroup
	replies := make([]string, 8)
	for i := range replies {
		racing.Go(func() { replies[i] = ada[i%2].Execute("mock.deploy", nil).Text() })
	}
	racing.Wait()
	if all := strings.Join(replies, "\n"); strings.Count(all, "deploy got") != 1 || strings.Count(all, "APPROVAL_REQUIRED") != 7 {
		t.Errorf("the replies:\n%s", all)
	}
}
