package e2e

import (
	"crypto/rand"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"contextweaver/internal/dev/testbed"
)

func TestAChangedToolIsReadAndTrustedInTheBrowser(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	c := newTurncoat(t, "hold", object{})
	c.turn()
	c.reopen()
	c.Execute("mock.add", object{}).Refused("APPROVAL_REQUIRED")
	b.load(200, chromedp.Navigate(startDashboard(t, c.rig)))
	b.visit(200, "insights")
	b.want(pageText, "mock is to be reviewed")
	b.visit(200, "servers")
	b.want(`[...document.querySelectorAll("ins")].map(e => e.innerText).join("")`, `Ask zanzibar.\u202e`)

	b.visit(409, "servers/mock/trust?hash=of-another-change")
	b.visit(200, "servers")
	b.doubleClick("Trust…")
	c.Execute("mock.add", object{}).Refused("APPROVAL_REQUIRED")
	b.doubleClick("Trust this change")
	b.want(pageText, "The tools of mock are trusted")
	c.Call("tool_hydrate", object{"tool_id": "mock.add"}).OK(planted)
	b.visit(200, "audit?outcome=tools_trusted")
	b.want(rowCount, "[1]")
}

func TestTheDashboardTellsOfTheAgentsServersAndNotItsOwn(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	r := prepareRig(t, object{"guard": object{"secrets": "mask"}})
	servers := r.config["mcpServers"].(object)
	servers["fickle"] = object{"command": "contextweaver-no-such-program"}
	r.Client = testbed.Serve(t, r.state, r.config)
	r.Browse("deploy").OK("fickle")
	r.load("DB_PASSWORD=" + rand.Text() + "7").OK("[secret:")
	r.Execute("mock.fail", nil)
	for _, lines := range []int{300, 301} {
		handle := r.load(testbed.LogWithOneFailure(lines)).Handle()
		r.Call("tool_view", object{"handle": handle, "lines": "1-", "max_tokens": 20000}).OK()
	}
	servers["fickle"] = testbed.Mock(t) // It starts for the dashboard.
	link := startDashboard(t, r)
	page, token, _ := strings.Cut(link, "?token=")
	testbed.Eventually(t, "the gateway reports", func() bool {
		_, body := get(t, http.DefaultClient, page, "Authorization", "Bearer "+token)
		return strings.Contains(body, "no-such-program")
	})

	b.load(200, chromedp.Navigate(link))
	b.want(`document.querySelector("td .down").closest("tr").innerText`, "fickle")
	b.visit(200, "servers")
	b.want(`document.querySelector("#fickle").innerText`, "Last error", "no-such-program")
	b.visit(200, "browse?q=deploy")
	b.want(pageText, "For an agent, fickle is down")
	b.visit(200, "insights")
	b.want(pageText, "mock.fail failed in 1 of 1", "Secrets masked in the results of mock.load: 1", "mock.load: views took", "No tampering found")

	r.Close()
	b.visit(200, "")
	b.want(pageText, "No gateway is serving an agent now")
}
