package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// A sample is one generated payload. Among its many routine items, the one at
// odd stands out, and the one at asked is what the lookup wants.
type sample struct {
	*rand.Rand
	strings.Builder
	items, odd, asked int

	salient []string
	intent  string
	answer  string
}

// generate returns a salient and a lookup case for each of three payloads of each kind.
func generate(seed uint64) []testCase {
	kinds := []struct {
		name  string
		write func(*sample)
	}{
		{"api.json", writeAPI}, {"events.jsonl", writeEvents}, {"stock.csv", writeCSV}, {"service.log", writeLog},
		{"tests.txt", writeTests}, {"services.yaml", writeYAML}, {"report.xml", writeXML}, {"manual.md", writeManual}, {"change.diff", writeDiff},
	}
	random := rand.New(rand.NewPCG(seed, 0))
	var cases []testCase
	for _, kind := range kinds {
		for n := range 3 {
			s := &sample{Rand: random, items: 200 + random.IntN(600)}
			places := random.Perm(s.items)
			s.odd, s.asked = places[0], places[1]
			kind.write(s)
			file := fmt.Sprintf("%d-%s", n, kind.name)
			cases = append(cases,
				testCase{File: file, Type: salient, Expect: s.salient, payload: s.String()},
				testCase{File: file, Type: lookup, Intent: s.intent, Expect: []string{s.answer}, payload: s.String()})
		}
	}
	return cases
}

func (s *sample) printf(format string, args ...any) { fmt.Fprintf(s, format, args...) }

func (s *sample) pick(words string) string {
	choices := strings.Split(words, "|")
	return choices[s.IntN(len(choices))]
}

// word returns a made-up word, which is all but certain to be the payload's only one.
func (s *sample) word() string {
	var word strings.Builder
	for range 4 {
		word.WriteString(s.pick("b|d|f|g|k|l|m|n|p|r|t|v|z") + s.pick("a|i|o|u"))
	}
	return word.String()
}

// ask makes item n the lookup, if it is the chosen one.
func (s *sample) ask(n int, answer any, format string, args ...any) {
	if n == s.asked {
		s.intent, s.answer = fmt.Sprintf(format, args...), fmt.Sprint(answer)
	}
}

func stamp(n int) string { return time.Date(2026, 6, 1, 0, 0, 7*n, 0, time.UTC).Format(time.RFC3339) }

func writeAPI(s *sample) {
	cursor := s.word()
	s.printf(`{"data": {"shipments": [`)
	for n := range s.items {
		id, status, recipient := 7_000_000_000_000_000_001+s.Int64N(1e15), s.pick("delivered|in_transit"), s.word()
		if n == s.odd {
			status, s.salient = "seized_by_customs", []string{"seized_by_customs", fmt.Sprint(id), cursor}
		}
		s.ask(n, id, "What is the id of the shipment for %s?", recipient)
		s.printf(`%s{"id": %d, "status": %q, "to": {"name": %q, "country": %q}, "grams": %d}`,
			strings.Repeat(",", min(n, 1)), id, status, recipient, s.pick("NO|KE|CL|JP"), 200+s.IntN(800))
	}
	s.printf(`]}, "next_cursor": %q}`, cursor)
}

func writeEvents(s *sample) {
	s.printf("Results for sensors.readings\n")
	for n := range s.items {
		sensor, celsius := s.word(), fmt.Sprintf("%.3f", 18+4*s.Float64())
		if n == s.odd {
			celsius, s.salient = "96.400", []string{"96.400", sensor}
		}
		s.ask(n, celsius, "How warm was it at %s?", sensor)
		s.printf(`{"at": %q, "sensor": %q, "celsius": %s, "battery": %q}`+"\n", stamp(n), sensor, celsius, s.pick("full|good"))
	}
}

func writeCSV(s *sample) {
	s.printf("sku,product,warehouse,on_hand,price\n")
	for n := range s.items {
		sku, product, onHand := fmt.Sprintf("SK-%06d", s.IntN(1e6)), s.word(), 50+s.IntN(400)
		if n == s.odd {
			onHand, s.salient = -1730, []string{"-1730", sku, fmt.Sprint(s.items)}
		}
		s.ask(n, sku, "Which SKU is the %s lamp?", product)
		s.printf("%s,\"%s lamp, %s\",%s,%d,%d.90\n", sku, product, s.pick("brass|oak"), s.pick("north|south|east"), onHand, 20+s.IntN(60))
	}
}

func writeLog(s *sample) {
	for n := range s.items {
		user, session := s.word(), s.Uint32()
		s.ask(n, fmt.Sprintf("%08x", session), "Which session did %s get?", user)
		s.printf("%s INFO  [auth] opened session %08x for %s\n", stamp(n), session, user)
		if n%9 == 0 {
			s.printf("%s ERROR [cache] lookup timed out after %d ms\n", stamp(n), 200+s.IntN(50))
		}
		if n == s.odd {
			s.salient = []string{"KeyError: 'signing_key'", "lookup timed out"}
			s.printf("%s ERROR [auth] request crashed\nTraceback (most recent call last):\n  File \"auth/tokens.py\", line 88, in sign\n"+
				"    key = settings[name]\nKeyError: 'signing_key'\n", stamp(n))
		}
	}
}

func writeTests(s *sample) {
	for n := range s.items {
		subject, millis := s.word(), 1000+s.IntN(9000)
		name := subject + s.pick(" parses input| reports an error| survives a failure")
		s.ask(n, millis, "How long did the %s test take?", subject)
		if n != s.odd {
			s.printf("  [ OK ] %s (%d ms)\n", name, millis)
			continue
		}
		s.salient = []string{name, "expected 12 rows, found 11"}
		s.printf("  [FAIL] %s (%d ms)\n         expected 12 rows, found 11\n         at spec/%s.lua:40\n", name, millis, subject)
	}
	s.printf("\n%d passed, 1 failed\n", s.items-1)
}

func writeYAML(s *sample) {
	s.printf("kind: ServiceList\nitems:\n")
	for n := range s.items {
		name, phase, port := s.word(), "Running", 20000+s.IntN(40000)
		if n == s.odd {
			phase, s.salient = "CrashLoopBackOff", []string{"CrashLoopBackOff", name}
		}
		s.ask(n, port, "Which port does %s listen on?", name)
		s.printf("- metadata:\n    name: %s\n  spec:\n    port: %d\n    replicas: %d\n  status:\n    phase: %s\n", name, port, 2+s.IntN(2), phase)
	}
}

func writeXML(s *sample) {
	s.printf("<?xml version=\"1.0\"?>\n<testsuite name=\"checkout\" tests=\"%d\" failures=\"1\">\n", s.items)
	for n := range s.items {
		name, seconds, failure := s.word(), fmt.Sprintf("%.4f", s.Float64()), ""
		if n == s.odd {
			failure, s.salient = `<failure message="total was 19.99, not 20.00"/>`, []string{name, "total was 19.99"}
		}
		s.ask(n, seconds, "How much time did %s need?", name)
		s.printf("  <testcase classname=\"checkout\" name=%q time=%q>%s</testcase>\n", name, seconds, failure)
	}
	s.printf("</testsuite>\n")
}

func writeManual(s *sample) {
	title := "The " + s.word() + " manual"
	s.salient = []string{title}
	s.printf("# %s\n\nHow to run and tune the service.\n", title)
	for n := range s.items {
		feature, limit := s.word(), 10000+s.IntN(90000)
		s.ask(n, limit, "How many entries can %s hold by default?", feature)
		s.printf("\n## %s\n\nThis part %s. Unless configured otherwise, it holds at most %d entries.\n", feature,
			s.pick("buffers writes until a flush|remembers recent look-ups|queues work for the night"), limit)
	}
}

func writeDiff(s *sample) {
	const perFile = 100
	for n := range s.items {
		file := fmt.Sprintf("pkg/%s.go", s.word())
		if n%perFile == 0 {
			s.salient = append(s.salient, file)
			s.printf("diff --git a/%[1]s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n", file)
		}
		function, before, after := s.word(), "log.Printf(msg)", "slog.Info(msg)"
		if n == s.asked {
			before, after = "retries := 3", fmt.Sprintf("retries := %d", 1000+s.IntN(9000))
			s.ask(n, after, "What did the number of retries change to?")
		}
		s.printf("@@ -%[1]d,3 +%[1]d,3 @@ func %s() {\n \tmsg := describe()\n-\t%s\n+\t%s\n \treturn\n", 10+n%perFile*20, function, before, after)
	}
}
