package compat

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/oauth"
	"contextweaver/internal/mcp/oauth/oauthtest"
	"contextweaver/internal/store"
)

var newFixture = flag.String("write", "", "add a fixture to testdata under this `number`, such as 002")

// serverCommand is on the PATH only while a fixture is written, so a reader knows its tools from the store alone.
const serverCommand = "contextweaver-fixture-server"

// TestWriteFixture keeps what it writes only with -write.
func TestWriteFixture(t *testing.T) {
	kept := filepath.Join("testdata", *newFixture)
	if _, err := os.Stat(kept); *newFixture != "" && (err == nil || !regexp.MustCompile(`^\d{3}$`).MatchString(*newFixture)) {
		t.Fatalf("-write needs three digits that are not in testdata yet; a fixture is never replaced")
	}
	draft, s := t.TempDir(), site{t, t.TempDir(), baseConfig("Deployments need finance.")}
	q := quiz{Config: s.config, Questions: s.fill()}
	s.run("export", filepath.Join(draft, exportFile))
	pack(t, s.stateDir, filepath.Join(draft, stateFile))
	checkCoverage(t, draft)

	for i, output := range (site{t, unpack(t, draft), q.Config}).ask(q.Questions) {
		if json.Valid([]byte(output)) {
			must(t, decode([]byte(output), &q.Questions[i].Answer))
			dropPassing(q.Questions[i].Answer)
		}
	}
	data, err := json.MarshalIndent(q, "", "\t")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(draft, questionsFile), append(data, '\n'), 0o644))
	if *newFixture != "" && !t.Failed() {
		must(t, os.CopyFS(kept, os.DirFS(draft)))
	}
}

// dropPassing takes out of an answer what is not stored, but follows from the clock, a port, or a ranking that may improve.
func dropPassing(answer any) {
	switch answer := answer.(type) {
	case object:
		for key := range strings.FieldsSeq("since until expires model score confidence note") {
			delete(answer, key)
		}
		for _, value := range answer {
			dropPassing(value)
		}
	case []any:
		for _, value := range answer {
			dropPassing(value)
		}
	}
}

func pack(t *testing.T, stateDir, path string) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	must(t, archive.AddFS(os.DirFS(stateDir)))
	must(t, archive.Close())
	must(t, os.WriteFile(path, packed.Bytes(), 0o644))
}

func baseConfig(reason string) object {
	return object{
		"mcpServers": object{"shop": object{"command": serverCommand}},
		"builtins":   []string{"context", "episodes", "admin"},
		"workspace":  "fixture",
		"store":      object{"retention": "36500d", "event_retention": "36500d"},
		"policies": []object{
			{"name": "Cost limit", "tools": []string{"shop.deploy"}, "decision": "review", "reason": reason},
			{"name": "No crashes", "tools": []string{"shop.crash"}, "decision": "block"},
		},
	}
}

// fill has the gateway store something of every kind, and returns the questions that find it.
func (s site) fill() []question {
	t := s.t
	work, path := t.TempDir(), os.Getenv("PATH")
	must(t, os.Symlink(testbed.Mock(t)["command"].(string), filepath.Join(work, serverCommand)))
	must(t, os.WriteFile(filepath.Join(work, "mail.log"), []byte(testbed.LogWithOneFailure(2000)), 0o600)) // three chunks
	must(t, os.WriteFile(filepath.Join(work, "old.log"), []byte(testbed.LogWithOneFailure(200)), 0o600))
	t.Setenv("PATH", work+string(filepath.ListSeparator)+path)
	defer t.Setenv("PATH", path)
	serve := func(config object) *testbed.Client {
		cmd := testbed.Command(t, "serve", s.stateDir, testbed.With(config, "embeddings", embeddings(serveEmbeddings(t, "[0.6, 0.8]"))))
		cmd.Dir = work
		return testbed.Start(t, cmd).Initialize(object{})
	}

	// An earlier policy, and a result that evicts another, which a sweep has yet to drop.
	earlier := baseConfig("An earlier reason.")
	earlier["store"].(object)["max_bytes"] = len(testbed.LogWithOneFailure(2000))
	g := serve(earlier)
	g.Execute("shop.load", object{"path": "old.log"}).Handle()
	g.Execute("shop.load", object{"path": "mail.log"}).Handle()
	g.Close()

	s.serveATeam()
	g = serve(s.config)
	questions := append(useTools(g), useEpisodes(g)...)
	blocked := field(g.Execute("weaver.record_memory", object{"text": "The moon is made of cheese."}), "memory_id")
	g.Close()
	s.run("memory", "block", blocked)
	s.run("audit", "verify") // It seals the events so far, and the next stays a receipt.
	s.run("call", "weaver.query_audit_logs", "{}")
	signIn(t, s.stateDir)

	return append([]question{
		{About: "totals", Command: []string{"stats", "--since", "36500d", "--json"}, Holds: []string{"shop.load"}},
		weaver("events", "query_audit_logs", `{"days_back": 36500, "limit": 200}`, `"tool_id":"shop.load"`, `"decision":"block"`),
		{About: "a blocked memory", Command: []string{"memory", "list", "moon", "--status", "blocked", "--json"}, Holds: []string{blocked}},
	}, questions...)
}

// serveATeam signs a principal in, and gives labelled data to it and to the owner's shell.
func (s site) serveATeam() {
	const token = "the-token-of-a-principal"
	s.config = testbed.With(s.config, "guard", object{"labels": object{"private": []string{"shop.say", "shell.*"}}})
	s.run("run", "--", "echo", "hello")
	team := testbed.With(s.config, "principals", []object{{"name": "ada", "token": token, "permissions": []string{"admin:read"}}})
	server := testbed.ServeHTTP(s.t, s.stateDir, team)
	server.Client(s.t, token).Initialize(object{}).Execute("shop.say", object{"text": "check"}).OK("check")
	response, err := http.PostForm(server.Base+"/dashboard/sign-in", url.Values{"token": {token}}) //nolint:noctx // on loopback
	must(s.t, err)
	defer response.Body.Close()
	testbed.Eventually(s.t, "the gateway is on the roster", func() bool {
		return strings.Contains(s.run("export", "-"), base64.StdEncoding.EncodeToString([]byte(store.Key("row", "gateways")))[:16])
	})
	server.Terminate()
	server.Wait()
}

func weaver(about, tool, args string, holds ...string) question {
	return question{About: about, Command: []string{"call", "weaver." + tool, args, "--max-tokens", "20000"}, Holds: holds}
}

func field(reply testbed.Reply, name string) string {
	return rawjson.GetString([]byte(reply.OK()), name)
}

func useTools(g *testbed.Client) []question {
	g.Browse("zugzwang")
	g.Execute("shop.say", object{"text": "check"}).OK("check")
	g.Execute("shop.deploy", object{"service": "mail", "monthly_cost": 12000}).Refused("APPROVAL_REQUIRED")
	g.Execute("shop.crash", object{}).Refused("POLICY_DENIED")
	for _, day := range []string{"Monday", "Tuesday"} {
		g.Execute("weaver.record_memory", object{"text": "Releases go out on " + day + ".", "key": "release day", "memory_kind": "decision"}).OK()
	}
	pack := g.Execute("weaver.get_context_pack", object{"purpose": "planning", "topic": "releases"}).Handle()
	g.Execute("weaver.configure_embeddings", object{"provider": "spare"}).OK()
	g.Execute("weaver.generate_embedding", object{"text": embeddedText}).OK()
	return []question{
		{About: "a remembered tool list", Command: []string{"browse", "--path", "/shop"}, Holds: []string{"shop.order(part, quantity: int)"}},
		{About: "a lesson", Command: []string{"browse", "zugzwang"}, Holds: []string{"shop.say("}},
		{About: "an approval", Command: []string{"approvals", "--json"}, Holds: []string{"shop.deploy", "12000"}},
		weaver("a policy's version", "query_policies", `{}`, `"version":2`),
		weaver("memories", "query_memory_events", `{"query": "releases", "memory_kind": "decision", "days_back": 36500}`, "Tuesday"),
		weaver("observed memories", "query_memory_events", `{"query": "FATAL certificate", "trust_level": "observed", "days_back": 36500, "limit": 1}`, "has expired"),
		{About: "a pack", Command: []string{"view", pack}, Holds: []string{"Releases go out on Tuesday."}},
		weaver("the chosen provider and a cached vector", "generate_embedding", fmt.Sprintf(`{"text": %q}`, embeddedText), `"provider":"spare"`, `"embedding":[0.`),
	}
}

func useEpisodes(g *testbed.Client) []question {
	var ids []string
	var log string
	for range 3 {
		id := field(g.Execute("weaver.create_episode", object{"task_description": "Find why mail is late", "domain": "mail", "tags": []string{"urgent"}}), "episode_id")
		log = g.Call("tool_execute", object{"tool_id": "shop.load", "args": object{"path": "mail.log"}, "episode": id}).Handle()
		g.Call("tool_execute", object{"tool_id": "shop.order", "args": object{"part": "certificate", "quantity": 1}, "episode": id}).OK()
		g.Execute("weaver.checkpoint_episode", object{"episode_id": id, "note": "Ordered a new one."}).OK() // which holds the log
		g.Execute("weaver.complete_episode", object{"episode_id": id, "outcome": "success"}).OK()
		ids = append(ids, id)
	}
	g.Execute("weaver.add_episode_relationship", object{"from_episode_id": ids[1], "to_episode_id": ids[0], "reason": "the same relay"}).OK()
	pattern := regexp.MustCompile(`"pattern_id":"([^"]+)"`).FindStringSubmatch(g.Execute("weaver.analyze_patterns", object{"domain": "mail"}).OK("pattern_id"))[1]
	session := field(g.Execute("weaver.record_recommendation_session", object{"pattern_ids": []string{pattern}}), "session_id")
	g.Execute("weaver.record_recommendation_feedback", object{"session_id": session, "outcome": "success"}).OK()
	open := field(g.Execute("weaver.record_recommendation_session", object{"pattern_ids": []string{pattern}}), "session_id")

	first, lines := fmt.Sprintf(`{"episode_id": %q}`, ids[0]), strings.SplitAfter(testbed.LogWithOneFailure(2000), "\n")
	return []question{
		{About: "a held artifact, across its chunks", Command: []string{"view", log, "--grep", "message (0|1999) |FATAL"}, Holds: []string{"1:" + lines[0], "1001:" + lines[1000], "2000:" + lines[1999]}},
		{About: "an artifact's line index", Command: []string{"view", log, "--lines", "1999-"}, Holds: []string{lines[1998] + lines[1999]}},
		weaver("an episode", "get_episode", first, "Find why mail is late", `"outcome":"success"`, "urgent"),
		weaver("its steps", "get_episode_timeline", first, log, "Ordered a new one."),
		weaver("its link", "get_episode_relationships", first, ids[1], "the same relay"),
		weaver("episodes by tag", "query_memory", `{"tags": ["urgent"]}`, ids...),
		weaver("counts of episodes", "get_episode_stats", `{}`, `"success":3`),
		weaver("a pattern", "analyze_patterns", `{"domain": "mail", "days_back": 36500, "limit": 1}`, pattern, "shop.order"),
		weaver("feedback", "get_recommendation_stats", `{}`, `"sessions":2`),
		weaver("a session that awaits feedback", "record_recommendation_feedback", fmt.Sprintf(`{"session_id": %q, "outcome": "failure"}`, open), `"recorded":true`),
	}
}

// signIn stores a token that never needs renewing, since its issuer will be gone.
func signIn(t *testing.T, stateDir string) {
	server := oauthtest.Start(t, oauthtest.Options{OnToken: func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer"}`, accessToken)
		return true
	}})
	must(t, oauth.Login(t.Context(), oauth.Options{StateDir: stateDir, Server: "crm", URL: server.URL},
		oauth.LoginOptions{Visit: func(page string) { go oauthtest.Browse(page) }}))
}
