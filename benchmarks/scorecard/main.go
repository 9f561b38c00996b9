// Scorecard measures what the firewall saves and what it keeps, through the real gateway.
//
//	scorecard [-cases FOLDER] [-seed N] [-v]
//
// A folder has cases.jsonl, each line of which names a payload "file", a "type"
// (salient or lookup), an "intent", and the strings to "expect" in the reply.
// With no folder, the cases are generated.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
)

func main() {
	folder := flag.String("cases", "", "a folder of cases")
	seed := flag.Uint64("seed", 1, "the seed of the generated cases")
	verbose := flag.Bool("v", false, "name the cases that are lost, on standard error")
	flag.Parse()
	lost := io.Discard
	if *verbose {
		lost = os.Stderr
	}
	if err := run(context.Background(), os.Stdout, lost, *folder, *seed); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out, lost io.Writer, folder string, seed uint64) (err error) {
	cases, source := generate(seed), fmt.Sprintf("generated with seed %d, so their answers are known by construction", seed)
	if folder != "" {
		if cases, err = readCases(folder); err != nil {
			return err
		}
		source = "from " + folder
	}
	fmt.Fprint(out, "# Gateway scorecard\n\nWritten by `make gateway-scorecard`. Tokens are cl100k_base.\n\n")
	if err := printScenarios(ctx, out); err != nil {
		return err
	}
	fmt.Fprintf(out, "\n## Answers kept\n\n%d cases, %s. A salient case must survive with no intent, and a lookup\n"+
		"given its intent; a case is kept if all of its expected strings are in the reply. The cuts get the same budget.\n\n", len(cases), source)
	return printRetention(ctx, out, lost, cases)
}
