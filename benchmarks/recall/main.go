// Recall measures how often a query finds the turns of a remembered dialogue that
// answer it, by words and with a local model. It reads files in LoCoMo's format:
//
//	go run ./benchmarks/recall [-model NAME] FILE
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/memory"
	"contextweaver/internal/search/embedding"
	"contextweaver/internal/store/backend"
)

// ranks are the numbers of results that recall is measured at.
var ranks = [...]int{1, 5, 10}

func main() {
	model := flag.String("model", "", "the `name` or folder of an installed model")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: recall [-model NAME] FILE, such as benchmarks/recall/dialogue.json")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Stdout, flag.Arg(0), *model); err != nil {
		fmt.Fprintln(os.Stderr, "recall:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, file, model string) error {
	dialogues, err := load(file)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "recall")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	log := slog.New(slog.DiscardHandler)
	kv, err := backend.Open(ctx, "", dir, log)
	if err != nil {
		return err
	}
	defer kv.Close()

	rankings := []*ranking{{name: "words"}}
	if model != "" {
		passages := embedding.NewPassages(embedding.NewClient(embedding.NewLocal(model), kv, log))
		defer passages.Close()
		rankings = append(rankings, &ranking{name: "words and meaning", passages: passages})
	}
	memories := memory.New(kv, memory.Options{})
	for i, d := range dialogues {
		if err := measure(ctx, memories, identity.Local(fmt.Sprint(i)), d, rankings); err != nil {
			return fmt.Errorf("dialogue %d: %w", i+1, err)
		}
	}
	fmt.Fprintln(out, "| Ranking | Questions | Recall@1 | Recall@5 | Recall@10 |\n|---|--:|--:|--:|--:|")
	for _, r := range rankings {
		fmt.Fprintf(out, "| %s | %d |", r.name, r.questions)
		for _, sum := range r.recall {
			fmt.Fprintf(out, " %.1f%% |", 100*sum/float64(max(r.questions, 1)))
		}
		fmt.Fprintln(out)
	}
	return nil
}

// A ranking is one way to search, and its figures so far.
type ranking struct {
	name      string
	passages  *embedding.Passages // nil for words alone
	questions int
	recall    [len(ranks)]float64 // the share of its evidence that a question found, summed
}

// measure records each turn as a note, as record_memory does, and then asks the questions.
func measure(ctx context.Context, memories *memory.Store, who *identity.Principal, d dialogue, rankings []*ranking) error {
	turnIDs := map[string]string{} // by memory
	for _, t := range d.turns {
		m, err := memories.Record(ctx, who, memory.Memory{Text: t.Speaker + ": " + t.Text})
		if err != nil {
			return err
		}
		turnIDs[m.ID] = t.ID
		for _, r := range rankings {
			r.passages.Add(ctx, m.Passage())
		}
	}
	for _, r := range rankings {
		for _, q := range d.questions {
			probe := r.passages.Probe(q.Text)
			found, _, err := memories.Find(ctx, who, memory.Query{Words: q.Text, Meaning: probe, Limit: ranks[len(ranks)-1]})
			if err != nil {
				return err
			}
			if probe.IsPartial() {
				return errors.New(probe.Note())
			}
			r.questions++
			for place, m := range found {
				if slices.Contains(q.Evidence, turnIDs[m.ID]) {
					r.credit(place, 1/float64(len(q.Evidence)))
				}
			}
		}
	}
	return nil
}

func (r *ranking) credit(place int, share float64) {
	for i, rank := range ranks {
		if place < rank {
			r.recall[i] += share
		}
	}
}
