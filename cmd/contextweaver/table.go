package main

import (
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"contextweaver/internal/base/safetext"
)

// Styles of a terminal's text.
const (
	plain = "\x1b[0m"
	bold  = "\x1b[1m"
	red   = "\x1b[31m"
	green = "\x1b[32m"
)

const maxCellBytes = 1200

func takesColour(out *os.File) bool {
	// Windows' older console shows the codes as text, and sets neither variable.
	ansiTerminal := os.Getenv("TERM") != "" && os.Getenv("TERM") != "dumb"
	windowsTerminal := os.Getenv("WT_SESSION") != ""
	return (ansiTerminal || windowsTerminal) && os.Getenv("NO_COLOR") == "" && isTerminal(out)
}

// showTable prints rows, of which the first is the heading. styles has the colours of first cells, by their text.
func showTable(rows [][]string, styles map[string]string) error {
	_, err := io.WriteString(os.Stdout, table(rows, styles, takesColour(os.Stdout)))
	return err
}

func table(rows [][]string, styles map[string]string, colour bool) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = safetext.ForTerminal(safetext.Clip(cell, maxCellBytes))
		}
		_, _ = io.WriteString(columns, strings.Join(cells, "\t")+"\n") // a Builder cannot fail
	}
	_ = columns.Flush()
	if !colour {
		return text.String()
	}
	// Colour comes last, since its codes take no room.
	lines := strings.Split(text.String(), "\n")
	lines[0] = bold + lines[0] + plain
	for i, row := range rows {
		if style, styled := styles[row[0]]; styled {
			lines[i] = strings.Replace(lines[i], row[0], style+row[0]+plain, 1)
		}
	}
	return strings.Join(lines, "\n")
}
