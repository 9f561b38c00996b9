package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// A build is the log of a failed build, with the lines that say why it failed.
type build struct {
	Name  string   `json:"name"`
	Log   string   `json:"log"`
	Cause []string `json:"cause"`
}

func readBuilds(folder string) ([]build, error) {
	list := filepath.Join(folder, "builds.jsonl")
	builds, err := readJSONLines[build](list)
	if err != nil {
		return nil, fmt.Errorf("-builds needs a folder with an uncompressed builds.jsonl: %w", err)
	}
	for i, b := range builds {
		if b.Log == "" || len(b.Cause) == 0 {
			return nil, fmt.Errorf("%s, entry %d: it needs a log and a cause", list, i+1)
		}
	}
	return builds, nil
}

// shareKept returns the share of the cause's lines that are in reply, however they are spaced.
func (b build) shareKept(reply string) float64 {
	reply = collapseSpaces(reply)
	kept := 0
	for _, line := range b.Cause {
		if strings.Contains(reply, collapseSpaces(line)) {
			kept++
		}
	}
	return float64(kept) / float64(len(b.Cause))
}

func collapseSpaces(text string) string { return strings.Join(strings.Fields(text), " ") }

func printBuilds(out, lost io.Writer, builds []build, pass passFunc) error {
	fmt.Fprintf(out, "\n## Causes of failed builds\n\n%d logs, in %d tokens each.\n\n", len(builds), defaultBudget)
	fmt.Fprint(out, "| Intent | Logs with a line of the cause | Mean share of the cause's lines |\n|---|--:|--:|\n")
	for _, intent := range []string{"", "why did the build fail"} {
		found, shares := 0, 0.0
		for _, b := range builds {
			reply, err := pass(b.Log, intent)
			if err != nil {
				return err
			}
			share := b.shareKept(reply)
			shares += share
			if share > 0 {
				found++
			} else {
				fmt.Fprintf(lost, "cause lost: %s %q\n", b.Name, intent)
			}
		}
		fmt.Fprintf(out, "| %q | %s | %.0f%% |\n", intent, ratio(found, len(builds)), 100*shares/float64(len(builds)))
	}
	return nil
}
