package firewall

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"contextweaver/internal/base/tokens"
)

const handle = "artifact:7f3k9q2m8x1z"

// summarize also checks what must hold for every summary.
func summarize(t *testing.T, payload string, opts Options) Summary {
	t.Helper()
	got := Summarize([]byte(payload), opts)
	budget := opts.Budget
	if budget <= 0 {
		budget = defaultBudget
	}
	if n := tokens.Count(got.Text); n > budget || len(got.Text)*10 > budget*48 {
		t.Errorf("%d tokens and %d bytes for a budget of %d:\n%s", n, len(got.Text), budget, got.Text)
	}
	if !utf8.ValidString(got.Text+got.Overview) || strings.ContainsAny(got.Text+got.Overview, "\x00\x1b\r") {
		t.Errorf("not printable: %q", got.Text+got.Overview)
	}
	for _, f := range got.Facts {
		if !strings.Contains(got.Text, f.Text) || f.Line != 1+strings.Count(payload[:f.Offset], "\n") {
			t.Errorf("fact %+v is misplaced, or not in:\n%s", f, got.Text)
		}
	}
	if diff := cmp.Diff(got, Summarize([]byte(payload), opts)); diff != "" {
		t.Errorf("not deterministic:\n%s", diff)
	}
	return got
}

func TestTheAnswerIsKept(t *testing.T) {
	rows := orders(2000)
	envelope := `{"total": 18452, "data": {"orders": ` + array(rows) + `}, "next": "eyJwIjoyfQ"}`
	trace := "ERROR job crashed\r\nTraceback (most recent call last):\r\n" + strings.Repeat("  File \"app/worker.py\", line 12, in run\r\n", 40) + "KeyError: 'tenant'"
	tests := []struct {
		name, payload, intent string
		want                  []string
	}{
		{"header above JSON", "Done.\n" + array(rows), "", []string{"Done.", "2000 rows", "id=9007199254743393", "cents=-73100", "9007199254740993 to 9007199254744991"}},
		{"envelope", envelope, "", []string{"total=18452", "next=eyJwIjoyfQ", "row 1201", "state=chargeback"}},
		{"JSON in a string", `{"body": ` + strconv.Quote(envelope) + `}`, "", []string{"eyJwIjoyfQ", "state=chargeback"}},
		{"log in a string", `{"out": ` + strconv.Quote(serviceLog(900, "FATAL disk is gone")) + `}`, "", []string{"FATAL disk is gone"}},
		{"exact id", strings.Join(rows, "\n"), "How many cents was ord-1777?", []string{":\nline 1778: ", "cents=549"}},
		{"truncated JSON", array(rows)[:150000], "", []string{"chargeback"}},
		{"rare failure first", "\ufeff" + serviceLog(3000, "FATAL ledger is read-only"), "", []string{"line 1501: ", "ledger is read-only", "(300 alike, to line 3000)"}},
		{"end of a trace", serviceLog(3000, trace), "", []string{"job crashed", "KeyError: 'tenant'"}},
		{"stems", serviceLog(3000, "INFO rotated the signing keys"), "when was key rotation?", []string{":\nline 1501: "}},
		{"extreme", array(rows), "Which order has the highest id?", []string{"Highest id of all 2000 rows, row 2000: "}},
		{"the line after", serviceLog(900, "INFO asked for the venue", "INFO it is Miramar"), "which venue?", []string{"line 452: ", "Miramar"}},
		{"child by its parent's id", tickets(60), "What do the notes of ticket 4044 say?", []string{"text=remark-44"}},
		{"a short list beside a long one", fileTypes(40), "Which extension has image/kind17?", []string{"*.xr"}},
		{"a word with a sign", serviceLog(900, "INFO force", "INFO served /push --force"), "Who ran --force?", []string{":\nline 452: "}},
		{"a line number is no quantity", grepHits(200), "What is the idle timeout?", []string{":\nline 201: "}},
		{"a random id", serviceLog(900, "INFO refunded ch_3MmlLrLkdIwHu7ix0snN0B15"), "ch_3MmlLrLkdIwHu7ix0snN0B15", []string{":\nline 451: "}},
		{"a jq view", envelope, "", []string{`"jq":"limit(5; .data.orders[])"`}},
		{"a path through a string", `{"body": ` + strconv.Quote(envelope) + `}`, "", []string{`"jq":"limit(5; .body | fromjson | .data.orders[])"`}},
		{"a list of errors", `{"data": ` + array(rows) + `, "errors": [{"message": "no such shop"}]}`, "", []string{"errors: message=\"no such shop\"", "Notable:"}},
		{"no match", serviceLog(3000), "zebras", []string{"Not found: zebras"}},
		{"long line", strings.Repeat("all is well here. ", 9000) + "the code is 4711. " + strings.Repeat("all is well here. ", 9000), "what is the code", []string{"4711"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got := summarize(t, test.payload, Options{Intent: test.intent, Handle: handle})
			for _, want := range test.want {
				if !strings.Contains(got.Text, want) {
					t.Errorf("no %q in:\n%s", want, got.Text)
				}
			}
		})
	}
}

func TestASmallBudgetBuysTheOddRow(t *testing.T) {
	for day := 1; day <= 90; day += 2 {
		got := summarize(t, revenue(uint64(day), day), Options{Intent: "Why did customer C-12345's MRR drop last month?", Budget: 140, Handle: handle})
		if len(got.Facts) == 0 || len(got.Text) >= 500 {
			t.Fatalf("day %d: want facts in under 500 bytes:\n%s", day, got.Text)
		}
		fact := got.Facts[0]
		if fact.Row != day || !strings.Contains(fact.Text, "mrr_delta_usd=-450 reason_code=self_serve_downgrade") || !strings.HasPrefix(fact.Text, "date=") {
			t.Errorf("day %d: first fact is %+v", day, fact)
		}
	}
}

func TestAHintIsShownAfterFailures(t *testing.T) {
	got := summarize(t, serviceLog(3000, "FATAL disk is gone"), Options{Hint: "/orders/2222"})
	if !strings.Contains(got.Facts[0].Text, "FATAL") || !strings.Contains(got.Text, "/orders/2222 ") || strings.Contains(got.Text, "tool_view") {
		t.Errorf("want the failure, then the hinted line, and no view without a handle:\n%s", got.Text)
	}
}

func TestTheWordsOfAPathAreNoHint(t *testing.T) {
	got := summarize(t, serviceLog(300, "INFO cleaned the tmp folder of a payload"), Options{Hint: "/tmp/work/payload"})
	if strings.Contains(got.Text, "Best matches") {
		t.Errorf("want no matches:\n%s", got.Text)
	}
}

func TestAnEmptyColumnOfErrorsIsNoFailure(t *testing.T) {
	for _, none := range []string{"None", "FALSE", "NULL", "N/A", "-"} {
		table := "id,job,error\n" + strings.Repeat("7,export,"+none+"\n", 50)
		if got := summarize(t, table, Options{}); strings.Contains(got.Text, "Notable") {
			t.Errorf("want nothing notable:\n%s", got.Text)
		}
	}
}

func TestAnyIntentIsSafe(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	words := strings.Fields("May March 5th of 2024 2024-03-05 v2.1 v-1 1,200 a/b / 's - \u0301 \xff 語 用語集 é most order_id maxRetries how many the ord-7 ０１")
	payload := array(orders(30))
	for i := range 100 {
		var text strings.Builder
		for range 1 + i {
			text.WriteString(words[random.IntN(len(words))] + []string{" ", " ", "", fmt.Sprint(random.IntN(99), " ")}[random.IntN(4)])
		}
		intent := text.String()
		summarize(t, payload, Options{Intent: intent, Hint: intent[len(intent)/2:], Budget: 150})
	}
}

func TestAwkwardPayloads(t *testing.T) {
	const deep = 500_000
	for payload, format := range map[string]string{
		"":                         "text",
		strings.Repeat("a", 2<<20): "text",
		strings.Repeat("[", deep) + strings.Repeat("]", deep):           "text",
		strings.Repeat("[\n", deep):                                     "text",
		strings.Repeat(`{"a":[`, 4000) + strings.Repeat("]}", 4000):     "JSON",
		strings.Repeat("語", 300_000):                                    "text",
		strings.Repeat("caf\xe9 \x1b[31mau lait <|endoftext|>\n", 9000): "text",
		strings.Repeat("\x00\x01\xfe\xffPK", 9000):                      "binary data",
	} {
		if got := summarize(t, payload, Options{Handle: handle}); !strings.HasPrefix(got.Overview, format) || !strings.Contains(got.Text, "tool_view") {
			t.Errorf("%.20q: want %s and a view, got:\n%s", payload, format, got.Text)
		}
	}
}

func TestDamagedPayloadsAtAnyBudget(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	payloads := []string{revenue(1, 5), array(orders(80)), serviceLog(150, "FATAL gone")}
	for i := range 90 {
		data := []byte(payloads[i%len(payloads)])
		for range random.IntN(4) {
			data[random.IntN(len(data))] = byte(random.IntN(256))
		}
		summarize(t, string(data), Options{Intent: []string{"", "ord-7 served"}[i%2], Budget: 1 + random.IntN(10*i+1), Handle: handle})
	}
}

func TestExcerptsAreVerbatim(t *testing.T) {
	log := serviceLog(400, "ERROR "+strings.Repeat("padding words ", 200)+"quota exceeded for tenant 7", "WARN slow disk")
	for budget := 100; budget < 900; budget += 100 {
		facts := summarize(t, log, Options{Intent: "quota", Budget: budget}).Facts
		if len(facts) == 0 || !strings.Contains(facts[0].Text, "quota") {
			t.Fatalf("budget %d: the match is not first in %+v", budget, facts)
		}
		for _, f := range facts {
			for part := range strings.SplitSeq(f.Text, "…") {
				if !strings.Contains(log[f.Offset:], part) {
					t.Errorf("%q is not on line %d", part, f.Line)
				}
			}
		}
	}
}

func FuzzSummarize(f *testing.F) {
	f.Add("Done.\n"+array(orders(14)), "ord-3", uint16(200))
	f.Add(serviceLog(14, `GET /a 502 status=404`), "", uint16(90))
	f.Add(`{"a":"{\"b\":[[1,2],{\"c\":null}]}","":{}}`, "b c", uint16(0))
	f.Fuzz(func(t *testing.T, payload, intent string, budget uint16) {
		summarize(t, payload, Options{Intent: intent, Budget: int(budget), Handle: handle})
	})
}
