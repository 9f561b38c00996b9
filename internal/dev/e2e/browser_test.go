package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"contextweaver/internal/dev/testbed"
)

// pageText is the expression of all that a page says.
const pageText = "document.body.innerText"

// A browser is a tab of headless Chromium.
type browser struct {
	t   *testing.T
	tab context.Context
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		testbed.Missing(t, "chromium is not on PATH")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("ignore-certificate-errors", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return browser{t, ctx}
}

// load takes a step that leads to a new page, which must come with that status.
func (b browser) load(status int64, step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if response, err := chromedp.RunResponse(b.tab, step); err != nil || response.Status != status {
		b.t.Fatalf("got %+v, %v; want status %d", response, err, status)
	}
}

// want checks that a JavaScript expression gives a text with each of parts.
func (b browser) want(expression string, parts ...string) {
	b.t.Helper()
	text, err := chromedp.Run(b.tab, chromedp.Evaluate[string](expression))
	for _, part := range parts {
		if err != nil || !strings.Contains(text, part) {
			b.t.Fatalf("%s lacks %q: %.2000s (%v)", expression, part, text, err)
		}
	}
}

// tabTo presses Tab until the focus is on a label.
func (b browser) tabTo(label string) {
	b.t.Helper()
	for range 30 {
		if err := chromedp.Do(b.tab, chromedp.KeyEvent(kb.Tab)); err != nil {
			b.t.Fatal(err)
		}
		if text, _ := chromedp.Run(b.tab, chromedp.Evaluate[string]("document.activeElement.innerText")); text == label {
			return
		}
	}
	b.t.Fatalf("the keyboard does not reach %q", label)
}

// visit opens a page of the dashboard that is open.
func (b browser) visit(status int64, path string) {
	b.t.Helper()
	b.load(status, chromedp.Evaluate[chromedp.Void](fmt.Sprintf("location.href = %q", "/dashboard/"+path)))
}

// control is the expression of the first link or button whose text starts with label.
func control(label string) string {
	return fmt.Sprintf(`[...document.querySelectorAll("main a, button")].find(e => e.innerText.startsWith(%q))`, label)
}

// press follows a link, or submits a form.
func (b browser) press(status int64, label string) {
	b.t.Helper()
	b.load(status, chromedp.Evaluate[chromedp.Void](control(label)+".click()"))
}

// fill sets a field of the page's form.
func (b browser) fill(name, value string) {
	b.t.Helper()
	b.want(fmt.Sprintf(`document.querySelector("main [name=%s]").value = %q`, name, value), value)
}

func (b browser) wantNot(expression, part string) {
	b.t.Helper()
	text, err := chromedp.Run(b.tab, chromedp.Evaluate[string](expression))
	if err != nil || strings.Contains(text, part) {
		b.t.Fatalf("%s has %q: %.2000s (%v)", expression, part, text, err)
	}
}

// doubleClick clicks a control with the mouse, and the same spot again once the next page has come.
// No slower click could do more harm. It fails if any change stands under that spot.
func (b browser) doubleClick(label string) {
	b.t.Helper()
	spot, err := chromedp.Run(b.tab, chromedp.Evaluate[[2]float64](fmt.Sprintf(
		`{ const e = %s; e.scrollIntoView({block: "nearest"}); const r = e.getBoundingClientRect(); [r.x + r.width/2, r.y + r.height/2] }`, control(label))))
	if err != nil {
		b.t.Fatal(err)
	}
	b.load(200, chromedp.MouseClickXY(spot[0], spot[1]))
	b.want(fmt.Sprintf(`String(document.elementFromPoint(%f, %f)?.closest("button:enabled")?.innerText)`, spot[0], spot[1]), "undefined")
}

// resize sets the window's width.
func (b browser) resize(width int64) {
	b.t.Helper()
	if err := chromedp.Do(b.tab, chromedp.EmulateViewport(width, 800)); err != nil {
		b.t.Fatal(err)
	}
}
