package dashboard

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/approval"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestLossesHangBelowTheChartsZeroLine(t *testing.T) {
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	c := newChart("Saved", audit.Totals{Since: start, Until: start.Add(4 * time.Hour), Period: "hour", ByPeriod: []audit.PeriodUsage{
		{Start: start, Usage: audit.Usage{CappedSavedTokens: 300}},
		{Start: start.Add(3 * time.Hour), Usage: audit.Usage{CappedSavedTokens: -100}},
	}}, func(u audit.Usage) int64 { return u.CappedSavedTokens })
	gain, loss := c.Bars[0], c.Bars[1]
	if c.Zero != 75 || gain.Y != 0 || gain.Height != 75 || loss.Y != 75 || loss.Height != 25 || math.Round(loss.X-gain.X) != 75 {
		t.Errorf("got %+v", c)
	}
}

func TestAPageEndsBetweenCharacters(t *testing.T) {
	for cut, want := range []int{0, 1, 5, 5, 5, 5, 6} {
		if got := nextRune([]byte("a😀b"), cut); got != want {
			t.Errorf("a cut at %d moved to %d, want %d", cut, got, want)
		}
	}
}

func TestNothingInAMemoryHidesFromWhoeverVerifiesIt(t *testing.T) {
	found := []memory.Match{{Memory: memory.Memory{Key: "day\u200b", Text: "<b>Friday\U000E0041"}}}
	var page strings.Builder
	err := templates().ExecuteTemplate(&page, "memories", frame{Who: identity.Local(""), Data: listing{Items: found}})
	if want := `day\u200b: &lt;b&gt;Friday\udb40\udc41`; err != nil || !strings.Contains(page.String(), want) {
		t.Errorf("want %s in %s (%v)", want, &page, err)
	}
}

func TestAnAgentsWordsCannotReorderAPage(t *testing.T) {
	const text = "a\u202eb"
	event := audit.Event{Source: identity.Source{ToolID: text}, Intent: text, Reason: text}
	task := episode.Episode{Task: text, Tags: []string{text}}
	for name, data := range map[string]any{
		"call":     call{Event: event},
		"episode":  listing{About: task, Items: []audit.Event{event}},
		"episodes": listing{Items: []episode.Episode{task}},
	} {
		var page strings.Builder
		err := templates().ExecuteTemplate(&page, name, frame{Data: data})
		if err != nil || strings.Contains(page.String(), text) {
			t.Errorf("%s has it as it came (%v): %s", name, err, &page)
		}
	}
}

func TestTheCookieIsSecureBehindAChainOfProxies(t *testing.T) {
	for proto, want := range map[string]bool{"": false, "http": false, "https": true, "https, http": true} {
		if got := newCookie(&http.Request{Header: http.Header{"X-Forwarded-Proto": {proto}}}).Secure; got != want {
			t.Errorf("with %q, Secure is %v", proto, got)
		}
	}
}

func TestOnlyTheStoresErrorsAreBlamedOnIt(t *testing.T) {
	d := &dashboard{Options{Logger: slog.New(slog.DiscardHandler)}}
	r := request{Request: httptest.NewRequestWithContext(t.Context(), http.MethodGet, Path, nil), who: identity.Local("")}
	for cause, want := range map[error]int{
		store.Unavailable(errors.New("no disk")): http.StatusServiceUnavailable,
		errors.New("a bug"):                      http.StatusInternalServerError,
	} {
		page := httptest.NewRecorder()
		d.fail(page, r, cause)
		blamed := strings.Contains(page.Body.String(), "The store did not answer")
		if page.Code != want || blamed != (want == http.StatusServiceUnavailable) {
			t.Errorf("%v: status %d, want %d; the store is blamed: %v", cause, page.Code, want, blamed)
		}
	}
}

func TestAPageSaysThatRowsAreLost(t *testing.T) {
	kv := storetest.OpenLossy(t)
	events := audit.NewLog(kv, audit.Options{})
	handler := New(Options{
		Events:    events,
		Approvals: approval.New(kv, events),
		Identify:  func(context.Context, string) (*identity.Principal, error) { return identity.Local(""), nil },
	})
	warns := func() bool {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, Path+"audit", nil)
		r.Header.Set("Authorization", "Bearer any")
		page := httptest.NewRecorder()
		handler.ServeHTTP(page, r)
		return strings.Contains(page.Body.String(), "This may be incomplete")
	}
	storetest.Must(t, events.Commit(t.Context(), &audit.Event{Type: audit.ExecutionBlocked, Reason: "freeze"}))
	if warns() {
		t.Error("a whole page has a warning")
	}
	kv.Lose(t, store.Key("row", "events"), "freeze")
	if !warns() {
		t.Error("a page that lacks a row has no warning")
	}
}

func TestMarksKeepEveryCharacterAndItsPlace(t *testing.T) {
	// The page starts at byte 10, inside the first place, and the second ends inside a character.
	pieces := piecesOf([]byte("ab cd😀ef"), 10, []place{{Start: 2, End: 12}, {Start: 13, End: 16}, {Start: 40, End: 50}})
	var got strings.Builder
	for _, p := range pieces {
		if p.Place != nil {
			p.Text = "<" + p.Text + ">"
		}
		got.WriteString(p.Text)
	}
	if got.String() != "<ab> <cd😀>ef" {
		t.Errorf("got %q", &got)
	}
}

func TestNoTimeReadsAsZero(t *testing.T) {
	for ms, want := range map[float64]string{0: "0", 0.004: "<0.01", 0.47: "0.47", 3.14: "3.1", 1234.5: "1,235"} {
		if got := milliseconds(ms); got != want {
			t.Errorf("%v reads %q, want %q", ms, got, want)
		}
	}
}
