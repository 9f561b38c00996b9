package install

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"contextweaver/internal/base/secret"
)

// Options say what to move, and where. Paths are absolute.
type Options struct {
	Clients  []Client // all that are known
	From     string   // the name of the only one to change; empty for all
	Dir      string   // the working directory
	Project  bool     // move the servers of the project in Dir, and not the user's
	Config   string   // the gateway's config, in YAML
	Program  string   // the gateway's executable
	StateDir string   // to tell the gateway, since a client may withhold the variable that names it; empty for the usual one

	HookConfig string // the config that hooks are told to use; empty for the usual one
	Hooks      bool   // undo only hooks
}

func (o Options) selects(c Client) bool { return o.From == "" || o.From == c.Name }

func (o Options) project() string {
	if o.Project {
		return o.Dir
	}
	return ""
}

// A Plan is a set of changes to files that have not been made yet.
type Plan struct {
	// Skipped names the files that could not be read, and so are left untouched.
	Skipped error

	journal   *journal
	undo      bool
	onlyHooks bool // an undo leaves the servers where they are
	hasHooks  bool // some client has them, or is to get them
	changes   []change
	lines     []string
	secrets   []string
}

// A change is a file's content before and after one step.
type change struct {
	step
	before, after []byte // nil: no file
}

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool { return len(p.changes) == 0 }

// String describes the plan, with secrets masked.
func (p *Plan) String() string { return secret.New(p.secrets).Hide(strings.Join(p.lines, "\n")) }

func (p *Plan) skip(c Client, err error) {
	p.Skipped = errors.Join(p.Skipped, fmt.Errorf("%s is left untouched: %w", c.Name, err))
}

// Apply makes the changes. It refuses if a file is no longer as the plan saw it.
func (p *Plan) Apply() error {
	checked := map[string]bool{}
	for _, ch := range p.changes {
		if checked[ch.Path] { // this change builds on an earlier one
			continue
		}
		checked[ch.Path] = true
		now, err := readFile(ch.Path)
		if err != nil {
			return err
		}
		if !bytes.Equal(now, ch.before) {
			return fmt.Errorf("%s changed meanwhile, so nothing was written; run init again", ch.Path)
		}
	}
	apply := p.journal.write
	if p.undo {
		apply = p.revert
	}
	for _, ch := range p.changes {
		if err := apply(ch); err != nil {
			return err
		}
	}
	return nil
}
