package main

import (
	"encoding/json"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"contextweaver/internal/base/safetext"
)

// show prints text and ends its last line. On a terminal it cannot move the cursor or set colours.
func show(out *os.File, text string) error {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return showExactly(out, text)
}

// showExactly is show for data, which a pipe or a file gets byte for byte.
func showExactly(out *os.File, text string) error {
	if isTerminal(out) {
		text = strings.TrimSuffix(safetext.ForTerminal(text), "\n") + "\n"
	}
	_, err := io.WriteString(out, text)
	return err
}

func printJSON(value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return show(os.Stdout, text.String())
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
