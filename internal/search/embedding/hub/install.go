package hub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"contextweaver/internal/base/atomicfile"
	"contextweaver/internal/search/embedding/bert"
)

// The default model is pinned to a revision against later uploads, and its weights to a hash against mirrors.
const (
	defaultRevision    = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
	defaultWeightsHash = "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"
)

// Install downloads a model, and reports to progress as it goes. Of a model that
// is there already, it checks every hash and fetches only what is damaged.
// The model's folder appears whole or not at all.
func Install(ctx context.Context, name string, progress io.Writer) error {
	m, err := named(name)
	if err != nil {
		return err
	}
	return m.exclusively(ctx, progress, func(scratch string) error {
		_, err := m.check(file.checkHash)
		if errors.Is(err, errNewer) {
			return err
		}
		if err == nil {
			fmt.Fprintf(progress, "%s is already installed, and whole, in %s\n", m.name, m.dir)
			return nil
		}
		if err := m.install(ctx, scratch, progress); err != nil {
			return fmt.Errorf("cannot install %s: %w", m.name, err)
		}
		fmt.Fprintf(progress, "Installed %s in %s\n", m.name, m.dir)
		return nil
	})
}

// Remove deletes an installed model.
func Remove(ctx context.Context, name string, progress io.Writer) error {
	m, err := named(name)
	if err != nil {
		return err
	}
	if !exists(m.dir) {
		return fmt.Errorf("%s is not installed; `contextweaver model list` shows what is", m.name)
	}
	return m.exclusively(ctx, progress, m.discard)
}

// exclusively runs change under the model's lock, with an empty folder that is deleted afterwards.
func (m model) exclusively(ctx context.Context, progress io.Writer, change func(scratch string) error) error {
	scratch := filepath.Join(filepath.Dir(m.dir), "."+filepath.Base(m.dir))
	if err := os.MkdirAll(filepath.Dir(m.dir), 0o755); err != nil {
		return fmt.Errorf("%w; set CONTEXTWEAVER_MODELS to a folder that you can write to", err)
	}
	lock := flock.New(scratch + ".lock")
	defer lock.Close()
	locked, err := lock.TryLock()
	if err == nil && !locked {
		fmt.Fprintf(progress, "Waiting for another install of %s\n", m.name)
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return err
	}
	if err := os.RemoveAll(scratch); err != nil { // what a killed process left
		return err
	}
	if err := os.Mkdir(scratch, 0o755); err != nil {
		return err
	}
	return errors.Join(change(scratch), os.RemoveAll(scratch))
}

// discard moves the model's folder away in one step.
func (m model) discard(scratch string) error {
	err := os.Rename(m.dir, filepath.Join(scratch, "old"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (m model) install(ctx context.Context, scratch string, progress io.Writer) error {
	hub, err := newClient(m.name)
	if err != nil {
		return err
	}
	defer hub.transport.CloseIdleConnections()
	staged := filepath.Join(scratch, "new")
	// Each step's check comes before the next, larger download.
	steps := []struct {
		files []string
		check func(dir string) error
	}{
		{append([]string{bert.ConfigFile}, bert.OptionalFiles()...), bert.CheckConfig},
		{[]string{bert.TokenizerFile}, bert.CheckTokenizer},
		{[]string{bert.WeightsFile}, checkLoads},
	}
	list := manifest{Format: format}
	for _, step := range steps {
		for _, name := range step.files {
			f, err := hub.describe(ctx, name)
			if errors.Is(err, errNotFound) && slices.Contains(bert.OptionalFiles(), name) {
				continue
			}
			if err != nil {
				return err
			}
			if err := m.fetch(ctx, hub, f, staged, progress); err != nil {
				return err
			}
			list.Files = append(list.Files, f)
		}
		if err := step.check(staged); err != nil {
			return err
		}
	}
	data, err := json.Marshal(list)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(filepath.Join(staged, manifestFile), 0o644, data); err != nil {
		return err
	}
	if err := m.discard(scratch); err != nil {
		return err
	}
	return os.Rename(staged, m.dir)
}

// fetch saves a file in dir: from an earlier install or the hub's own cache if either has it whole, else from the hub.
func (m model) fetch(ctx context.Context, hub *client, f file, dir string, progress io.Writer) error {
	if m.name == Default && f.Name == bert.WeightsFile && f.Hash != defaultWeightsHash {
		return errors.New("the hub offers other weights than the known ones; check HF_ENDPOINT")
	}
	cached := filepath.Join(hubCache(), "models--"+filepath.Base(m.dir), "blobs", f.Hash)
	for _, path := range []string{filepath.Join(m.dir, f.Name), cached} {
		content, err := os.Open(path)
		if err == nil && errors.Join(f.save(dir, content), content.Close()) == nil {
			return nil
		}
	}
	return hub.download(ctx, f, dir, progress)
}

func checkLoads(dir string) error {
	loaded, err := bert.Load(dir)
	if err != nil {
		return err
	}
	return loaded.Close()
}
