package install

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	hookfiles "contextweaver/internal/cli/hook"
)

// The versions of a journal. It gets the lowest that will do, so that an older program can undo what it understands.
const (
	serversVersion = 1
	hooksVersion   = 2
)

// A journal lists the changes that can be undone, oldest first. It is kept beside their backups.
type journal struct {
	Version int    `json:"version"`
	Steps   []step `json:"steps"`
	path    string
}

// A step records one change to one file. Its JSON is a stored format.
type step struct {
	Client       string   `json:"client"` // empty for the gateway's config
	Path         string   `json:"path"`
	Backup       string   `json:"backup"` // empty if there was no file
	Sum          string   `json:"sum"`    // of what was written
	Moved        []string `json:"moved"`
	AddedGateway bool     `json:"added_gateway"`
	Key          []string `json:"key,omitempty"`   // of the list of servers; empty for the client's usual one
	Entry        string   `json:"entry,omitempty"` // the gateway's name in it; empty for the usual one

	Hook    hookKind `json:"hook,omitempty"`    // empty unless the step installed hooks
	Folders []string `json:"folders,omitempty"` // that were made for a hook's file, innermost first

	executable bool
}

func (s step) isHook() bool { return s.Hook != "" }

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// BackupDir returns the folder of the backups that belong to a config.
func BackupDir(configFile string) string { return configFile + ".backups" }

func openJournal(configFile string) (*journal, error) {
	j := &journal{Version: serversVersion, path: filepath.Join(BackupDir(configFile), "journal.json")}
	data, err := readFile(j.path)
	if data != nil && (json.Unmarshal(data, j) != nil || j.Version < serversVersion || j.Version > hooksVersion) {
		err = fmt.Errorf("%s is damaged or from a newer contextweaver; upgrade, or restore from the backups beside it", j.path)
	}
	return j, err
}

func (j *journal) save() error {
	j.Version = serversVersion
	if slices.ContainsFunc(j.Steps, step.isHook) {
		j.Version = hooksVersion
	}
	data, err := json.MarshalIndent(j, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(j.path, data, true)
}

// write makes a change once its backup and its record are safe.
func (j *journal) write(ch change) error {
	if ch.before != nil {
		name := fmt.Sprintf("%s-%d-%s", time.Now().Format("20060102-150405"), len(j.Steps), filepath.Base(ch.Path))
		ch.Backup = filepath.Join(filepath.Dir(j.path), name)
		if err := writeFile(ch.Backup, ch.before, true); err != nil {
			return err
		}
	}
	if ch.isHook() {
		ch.Folders = missingFolders(ch.Path)
	}
	ch.Sum = sum(ch.after)
	j.Steps = append(j.Steps, ch.step)
	if err := j.save(); err != nil {
		return err
	}
	isGatewayConfig := ch.Client == ""
	if err := writeFile(ch.Path, ch.after, isGatewayConfig); err != nil || !ch.executable {
		return err
	}
	return os.Chmod(ch.Path, 0o700)
}

// undoes reports whether the plan takes back a step in a file. The gateway's config goes back whole or not at all.
func (p *Plan) undoes(s step, path string) bool {
	return s.Path == path && (!p.onlyHooks || s.isHook() || s.Client == "")
}

// revert writes a file's earlier content and forgets its steps. The backups stay.
func (p *Plan) revert(ch change) (err error) {
	if ch.after != nil {
		err = writeFile(ch.Path, ch.after, false)
	} else if ch.before != nil {
		err = os.Remove(ch.Path)
	}
	if err != nil {
		return err
	}
	for _, dir := range ch.Folders {
		_ = os.Remove(dir) // it stays if anything else is in it
	}
	p.journal.Steps = slices.DeleteFunc(p.journal.Steps, func(s step) bool { return p.undoes(s, ch.Path) })
	return p.journal.save()
}

// PrepareUndo plans to give clients their servers back, and to remove our hooks. With the last
// client, the gateway's config goes back too, unless it was edited since.
func PrepareUndo(opts Options) (*Plan, error) {
	j, err := openJournal(opts.Config)
	if err != nil {
		return nil, err
	}
	p := &Plan{journal: j, undo: true, onlyHooks: opts.Hooks}
	steps := slices.Concat(p.hookSweep(opts), j.Steps)
	for _, c := range opts.Clients {
		if opts.selects(c) {
			p.undoClient(c, steps, opts.Program)
			p.mentionProjectHooks(c, opts)
		}
	}
	clientsRemain := slices.ContainsFunc(j.Steps, func(s step) bool {
		return s.Client != "" && !slices.ContainsFunc(p.changes, func(ch change) bool { return p.undoes(s, ch.Path) })
	})
	if len(p.changes) > 0 && !clientsRemain {
		return p, p.planUndo(Client{}, opts.Config, steps, opts.Program)
	}
	return p, nil
}

// undoClient plans to take back a client's steps. Our scripts go last, and only if no file that may name them had to stay.
func (p *Plan) undoClient(c Client, steps []step, program string) {
	failed := false
	for _, scripts := range []bool{false, true} {
		if failed {
			return
		}
		seen := map[string]bool{}
		for _, s := range steps {
			if s.Client != c.Name || (s.Hook == wholeFile) != scripts || seen[s.Path] {
				continue
			}
			seen[s.Path] = true
			if err := p.planUndo(c, s.Path, steps, program); err != nil {
				p.skip(c, err)
				failed = true
			}
		}
	}
}

// planUndo plans to take back one file's steps, newest first. A client with no name stands for the gateway's config.
func (p *Plan) planUndo(c Client, path string, steps []step, program string) error {
	now, err := readFile(path)
	if err != nil {
		return err
	}
	ch := change{step{Path: path}, now, now}
	outcome, isRecorded := "goes back to what it was", false
	for _, s := range slices.Backward(steps) {
		if !p.undoes(s, path) {
			continue
		}
		var earlier []byte
		if s.Backup != "" {
			if earlier, err = os.ReadFile(s.Backup); err != nil {
				return err
			}
		}
		data := ch.after
		switch {
		case s.isHook():
			ch.after, err = c.withoutHooks(s, data, earlier, program)
			if !bytes.Equal(ch.after, data) && !bytes.Equal(ch.after, earlier) {
				outcome = "loses our hooks, and keeps all else"
			}
		case data == nil || sum(data) == s.Sum:
			ch.after = earlier
		case c.Name == "":
			outcome = "keeps the edits made since"
		default:
			outcome = "gets its servers back, and keeps the edits made since"
			ch.after, err = c.restored(s, data, earlier)
		}
		if err != nil && s.Backup != "" {
			return fmt.Errorf("%w (its backup is %s)", err, s.Backup)
		}
		if err != nil {
			return err
		}
		ch.Folders = append(ch.Folders, s.Folders...)
		isRecorded = isRecorded || s.Sum != ""
	}
	switch {
	case bytes.Equal(now, ch.after) && !isRecorded:
		return nil
	case bytes.Equal(now, ch.after):
		outcome = "stays as it is"
	case ch.after == nil:
		outcome = "is deleted"
	}
	p.say("%s %s", path, outcome)
	if ch.after == nil && filepath.Base(path) == hookfiles.PrefixName {
		p.say("  ! a session of the client that is open now can run no command until you restart it")
	}
	p.changes = append(p.changes, ch)
	return nil
}

// restored takes back one step in a file that was edited since.
func (c Client) restored(s step, data, earlier []byte) ([]byte, error) {
	key := s.Key
	if key == nil {
		key = c.keys[0]
	}
	doc, err := open(s.Path, data, key)
	if err != nil {
		return nil, err
	}
	from, err := open(s.Path, earlier, key)
	if err != nil {
		return nil, err
	}
	if s.AddedGateway {
		doc.remove(cmp.Or(s.Entry, entryName))
	}
	for _, name := range s.Moved {
		if !doc.has(name) {
			doc.restore(name, from)
		}
	}
	return doc.bytes(), check(s.Path, doc.bytes(), key)
}
