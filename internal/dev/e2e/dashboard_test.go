package e2e

import (
	"bufio"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"contextweaver/gateway"
	"contextweaver/internal/dev/testbed"
)

// startDashboard runs the dashboard on a rig's store, and returns its link.
func startDashboard(t *testing.T, r *rig) string {
	t.Helper()
	cmd := testbed.Command(t, "dashboard", r.state, r.config)
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	})
	link, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(link)
}

func TestTheDashboardInABrowser(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x><script>alert(1)</script>`
	b := newBrowser(t)
	r := newRig(t, object{"policies": deploymentPolicies()})
	deploy := func() testbed.Reply { return r.Execute("mock.deploy", object{"monthly_cost": 2000, "service": markup}) }
	r.Execute(markup, nil).Refused("TOOL_NOT_FOUND")
	summary := r.load(markup + "\n" + testbed.LogWithOneFailure(3000)).OK("FATAL")
	deploy().Refused("APPROVAL_REQUIRED")
	link := startDashboard(t, r)
	home, _, _ := strings.Cut(link, "?")

	b.load(401, chromedp.Navigate(home))
	b.load(401, chromedp.Navigate(link+"x"))
	b.load(200, chromedp.Navigate(link))
	b.want(`"[" + location.search + document.cookie + "]"`, "[]")
	b.want(pageText, "Net tokens saved", markup)
	b.want(`"[" + document.querySelectorAll("img, script").length + "]"`, "[0]")

	b.tabTo("mock.load")
	b.load(200, chromedp.KeyEvent(kb.Enter))
	b.want(`document.querySelector("#raw").innerText`, markup, "Bytes 0 to 65,536")
	b.want(`document.querySelector("#sent pre").textContent`, summary)
	b.tabTo("Next")
	b.load(200, chromedp.KeyEvent(kb.Enter))
	b.want(pageText, "Bytes 65,536 to")

	b.load(200, chromedp.Navigate(home+"approvals"))
	r.wantRuns("deploy", 0)
	b.tabTo("Approve once")
	b.load(200, chromedp.KeyEvent(kb.Enter))
	b.want(pageText, "of mock.deploy was approved by local")
	deploy().OK("deploy got")
	deploy().Refused("APPROVAL_REQUIRED")
	r.wantRuns("deploy", 1)

	for path, text := range map[string]string{"audit": "Second look", "browse?q=deploy": "mock.deploy", "calls": "mock.load", "episodes": "Episodes"} {
		b.load(200, chromedp.Navigate(home+path))
		b.want(pageText, text)
	}
	b.load(200, chromedp.Navigate(home+"memories"))
	b.tabTo("Verify")
	b.load(200, chromedp.KeyEvent(kb.Enter))
	b.want(pageText, "is verified.")

	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
	request.Host = "rebound.example"
	if status := statusOf(t, request); status != http.StatusForbidden {
		t.Errorf("another Host got %d", status)
	}
}

// statusOf follows no redirect.
func statusOf(t *testing.T, request *http.Request) int {
	t.Helper()
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestATeamsDashboardKeepsToPermissionsAndTenants(t *testing.T) {
	t.Parallel()
	config := testbed.With(teamConfig(t), "policies", deploymentPolicies())
	config["principals"] = append(config["principals"].([]object),
		object{"name": "reader", "token": token("reader"), "tenant": "acme", "permissions": []string{"admin:read"}},
		object{"name": "narrow", "token": token("narrow"), "tenant": "acme", "permissions": []string{"admin:write"}, "tools": []string{"mock.say"}})
	server := testbed.ServeHTTP(t, t.TempDir(), config)
	ada := connectAs(t, server, "ada")
	episode := regexp.MustCompile(`"episode_id":\s*"(.+?)"`).FindStringSubmatch(ada.Execute("weaver.create_episode", object{"task_description": "ship", "domain": "ops", "task_type": "other"}).OK())[1]
	ada.Execute("mock.deploy", object{"monthly_cost": 2000}).Refused("APPROVAL_REQUIRED")
	find := func(path, pattern string) string {
		_, body := get(t, http.DefaultClient, server.Base+path, "Authorization", "Bearer "+token("ada"))
		return regexp.MustCompile(pattern).FindString(body)
	}
	approve, call := find("/dashboard/approvals", `/dashboard/approvals/[^"]+/approve`), find("/dashboard/audit", `/dashboard/calls/[^"]+`)
	ada.Execute("mock.load", object{"path": testbed.WriteFile(t, "log", testbed.LogWithOneFailure(500))}).OK("FATAL")
	private := find("/dashboard/calls", `/dashboard/calls/[^"]+`) // the server is per_principal
	for who, want := range map[string]bool{"ada": true, "reader": false} {
		if _, body := get(t, http.DefaultClient, server.Base+private, "Authorization", "Bearer "+token(who)); strings.Contains(body, "FATAL") != want {
			t.Errorf("%s sees ada's result: %v", who, !want)
		}
	}
	for _, c := range []struct {
		who, method, path, site string
		status                  int
	}{
		{"nobody", "GET", "/dashboard/", "", 401},
		{"nobody", "GET", "/dashboard/?token=" + token("ada"), "", 401},
		{"bob", "GET", "/dashboard/", "", 403},
		{"reader", "GET", "/dashboard/?days=90", "", 200},
		{"reader", "GET", "/dashboard/?days=0", "", 400},
		{"reader", "GET", "/dashboard/episodes/" + episode, "", 200},
		{"rival", "GET", "/dashboard/episodes/" + episode, "", 404},
		{"ada", "GET", call, "", 200},
		{"reader", "GET", call, "", 404},
		{"narrow", "GET", call, "", 404},
		{"rival", "GET", call, "", 404},
		{"reader", "POST", approve, "", 403},
		{"rival", "POST", approve, "", 404},
		{"narrow", "POST", approve, "", 404},
		{"ada", "GET", approve, "", 405},
		{"ada", "POST", approve, "cross-site", 403},
		{"ada", "POST", approve, "same-site", 403},
		{"ada", "POST", approve, "same-origin", 303},
		{"ada", "POST", approve, "", 303},
		{"ada", "POST", strings.TrimSuffix(approve, "approve") + "deny", "", 409},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), c.method, server.Base+c.path, nil)
		request.Header = http.Header{"Authorization": {"Bearer " + token(c.who)}, "Sec-Fetch-Site": {c.site}}
		if status := statusOf(t, request); status != c.status {
			t.Errorf("%+v: got %d", c, status)
		}
	}

	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.PostForm(server.Base+"/dashboard/sign-in", url.Values{"token": {token("reader")}})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	cookie := response.Cookies()[0]
	status, _ := get(t, client, server.Base+"/dashboard/", "Cookie", cookie.Name+"="+cookie.Value)
	if status != http.StatusOK || !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode {
		t.Errorf("signing in gave %v, and then %d", cookie, status)
	}
}

func TestNoDashboardIsOpenToAgentsOrToTheNetwork(t *testing.T) {
	t.Parallel()
	config := object{"mcpServers": object{"mock": testbed.Mock(t)}}
	server := testbed.ServeHTTP(t, t.TempDir(), config)
	if status, _ := get(t, http.DefaultClient, server.Base+"/dashboard"); status != http.StatusNotFound {
		t.Errorf("with no principals the dashboard gave %d", status)
	}
	g, err := gateway.Open(t.Context(), gateway.Options{Config: string(testbed.Marshal(t, config)), StateDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	if err := g.ServeDashboard(t.Context(), publicListener{net.IPv4zero}, func(string) {}); err == nil || !strings.Contains(err.Error(), "loopback") {
		t.Errorf("beyond loopback: %v", err)
	}
}
