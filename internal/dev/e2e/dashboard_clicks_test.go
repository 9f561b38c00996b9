package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"contextweaver/internal/dev/testbed"
)

func TestASecondClickDecidesNoOtherCall(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	r := newRig(t, object{"policies": []object{{"name": "Writes", "tools": []string{"mock.save"}, "decision": "review"}}})
	file := testbed.WriteFile(t, "notes", "")
	save := func(n int) testbed.Reply {
		args := object{"path": file, "content": fmt.Sprintf("first \"line\"\nversion %d", n)}
		return r.Call("tool_execute", object{"tool_id": "mock.save", "args": args, "intent": "tidy the notes"})
	}
	for n := range 3 {
		save(n).Refused("APPROVAL_REQUIRED")
	}
	b.load(200, chromedp.Navigate(startDashboard(t, r)))
	b.visit(200, "approvals")
	b.want(pageText, "tidy the notes", "first \"line\"\nversion 0")

	b.doubleClick("Approve once")
	b.want(pageText, "of mock.save was approved by local")
	b.press(200, "Back to the list")
	b.resize(360)
	b.doubleClick("Deny")
	b.want(pageText, "of mock.save was denied by local")
	b.press(200, "Back to the list")
	b.want(`"[" + document.querySelectorAll("article").length + "]"`, "[1]")
	for n := range 3 {
		save(n)
	}
	r.wantRuns("save", 1)

	b.visit(200, "audit?outcome=denied")
	b.want(rowCount+` + document.querySelector("tbody .tag").className`, "[1]", "denied")
	b.press(200, "The held call")
	b.want(pageText, "tidy the notes", "The tool did not run")
	b.press(200, "Its decision")
	b.want(pageText, "local denied a call")
}

func TestAMemoryIsWithdrawnOnlyAfterAQuestion(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	r := newRig(t, object{"builtins": []string{"context"}, "workspace": "harbour"})
	for _, key := range []string{"zanzibar", "oslo"} {
		r.Execute("weaver.record_memory", object{"key": key, "text": "The ferry leaves from " + key[:2]}).OK()
	}
	b.load(200, chromedp.Navigate(startDashboard(t, r)))
	for _, width := range []int64{360, 1280} {
		b.resize(width)
		b.visit(200, "memories?q=zanzibar")
		b.want(pageText, "in harbour")
		b.doubleClick("Redact…")
		b.want(pageText, "This cannot be undone", "zanzibar")
	}
	r.Execute("weaver.query_memory_events", object{"query": "ferry"}).OK("zanzibar")
	b.doubleClick("Redact for good")
	b.want(pageText, "is redacted")
	b.press(200, "Back to the list")
	b.want("location.search", "q=zanzibar")

	b.visit(200, "memories")
	b.wantNot(pageText, "zanzibar")
	b.doubleClick("Verify")
	b.visit(200, "audit")
	b.want(pageText, "local redacted memory mem_", "local verified memory mem_")
	b.visit(200, "calls?q=zanzibar")
	b.want(pageText, "Nothing fits")
}
