// Scorecard measures what the firewall saves and what it keeps, through the real gateway.
//
//	scorecard [-cases FOLDER | -seed N] [-builds FOLDER] [-model NAME] [-headroom PYTHON] [-v]
//
// A folder of cases has cases.jsonl, each line of which names a payload "file",
// a "type" (salient, lookup, multi or paraphrase), an "intent", the strings to
// "expect" in the reply, and any to "reject". The default is the project's
// corpus, which is found from the root of the repository.
//
// A folder of builds has builds.jsonl, each line of which holds the "name" and
// "log" of a failed build, and the lines that were marked as its "cause".
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
)

const corpusFolder = "firewall/testdata/corpus"

type options struct {
	cases    string // a folder; empty means corpusFolder
	seed     uint64 // if not zero, cases are generated instead
	builds   string // a folder; empty means none
	model    string // an installed one; empty leaves it out
	headroom string // a Python that has it; empty leaves it out
}

func main() {
	var opts options
	flag.StringVar(&opts.cases, "cases", "", "a folder of cases (default "+corpusFolder+")")
	flag.Uint64Var(&opts.seed, "seed", 0, "generate the cases from this seed instead")
	flag.StringVar(&opts.builds, "builds", "", "also score a folder of build logs with marked causes")
	flag.StringVar(&opts.headroom, "headroom", "", "also measure headroom, with a `python` that has headroom-ai")
	flag.StringVar(&opts.model, "model", "", "also measure the gateway with the installed model of this `name`")
	verbose := flag.Bool("v", false, "name the cases that are lost, on standard error")
	flag.Parse()
	lost := io.Discard
	if *verbose {
		lost = os.Stderr
	}
	if err := run(context.Background(), os.Stdout, lost, opts); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out, lost io.Writer, opts options) error {
	cases, source, err := loadCases(opts)
	if err != nil {
		return err
	}
	var builds []build
	if opts.builds != "" {
		if builds, err = readBuilds(opts.builds); err != nil {
			return err
		}
	}

	fmt.Fprint(out, "# Gateway scorecard\n\nWritten by `make gateway-scorecard`. Tokens are cl100k_base.\n\n")
	if err := printScenarios(ctx, out); err != nil {
		return err
	}
	fmt.Fprintf(out, retentionIntro, len(cases), source)
	if err := (table{cases, out, lost}).print(ctx, opts); err != nil {
		return err
	}
	if len(builds) == 0 {
		return nil
	}
	return withGateway(ctx, budgetConfig(defaultBudget), func(pass passFunc) error {
		return printBuilds(out, lost, builds, pass)
	})
}

// loadCases returns the cases, and a phrase that says where they come from.
func loadCases(opts options) (cases []testCase, source string, err error) {
	if opts.seed == 0 {
		folder := cmp.Or(opts.cases, corpusFolder)
		cases, err = readCases(folder)
		return cases, "from `" + folder + "`", err
	}
	if opts.cases != "" {
		return nil, "", errors.New("-cases and -seed both choose the cases: give only one")
	}
	return generate(opts.seed), fmt.Sprintf("generated with seed %d", opts.seed), nil
}
