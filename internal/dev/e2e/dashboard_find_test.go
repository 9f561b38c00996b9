package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"contextweaver/internal/dev/testbed"
)

const rowCount = `"[" + document.querySelectorAll("tbody tr").length + "]"`

func TestACallIsFoundBySearchFiltersAndPages(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	r := newRig(t, object{"policies": deploymentPolicies()})
	r.Call("tool_execute", object{"tool_id": "mock.order", "args": object{"part": "Gasket-7", "quantity": 1}, "intent": "mend the pump"}).OK()
	r.load(testbed.LogWithOneFailure(1000)).OK("FATAL")
	r.Execute("mock.deploy", object{"monthly_cost": 20000}).Refused("POLICY_DENIED")
	r.Call("tool_execute", object{"tool_id": "mock.deploy", "args": object{"monthly_cost": 1}, "dry_run": true}).OK()
	for n := range 110 {
		r.Execute("mock.say", object{"text": fmt.Sprint("word-", n)}).OK()
	}
	r.Execute("mock.say", object{"text": "https://example.com/" + strings.Repeat("long", 500)}).OK()
	r.Close()
	b.load(200, chromedp.Navigate(startDashboard(t, r)))

	b.visit(200, "calls")
	b.fill("tool", "say")
	b.press(200, "Search")
	b.press(200, "Next page")
	b.press(200, "Next page")
	b.want(rowCount, "[11]")
	b.press(200, "Previous page")
	b.want(pageText, `"word-60"`)
	b.want("location.search", "tool=say")

	tomorrow := time.Now().UTC().AddDate(0, 0, 1).Format(time.DateOnly)
	for query, want := range map[string]string{
		"q=gasket-7":                  "mock.order",
		"q=pump&principal=local":      "mock.order",
		"q=fatal&until=" + tomorrow:   "mock.load",
		"outcome=refused&server=mock": "POLICY_DENIED",
		"outcome=dry_run":             "dry run",
	} {
		b.visit(200, "calls?"+query)
		b.want(rowCount+` + location.search + document.querySelector("tbody")?.innerText`, "[1]", want)
	}
	for query, want := range map[string]string{
		"calls?since=" + tomorrow: "Nothing fits",
		"calls?principal=nobody":  "Nothing fits",
		"calls?since=soon":        "is no time",
		"audit?q=finance":         "Cost limit",
	} {
		b.visit(200, query)
		b.want(pageText, want)
	}

	const outcomeFits = `String([...document.querySelectorAll("td.outcome")].every(e => e.getBoundingClientRect().right <= innerWidth))`
	for _, width := range []int64{1280, 360} {
		b.resize(width)
		for _, path := range []string{"", "audit", "servers", "insights", "browse", "episodes", "memories", "approvals", "calls"} {
			b.visit(200, path)
			b.want(`location.pathname + " overflows: " + (document.documentElement.scrollWidth > innerWidth)`, "overflows: false")
		}
		b.want(outcomeFits, "true")
		b.want(`"[" + new Set([...document.querySelectorAll("header nav a")].map(a => a.offsetTop)).size + "]"`, "[1]")
	}
}

func TestAnAdminSeesAllThatIsOpenToThemAndNoMore(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	config := teamConfig(t)
	config["mcpServers"].(object)["open"] = testbed.Mock(t)
	config["principals"] = append(config["principals"].([]object),
		object{"name": "narrow", "token": token("narrow"), "tenant": "acme", "permissions": []string{"admin:read"}, "tools": []string{"open.order"}})
	server := testbed.ServeHTTP(t, t.TempDir(), config)
	bob, ada := connectAs(t, server, "bob"), connectAs(t, server, "ada")
	bob.Call("tool_execute", object{"tool_id": "mock.say", "args": object{"text": "hi"}, "intent": "plan my resignation"}).OK()
	bob.Execute("open.order", anOrder).OK()
	for range 60 {
		bob.Execute("open.say", object{"text": "hi"}).OK()
	}
	testbed.Eventually(t, "bob's episode is stored", func() bool {
		return strings.Contains(bob.Execute("weaver.query_memory", object{}).OK(), "resignation")
	})
	deleted := regexp.MustCompile(`ep_\w+`).FindString(ada.Execute("weaver.create_episode", object{"task_description": "ship"}).OK())
	ada.Call("tool_execute", object{"tool_id": "open.say", "args": object{"text": "farewell"}, "episode": deleted}).OK()
	ada.Execute("weaver.delete_episode", object{"episode_id": deleted, "confirm": true}).OK()

	b.signIn(server.Base+"/dashboard/calls", "narrow")
	b.want(rowCount+" + "+pageText, "[1]", "open.order")
	b.press(401, "Sign out")

	b.signIn(server.Base+"/dashboard/episodes", "ada")
	b.wantNot(pageText, "resignation")
	b.visit(200, "episodes?q=resignation")
	b.want(pageText, "No episode fits")
	b.visit(200, "calls?q=farewell")
	b.press(200, "open.say")
	b.press(404, "episode")
	b.want(pageText, "This episode was deleted")
}

// signIn asks for a page, and gives a principal's token when it is told to.
func (b browser) signIn(link, name string) {
	b.t.Helper()
	b.load(401, chromedp.Navigate(link))
	b.fill("token", token(name))
	b.press(200, "Sign in")
	b.want(`location.href + "$"`, link+"$")
}
