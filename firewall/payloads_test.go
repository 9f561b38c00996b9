package firewall

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// revenue is a header and 90 days, on one of which a customer downgrades.
func revenue(seed uint64, oddDay int) string {
	random := rand.New(rand.NewPCG(seed, 1))
	reasons := []string{"seat_change", "usage_overage", "proration", "fx_adjustment"}
	notes := []string{"routine monthly reconciliation", "small drop in usage", "invoice line corrected", "seats synced from the directory"}
	var text strings.Builder
	text.WriteString("Query complete: 90 rows from billing.mrr_changes\n")
	for day := 1; day <= 90; day++ {
		plan, delta, reason := "growth", random.IntN(601)-300, reasons[random.IntN(len(reasons))]
		if day == oddDay {
			plan, delta, reason = "starter", -450, "self_serve_downgrade"
		}
		fmt.Fprintf(&text, `{"date": %q, "customer_id": "C-12345", "plan": %q, "mrr_delta_usd": %d, "reason_code": %q, "actor": "system", "notes": %q}`+"\n",
			time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), plan, delta, reason, notes[random.IntN(len(notes))])
	}
	return text.String()
}

// orders are JSON objects, of which the one at three fifths is a chargeback.
func orders(count int) []string {
	rows := make([]string, count)
	for n := range rows {
		state, cents := "paid", 500+n*37%900
		if n == count*3/5 {
			state, cents = "chargeback", -73100
		}
		rows[n] = order(n, state, cents)
	}
	return rows
}

func order(n int, state string, cents int) string {
	return fmt.Sprintf(`{"id": %d, "ref": "ord-%d", "state": %q, "cents": %d, "buyer": {"city": "Porto", "tier": %d}}`,
		9007199254740993+2*int64(n), n, state, cents, n%3)
}

func array(rows []string) string { return "[" + strings.Join(rows, ",") + "]" }

// serviceLog has routine lines, a frequent error, and the given entries in its middle.
func serviceLog(lines int, middle ...string) string {
	var text strings.Builder
	for n := range lines {
		entry := routineEntry(n)
		if i := n - lines/2; i >= 0 && i < len(middle) {
			entry = middle[i]
		}
		text.WriteString(logLine(n, entry))
	}
	return text.String()
}

func routineEntry(n int) string {
	if n%10 == 9 {
		return fmt.Sprintf("ERROR cache miss for key %d", n)
	}
	return fmt.Sprintf("INFO served /orders/%d in %d ms", n, n%37+3)
}

func logLine(n int, entry string) string {
	return fmt.Sprintf("2026-03-01T10:%02d:%02dZ %s\r\n", n/60%60, n%60, entry)
}

// tickets are titled objects, each with a nested note that does not name it.
func tickets(count int) string {
	rows := make([]string, count)
	for n := range rows {
		rows[n] = fmt.Sprintf(`{"number": %d, "title": "It is slow", "notes": [{"text": "remark-%d"}]}`, 4000+n, n)
	}
	return array(rows)
}

// fileTypes are objects that each hold a long list of labels and a short one of globs.
func fileTypes(count int) string {
	rows := make([]string, count)
	for n := range rows {
		labels := slices.Repeat([]string{`{"text": "a picture of some kind"}`}, 50)
		rows[n] = fmt.Sprintf(`{"name": "image/kind%d", "labels": %s, "globs": [{"pattern": "*.%c%c"}]}`, n, array(labels), 'x'+n/26, 'a'+n%26)
	}
	return array(rows)
}

// grepHits mention a setting many times, and give its value in the last line.
func grepHits(count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, "pool/conn.go:%d:\twait(%s)\n", n+1, []string{"idleTimeout", "peer", "queue", "lock"}[n%4])
	}
	return text.String() + "pool/conn.go:999:\tidleTimeout = 90 * second\n"
}
