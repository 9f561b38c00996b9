// Package hub installs sentence models from the Hugging Face hub, and finds them
// again. Only [Install] uses the network.
package hub

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"contextweaver/internal/search/embedding/bert"
)

// Default is the model that an empty name stands for.
const Default = defaultOwner + "/all-MiniLM-L6-v2"

const (
	defaultOwner = "sentence-transformers"
	manifestFile = "contextweaver.json"
	format       = 1
)

var (
	errNewer = errors.New("a newer contextweaver installed it; upgrade this one")
	// A name's parts never hold "--", which therefore joins them in a folder's name.
	namePattern = regexp.MustCompile(`^(\w+([.-]\w+)*/)?\w+([.-]\w+)*$`)
)

// A manifest lists the files of an installed model.
type manifest struct {
	Format int    `json:"format"`
	Files  []file `json:"files"`
}

// A model is a name on the hub, and the folder where it is or would be installed.
type model struct{ name, dir string }

func root() (string, error) {
	if dir := os.Getenv("CONTEXTWEAVER_MODELS"); dir != "" {
		return filepath.Abs(dir)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; set CONTEXTWEAVER_MODELS to a folder for models", err)
	}
	return filepath.Join(cache, "contextweaver", "models"), nil
}

func named(name string) (model, error) {
	name = cmp.Or(name, Default)
	if len(name) > 200 || !namePattern.MatchString(name) {
		return model{}, fmt.Errorf("%q is not a model's name, such as %s", name, Default)
	}
	if !strings.Contains(name, "/") {
		name = defaultOwner + "/" + name
	}
	dir, err := root()
	return model{name, filepath.Join(dir, strings.Replace(name, "/", "--", 1))}, err
}

// Locate returns the folder of a model, and an id that changes with its weights.
// It reads little: it notices a missing or cut file, and [Verify] any other damage.
// An installed model wins over a relative folder of the same name.
func Locate(nameOrFolder string) (dir, id string, err error) {
	m, err := named(nameOrFolder)
	if err == nil && exists(m.dir) {
		files, err := m.check(file.checkSize)
		if err != nil {
			return "", "", err
		}
		sum := sha256.New()
		for _, f := range files {
			fmt.Fprintln(sum, f.Name, f.Hash)
		}
		return m.dir, fmt.Sprintf("%s@%.6x", m.name, sum.Sum(nil)), nil
	}
	if nameOrFolder != "" && exists(filepath.Join(nameOrFolder, bert.WeightsFile)) {
		id, err := fingerprint(nameOrFolder)
		return nameOrFolder, id, err
	}
	if err != nil {
		return "", "", fmt.Errorf("%w, nor a folder with a %s; run `contextweaver model install`", err, bert.WeightsFile)
	}
	return "", "", fmt.Errorf("the model %s is not installed; %s", m.name, m.advice())
}

// Verify is Locate that also reads an installed model in full, and checks its hashes.
func Verify(nameOrFolder string) error {
	dir, _, err := Locate(nameOrFolder)
	if err != nil {
		return err
	}
	m, _ := named(nameOrFolder)
	if m.dir != dir {
		return nil // a folder of the user's has no hashes
	}
	_, err = m.check(file.checkHash)
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (m model) advice() string {
	if m.name == Default {
		return "run `contextweaver model install`"
	}
	return "run `contextweaver model install " + m.name + "`"
}

// check returns the files of an installed model, if they all pass a test.
func (m model) check(test func(f file, path string) error) ([]file, error) {
	var list manifest
	data, err := os.ReadFile(filepath.Join(m.dir, manifestFile))
	if err == nil {
		err = json.Unmarshal(data, &list)
	}
	if list.Format > format {
		return nil, fmt.Errorf("the model %s: %w", m.name, errNewer)
	}
	if err == nil && len(list.Files) == 0 {
		err = errors.New("it lists no files")
	}
	for _, f := range list.Files {
		if err == nil {
			err = test(f, filepath.Join(m.dir, f.Name))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the model %s is damaged (%w); %s", m.name, err, m.advice())
	}
	return list.Files, nil
}

// fingerprint identifies the model in a folder by evenly spaced samples of its
// files. Training changes weights all over, and copying changes none.
func fingerprint(dir string) (string, error) {
	const samples, sampleBytes = 64, 4096
	sum := sha256.New()
	for _, name := range append(bert.OptionalFiles(), bert.ConfigFile, bert.TokenizerFile, bert.WeightsFile) {
		f, err := os.Open(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return "", err
		}
		size, err := f.Seek(0, io.SeekEnd)
		fmt.Fprintln(sum, name, size)
		for at := int64(0); at < size && err == nil; at += max(sampleBytes, size/samples) {
			_, err = io.Copy(sum, io.NewSectionReader(f, at, sampleBytes))
		}
		if err := errors.Join(err, f.Close()); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("folder@%.6x", sum.Sum(nil)), nil
}

// An Installed model is an entry of [List].
type Installed struct {
	Name    string `json:"name"`
	Folder  string `json:"folder"`
	Bytes   int64  `json:"bytes"`
	Problem string `json:"problem,omitempty"`
}

// List returns the installed models, by name.
func List() ([]Installed, error) {
	dir, err := root()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	list := []Installed{}
	for _, entry := range entries {
		m, err := named(strings.Replace(entry.Name(), "--", "/", 1))
		if err != nil || filepath.Base(m.dir) != entry.Name() || !exists(filepath.Join(m.dir, manifestFile)) {
			continue
		}
		item := Installed{Name: m.name, Folder: m.dir}
		files, err := m.check(file.checkSize)
		if err != nil {
			item.Problem = err.Error()
		}
		for _, f := range files {
			item.Bytes += f.Size
		}
		list = append(list, item)
	}
	return list, nil
}
