package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
)

var errNotConfirmed = errors.New("not confirmed; nothing was changed")

// namesFile reports whether a command's optional FILE argument is given, and is not "-".
func namesFile(args []string) bool { return len(args) == 1 && args[0] != "-" }

// openInput opens the file that args names, or else standard input.
func openInput(args []string) (*os.File, error) {
	switch {
	case namesFile(args):
		return os.Open(args[0])
	case len(args) == 0 && isTerminal(os.Stdin):
		return nil, usagef("give a file, or pipe one in")
	}
	return os.Stdin, nil
}

// confirm needs a person to type y. A pipe will not do, since an agent could feed one.
func confirm(question string) error {
	if !isTerminal(os.Stdin) {
		return errors.New("this needs a person to confirm it; run it in a terminal")
	}
	signal.Reset(os.Interrupt) // Ctrl-C should end the wait
	fmt.Fprintf(os.Stderr, "%s [y/N] ", question)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errNotConfirmed
	}
	return nil
}
