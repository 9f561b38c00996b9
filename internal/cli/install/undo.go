package install

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const journalVersion = 1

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
}

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// BackupDir returns the folder of the backups that belong to a config.
func BackupDir(configFile string) string { return configFile + ".backups" }

func openJournal(configFile string) (*journal, error) {
	j := &journal{Version: journalVersion, path: filepath.Join(BackupDir(configFile), "journal.json")}
	data, err := readFile(j.path)
	if data != nil && (json.Unmarshal(data, j) != nil || j.Version != journalVersion) {
		err = fmt.Errorf("%s is damaged or from a newer contextweaver; upgrade, or restore from the backups beside it", j.path)
	}
	return j, err
}

func (j *journal) save() error {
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
	ch.Sum = sum(ch.after)
	j.Steps = append(j.Steps, ch.step)
	if err := j.save(); err != nil {
		return err
	}
	isGatewayConfig := ch.Client == ""
	return writeFile(ch.Path, ch.after, isGatewayConfig)
}

// revert writes a file's earlier content and forgets its steps. The backups stay.
func (j *journal) revert(ch change) (err error) {
	if ch.after != nil {
		err = writeFile(ch.Path, ch.after, false)
	} else if ch.before != nil {
		err = os.Remove(ch.Path)
	}
	if err != nil {
		return err
	}
	j.Steps = slices.DeleteFunc(j.Steps, func(s step) bool { return s.Path == ch.Path })
	return j.save()
}

// PrepareUndo plans to give clients their servers back. With the last client, the gateway's
// config goes back too, unless it was edited since.
func PrepareUndo(opts Options) (*Plan, error) {
	j, err := openJournal(opts.Config)
	if err != nil {
		return nil, err
	}
	p := &Plan{journal: j, undo: true}
	undone := map[string]bool{opts.Config: true}
	for _, s := range j.Steps {
		i := slices.IndexFunc(opts.Clients, func(c Client) bool { return c.Name == s.Client && opts.selects(c) })
		_, seen := undone[s.Path]
		if i < 0 || seen {
			continue
		}
		c := opts.Clients[i]
		if err = p.planUndo(c, s.Path); err != nil {
			p.skip(c, err)
		}
		undone[s.Path] = err == nil
	}
	clientsRemain := slices.ContainsFunc(j.Steps, func(s step) bool { return !undone[s.Path] })
	if len(p.changes) > 0 && !clientsRemain {
		return p, p.planUndo(Client{}, opts.Config)
	}
	return p, nil
}

// planUndo plans to take back one file's steps, newest first. A client with no name stands for the gateway's config.
func (p *Plan) planUndo(c Client, path string) error {
	now, err := readFile(path)
	if err != nil {
		return err
	}
	data, outcome := now, "goes back to what it was"
	for _, s := range slices.Backward(p.journal.Steps) {
		if s.Path != path {
			continue
		}
		var earlier []byte
		if s.Backup != "" {
			if earlier, err = os.ReadFile(s.Backup); err != nil {
				return err
			}
		}
		switch {
		case data == nil || sum(data) == s.Sum:
			data = earlier
		case c.Name == "":
			outcome = "keeps the edits made since"
		default:
			outcome = "gets its servers back, and keeps the edits made since"
			if data, err = c.restored(s, data, earlier); err != nil {
				return fmt.Errorf("%w (its backup is %s)", err, s.Backup)
			}
		}
	}
	p.lines = append(p.lines, path+" "+outcome)
	p.changes = append(p.changes, change{step{Path: path}, now, data})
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
