package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/chromedp/chromedp"

	"contextweaver/internal/dev/testbed"
)

func TestACallsPageMarksWhatWasSentAndTriesOtherViews(t *testing.T) {
	t.Parallel()
	const marks = `[...document.querySelectorAll("mark")].map(m => "<" + m.textContent + ">").join("")`
	b := newBrowser(t)
	r := newRig(t, object{"builtins": []string{"episodes"}})
	var rows []object
	for n := range 3000 {
		rows = append(rows, object{"id": n, "city": fmt.Sprint("town-", n), "status": "paid"})
	}
	rows[2500]["status"] = "failed"
	r.load(string(testbed.Marshal(t, rows))).OK("failed")
	r.raw(object{"content": []object{{"type": "image", "mimeType": "image/png", "data": "AAAA"}}}).OK()
	episode := regexp.MustCompile(`ep_\w+`).FindString(r.Execute("weaver.create_episode", object{"task_description": "ship"}).OK())
	r.Execute("weaver.add_episode_step", object{"episode_id": episode, "tool": "make", "result": "linked in 3 s"}).OK()
	r.Close()
	b.load(200, chromedp.Navigate(startDashboard(t, r)))
	follow := func(text string) {
		b.load(200, chromedp.Click(fmt.Sprintf(`(//main//a[starts-with(., %q)])[last()]`, text)))
	}
	try := func(kind, text string) {
		b.load(200, chromedp.Evaluate[chromedp.Void](fmt.Sprintf(
			`{ const form = document.querySelector("main form"); form.try.value = %q; form.q.value = %q; form.submit() }`, kind, text)))
	}

	follow("mock.load")
	follow("byte ")
	b.want(marks, `<{"city":"town-2500","id":2500,"status":"failed"}>`)
	b.want(`{ const box = document.querySelector(":target").getBoundingClientRect(); String(box.top > 0 && box.top < innerHeight) }`, "true")

	const tried = `document.querySelector("#tried").innerText`
	try("intent", "the status of town-77")
	b.want(tried, "row 78")
	b.want(marks, `"town-77"`)
	try("sql", "select count(*) as paid from t where status = 'paid'")
	b.want(tried, "2999")
	try("sql", "selec")
	b.want(tried, "syntax error")
	try("grep", "town-1234")
	b.want(tried, "town-1234")
	try("search", "town-2999")
	b.want(tried, "id=2999")

	b.visit(200, "calls")
	follow("mock.raw")
	b.want(`document.querySelector("#sent").innerText`, "Images and other media")
	b.visit(200, "episodes/"+episode)
	follow("make")
	b.want(pageText, "linked in 3 s")
}
