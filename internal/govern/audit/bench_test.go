package audit

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/store/storetest"
)

var smallCall = Event{
	Type: ToolCall, Workspace: "w", Principal: "local", ActorType: Agent, Episode: "e", Source: identity.Source{ToolID: "git.log"},
	Args: `{"repo":"contextweaver","limit":10}`, Decision: Pass, Status: OK, DurationMS: 0.1, Sent: "nothing to commit",
}

func BenchmarkCall(b *testing.B) {
	l := openLog(b)
	b.Run("Record", func(b *testing.B) {
		for b.Loop() {
			l.Record(smallCall)
			if len(l.backlog) == 500 {
				l.release(500)
			}
		}
	})
	b.Run("RecordAndFlush", func(b *testing.B) {
		for b.Loop() {
			l.Record(smallCall)
			if len(l.backlog) >= 500 {
				storetest.Must(b, l.Flush(b.Context()))
			}
		}
	})
	b.Run("Commit", func(b *testing.B) {
		for b.Loop() {
			e := smallCall
			storetest.Must(b, l.Commit(b.Context(), &e))
		}
	})
	b.Run("MaskArgs", func(b *testing.B) {
		args := []byte(smallCall.Args)
		for b.Loop() {
			MaskArgs(args, hideSecret)
		}
	})
}

func BenchmarkFindInAMillion(b *testing.B) {
	l, start := openLog(b), time.Now().Add(-time.Hour)
	for i := range 1_000_000 {
		e := smallCall
		e.Time = start.Add(time.Duration(i) * time.Millisecond)
		e.Workspace, e.Principal, e.Episode = fmt.Sprint("w", i/100%5), fmt.Sprint("p", i/100%20), fmt.Sprint("e", i/100)
		switch {
		case i%5003 == 0:
			e.Type, e.Decision = ExecutionBlocked, Block
		case i%1009 == 0:
			e.Handle = "h"
		case i == 7:
			e.Intent = "the total of invoice-7"
		}
		l.Record(e)
		if i%10_000 == 9999 {
			storetest.Must(b, l.Flush(b.Context()))
		}
	}
	for name, q := range map[string]Query{
		"Any": {}, "Decision": {Decisions: []string{Block}}, "AbsentType": {Types: []string{Approval}}, "Episode": {Episode: "e7", Oldest: true},
		"Calls": {Workspace: "w1", Types: []string{ToolCall}}, "Summarized": {Workspace: "w1", Summarized: true}, "Governed": {Governed: true},
		"CommonWord": {Words: "ContextWeaver"}, "RareWord": {Words: "Invoice-7"}, "AbsentWord": {Words: "nowhere"},
		"AbsentTool": {Tool: "push"}, "AbsentOutcome": {Outcome: Failed}, "AbsentPrincipal": {Principal: "nobody", Words: "git"},
		"AbsentWordOfAWorkspace": {Workspace: "w1", Words: "nowhere"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				events, _, err := l.Find(b.Context(), owner, q)
				storetest.Must(b, err)
				b.ReportMetric(float64(len(events)), "events")
			}
		})
	}
}

func BenchmarkVerifyAMillion(b *testing.B) {
	l, start := openLog(b), time.Now().Add(-time.Hour)
	for i := range 1_000_000 {
		e := smallCall
		e.Time, e.Episode = start.Add(time.Duration(i)*time.Millisecond), fmt.Sprint("e", i/100)
		l.Record(e)
		if i%10_000 == 9999 {
			storetest.Must(b, errors.Join(l.Flush(b.Context()), l.seal(b.Context())))
		}
	}
	for b.Loop() {
		if r := verify(b, l, VerifyOptions{}); r.Verified != 1_000_000 {
			b.Fatalf("got %+v", r)
		}
	}
}
