package view

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/store/storetest"
)

func FuzzEachIsFindAll(f *testing.F) {
	for _, expr := range []string{
		`a`, `a*`, `a*?`, `\b`, `\B`, `\bab?`, `a\b`, `^a`, `^a|b`, `(?m)^a`, `$`, `(?i)\bA|é`, `\b\Qa`, `a(.*b)?`, `.`, `\x{fffd}`,
	} {
		f.Add(expr, []byte("aab a éa\xff\xc3ab b"))
		f.Add(expr, []byte{})
	}
	f.Fuzz(func(t *testing.T, expr string, line []byte) {
		p, _, err := compile(expr)
		if err != nil {
			t.Skip()
		}
		want := p.FindAllIndex(line, -1)
		for _, instructions := range []int64{1, maxSteps} { // on bytes, and through a reader
			p.instructions = instructions
			var got [][]int
			p.each(t.Context(), line, func(start, end int) bool {
				got = append(got, []int{start, end})
				return true
			})
			if !slices.EqualFunc(got, want, slices.Equal) {
				t.Errorf("%q in %q: got %v, want %v", expr, line, got, want)
			}
		}
	})
}

// Each of these would take minutes on costlyLine: the first for its rescans, the second in one search.
var (
	costlyPatterns = []string{`paid(.*refund)?`, strings.Repeat(`.{1000}`, 40) + `\d`}
	costlyLine     = strings.Repeat("paid,", 100_000)
)

func TestCostlyGrepsStop(t *testing.T) {
	a := newStore(t)(t, costlyLine)
	for _, expr := range costlyPatterns {
		v := viewer{a: a, sel: Selector{Grep: expr}, budget: tokenLimit}
		_, err := v.grepWithin(t.Context(), 50*time.Millisecond, time.Hour)
		storetest.WantError(t, err, ErrBadSelector)
		if !strings.Contains(err.Error(), "time limit") {
			t.Errorf("%.20s: got %v", expr, err)
		}

		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(50*time.Millisecond, cancel)
		_, err = Render(ctx, a, v.sel, nil, nil)
		storetest.WantError(t, err, context.Canceled)
	}

	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	_, err := Extract(ctx, a, Selector{Grep: costlyPatterns[1]}, nil, 1<<20)
	storetest.WantError(t, err, context.Canceled)
}

func TestASlowCountIsGivenUp(t *testing.T) {
	a := newStore(t)(t, costlyLine+"\nnone\n"+costlyLine+"\npaid\n")
	v := viewer{a: a, sel: Selector{Grep: costlyPatterns[0]}, budget: 200}
	page, err := v.grepWithin(t.Context(), time.Hour, 0)
	storetest.Must(t, err)
	note := regexp.MustCompile(`^At least \d+ matches in 3 lines\. .*Continue with`)
	if !strings.HasPrefix(page.Data, "1:paid,paid") || !note.MatchString(page.Note) {
		t.Errorf("got %+v", page)
	}
}

func TestASlowCountIsGivenUpOnManyLinesOfMiddlingLength(t *testing.T) {
	a := newStore(t)(t, strings.Repeat(costlyLine[:2000]+"\n", 100))
	v := viewer{a: a, sel: Selector{Grep: costlyPatterns[0]}, budget: 200}
	page, err := v.grepWithin(t.Context(), time.Hour, 0)
	storetest.Must(t, err)
	if !regexp.MustCompile(`^At least \d+ matches in 100 lines\.`).MatchString(page.Note) {
		t.Errorf("got %+v", page)
	}
}

func TestAHugePatternIsRefused(t *testing.T) {
	_, _, err := compile(strings.Repeat(`.{1000}`, 60))
	storetest.WantError(t, err, ErrBadSelector)
}
