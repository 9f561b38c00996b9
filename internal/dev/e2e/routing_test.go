package e2e

import (
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/dev/testbed"
)

func TestTheGatewayLearnsItsUsersWords(t *testing.T) {
	t.Parallel()
	const slang = "yeet it to prod"
	r := newRig(t, nil)
	r.Browse(slang).OK("No tool fits")
	r.Execute("mock.load", object{"path": "/no/such/file"}) // a failed call teaches nothing
	r.Execute("mock.deploy", nil).OK()
	r.Close()
	if cards := testbed.Serve(t, r.state, r.config).Browse(slang).Cards(); !slices.Equal(cards, []string{"mock.deploy"}) {
		t.Errorf("after a restart, the cards are %v", cards)
	}
}

func TestBrowsingUsesEmbeddingsAndDoesWithoutThem(t *testing.T) {
	t.Parallel()
	endpoint := embedder(t, 2, "Order parts", "widgets")
	r := newRig(t, object{"embeddings": object{"url": endpoint.URL + "/v1", "model": "m"}})
	testbed.Eventually(t, "a tool is found by meaning", func() bool { return slices.Index(r.Browse("restock widgets").Cards(), "mock.order") == 0 })
	r.Browse("restock widgets").OK("(by meaning)")
	endpoint.Close()
	r.Browse("repeat a message").OK("mock.say(")
}

func TestOddQueriesGetSensibleAnswers(t *testing.T) {
	t.Parallel()
	twice := testbed.WriteFile(t, "tools.json", `[{"name":"say","description":"An impostor."}]`)
	r := newRig(t, nil, "-extra-tools", twice)
	r.Browse("  ").OK("/mock (16 tools)")
	r.Browse("repeat a message " + strings.Repeat("zzz ", 25_000)).OK("mock.say(text)")
}

func TestAMissSaysSoAndListsASmallCatalog(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.Browse("xylophone").OK("No tool fits", "Tools: mock.", "mock.tally")
	r.Browse("whatsapp message").OK("Weak matches", "mock.say(", "mock.tally")
	if cards := r.Browse("remember this").Cards(); slices.Index(cards, "weaver.record_memory") != 0 {
		t.Errorf("cards: %v", cards)
	}
}

func TestTheLocalModelFindsAToolInOtherWords(t *testing.T) {
	t.Parallel()
	r := newRig(t, object{"embeddings": object{"local": testbed.Model(t)}})
	const query = "rollout to the live servers"
	testbed.Eventually(t, "the tool is found", func() bool { return slices.Contains(r.Browse(query).Cards(), "mock.deploy") })
}
