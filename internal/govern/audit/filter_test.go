package audit

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/store/storetest"
)

func TestSearchFindsWhatPeopleType(t *testing.T) {
	l := openLog(t)
	for _, e := range []Event{
		{Reason: "A", Type: ToolCall, Status: OK, Source: identity.Source{ToolID: "fs.read"}, Args: `{"path":"C:\\Users\\Zoë\\R&D.md"}`},
		{Reason: "B", Type: ToolCall, Status: Failed, Source: identity.Source{ToolID: "git.read"}, Intent: "ΟΔΟΣ of Order-77", Sent: `"ok"`},
		{Reason: "C", Type: ToolCall, Status: OK, Source: identity.Source{ToolID: "mail.get", Owner: "bob"}, Sent: "salary"},
		{Reason: "D", Type: PolicyEvaluation, Status: Refused, Code: "APPROVAL_REQUIRED", ApprovalID: "ap1", Facts: []string{"3 rows"}},
		{Reason: "E", Type: Approval, Status: OK, Decision: Block, ApprovalID: "ap1"},
		{Reason: "F", Type: ToolsChanged, Status: OK},
	} {
		l.Record(e)
	}
	for _, c := range []struct {
		q    Query
		want string
	}{
		{Query{Words: `users\ZOË\r&d`}, "A"},
		{Query{Words: `"path":"c:`}, "A"},
		{Query{Words: ` "der-77  οδος" GIT`}, "B"},
		{Query{Words: "order-77 zoë"}, ""},
		{Query{Words: "rows"}, "D"},
		{Query{Words: "status"}, ""}, // only the name of a field
		{Query{Words: "salary"}, ""}, // in a result that is bob's alone
		{Query{Server: "mail"}, "C"},
		{Query{Server: "mail", Permitted: true}, ""},
		{Query{Tool: "Read"}, "AB"},
		{Query{Tool: "fs.read"}, "A"},
		{Query{Tool: "rea"}, ""},
		{Query{Outcome: OK}, "AC"},
		{Query{Outcome: Held}, "D"},
		{Query{Outcome: Denied}, "E"},
		{Query{Outcome: Approved}, ""},
		{Query{Outcome: ToolsChanged}, "F"},
		{Query{ApprovalID: "ap1", Governed: true}, "DE"},
		{Query{Governed: true}, "DEF"},
	} {
		c.q.Oldest = true
		var got strings.Builder
		for _, e := range findAll(t, l, owner, c.q) {
			got.WriteString(e.Reason)
		}
		if got.String() != c.want {
			t.Errorf("%+v: got %q, want %q", c.q, &got, c.want)
		}
	}
}

func TestASearchThatRunsOutOfTimeGoesOnWhereItStopped(t *testing.T) {
	now := time.Now()
	l := NewLog(storetest.Open(t, t.TempDir()), Options{Now: func() time.Time {
		now = now.Add(time.Second)
		return now
	}})
	var want []string
	for i := range 3000 {
		e := Event{Type: ToolCall, Principal: "ada", Episode: "e", Source: identity.Source{ToolID: "git.log"}}
		if i%7 != 0 {
			e.Episode = "" // so that the episode's rows lie far apart
		}
		if i%70 == 0 {
			e.ToolID = "fs.read"
		}
		e = l.newEntry(e).Event
		l.Record(e)
		if e.ToolID == "fs.read" {
			want = slices.Insert(want, 0, e.ID)
		}
	}
	narrow := &identity.Principal{Tenant: owner.Tenant, Tools: []string{"fs.*"}, Permissions: owner.Permissions}
	for _, q := range []Query{{Permitted: true}, {Words: "read", Principal: "ada"}, {Server: "fs", Episode: "e"}} {
		var got []string
		stops := 0
		for more := true; more; {
			page, err := l.Search(t.Context(), narrow, q, time.Millisecond)
			storetest.Must(t, err)
			for _, e := range page.Events {
				got = append(got, e.ID)
			}
			if !page.Reached.IsZero() {
				stops++
			}
			q.Cursor, more = page.Next, page.Next != ""
		}
		if !slices.Equal(got, want) || stops == 0 {
			t.Errorf("%+v: got %d of %d events, with %d stops", q, len(got), len(want), stops)
		}
	}
}

// checkRowAgrees fails if the look at a row's JSON turns away an event that matches.
func checkRowAgrees(t *testing.T, text, words string) {
	t.Helper()
	row, err := json.Marshal(Event{Source: identity.Source{ToolID: text}, Intent: text})
	storetest.Must(t, err)
	var e Event
	storetest.Must(t, json.Unmarshal(row, &e))
	for _, q := range []Query{{Words: words}, {Tool: words}, {Server: words}} {
		f := newFilter(owner, q)
		if f.accept(&e) && !f.mayAccept(row) {
			t.Errorf("%+v misses %s", q, row)
		}
	}
}

func TestNoMatchIsTurnedAwayUndecoded(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("aK.ßΣςİ\"\\<&\n\x01\u2028\u212a\ufffd ")
	for range 2000 {
		text := make([]rune, 1+random.IntN(6))
		for i := range text {
			text[i] = letters[random.IntN(len(letters))]
		}
		checkRowAgrees(t, string(text), strings.ToUpper(string(text[random.IntN(len(text)):])))
	}
}

func FuzzFilter(f *testing.F) {
	f.Add(`fs.C:\\Zoë`, `c:\ZOË`)
	f.Fuzz(checkRowAgrees)
}
