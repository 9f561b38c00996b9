package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"testing"

	"contextweaver/internal/dev/testbed"
)

// serveInvoices writes a long table in which each button asks for confirmation.
func serveInvoices(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, `<!doctype html><title>Invoices</title><p role=status id=outcome></p>
<dialog id=sure><p id=question></p>
<button onclick="outcome.textContent = 'Done: ' + question.textContent; sure.close()">Confirm</button></dialog>
<script>function ask(text) { question.textContent = text; sure.showModal() }</script>
<table><thead><tr><th>No<th>Actions<tbody>`)
	for n := 7000; n < 7080; n++ {
		fmt.Fprintf(w, "<tr><td>INV-%d<td>", n)
		for _, action := range []string{"Remind", "Void"} {
			fmt.Fprintf(w, `<button onclick="ask('%s INV-%d')">%[1]s</button>`, action, n)
		}
	}
}

func TestAPageCanBeWorkedFromItsSummaries(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		testbed.Missing(t, "chromium is not on PATH")
	}
	site := httptest.NewServer(http.HandlerFunc(serveInvoices))
	defer site.Close()
	args := []string{
		testbed.NodeModule(t, "@playwright/mcp/cli.js"),
		"--headless", "--isolated", "--no-sandbox", "--executable-path", chromium, "--output-dir", t.TempDir(),
	}
	c := testbed.Serve(t, t.TempDir(), object{"mcpServers": object{"web": object{"command": "node", "args": args}}})
	look := func(intent string, parts ...string) string {
		call := object{"tool_id": "web.browser_snapshot", "intent": intent}
		return c.Call("tool_execute", call).OK(append(parts, "artifact:")...)
	}
	click := func(summary, button string) {
		ref := regexp.MustCompile(`button "` + button + `"[^\n=]*\[ref=(\w+)\]`).FindStringSubmatch(summary)
		if ref == nil {
			t.Fatalf("no %s button in %s", button, summary)
		}
		c.Execute("web.browser_click", object{"target": ref[1]}).OK()
	}

	c.Execute("web.browser_navigate", object{"url": site.URL}).OK()
	click(look("the Void button of INV-7041"), "Void")
	click(look("", "Void INV-7041"), "Confirm")
	look("INV-7003", "Done: Void INV-7041")
	c.Execute("web.browser_close", object{}).OK()
	if kept := recallMemories(t, c, ""); len(kept) > 0 {
		t.Errorf("what a closed page showed is remembered: %+v", kept)
	}
}
