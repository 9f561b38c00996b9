package compat

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/store/postgres/pgtest"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type object = testbed.Object

// The files of a fixture.
const (
	stateFile     = "state.zip"
	exportFile    = "export.jsonl"
	questionsFile = "questions.json"
)

// A quiz is how a fixture is read back. Its questions are put in order, since each leaves events.
type quiz struct {
	Config    object     `json:"config"`
	Questions []question `json:"questions"`
}

type question struct {
	About   string   `json:"about"`
	Command []string `json:"command"`
	// Holds are parts of the output.
	Holds []string `json:"holds"`
	// Answer is the output when the fixture was new, if that was JSON. Later versions may add members.
	Answer any `json:"answer,omitempty"`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixtures returns their folders, oldest first.
func fixtures(t *testing.T) []string {
	folders, _ := filepath.Glob(filepath.Join("testdata", "[0-9][0-9][0-9]"))
	if len(folders) == 0 {
		t.Fatal("there is no fixture; the package's comment says how to write one")
	}
	return folders
}

// unpack returns a copy of a fixture's state directory.
func unpack(t *testing.T, fixture string) string {
	packed, err := zip.OpenReader(filepath.Join(fixture, stateFile))
	must(t, err)
	defer packed.Close()
	stateDir := t.TempDir()
	must(t, os.CopyFS(stateDir, packed))
	return stateDir
}

// decode keeps numbers as they are spelled.
func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// A site is a state directory and the config that it is used with.
type site struct {
	t        *testing.T
	stateDir string
	config   object
}

// run returns what a command prints. It must succeed.
func (s site) run(command ...string) string {
	s.t.Helper()
	var log strings.Builder
	cmd := testbed.Command(s.t, command[0], s.stateDir, s.config, command[1:]...)
	cmd.Stderr = &log
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%q: %v\n%s%s", command, err, output, &log)
	}
	return string(output)
}

// ask checks the answer to each question, and returns the outputs.
func (s site) ask(questions []question) (outputs []string) {
	embedder := serveEmbeddings(s.t, "[1, 0]") // not the fixture's vector
	s.config = testbed.With(s.config, "embeddings", embeddings(embedder))
	s.rejuvenate(embedder)
	for _, q := range questions {
		output := s.run(q.Command...)
		outputs = append(outputs, output)
		for _, part := range q.Holds {
			if !strings.Contains(output, part) {
				s.t.Errorf("%s: the output lacks %q:\n%.3000s", q.About, part, output)
			}
		}
		if q.Answer != nil {
			var got any
			must(s.t, decode([]byte(output), &got))
			if diff := cmp.Diff(q.Answer, trimTo(q.Answer, got)); diff != "" {
				s.t.Errorf("%s (-then +now):\n%s", q.About, diff)
			}
		}
	}
	return outputs
}

// trimTo takes from got the members that want lacks, at any depth.
func trimTo(want, got any) any {
	switch got := got.(type) {
	case object:
		want, _ := want.(object)
		maps.DeleteFunc(got, func(key string, _ any) bool { _, wanted := want[key]; return !wanted })
		for key := range got {
			trimTo(want[key], got[key])
		}
	case []any:
		want, _ := want.([]any)
		for i := range min(len(want), len(got)) {
			trimTo(want[i], got[i])
		}
	}
	return got
}

func TestEveryFixtureIsRead(t *testing.T) {
	for _, fixture := range fixtures(t) {
		var q quiz
		data, err := os.ReadFile(filepath.Join(fixture, questionsFile))
		must(t, err)
		must(t, decode(data, &q))
		name := filepath.Base(fixture)
		askOfImport := func(s site) {
			s.run("import", filepath.Join(fixture, exportFile))
			s.ask(q.Questions)
		}
		t.Run(name+" as it is", func(t *testing.T) {
			stateDir := unpack(t, fixture)
			site{t, stateDir, q.Config}.ask(q.Questions)
			checkGrant(t, stateDir)
		})
		t.Run(name+" imported", func(t *testing.T) { askOfImport(site{t, t.TempDir(), q.Config}) })
		t.Run(name+" imported into PostgreSQL", func(t *testing.T) {
			store := testbed.With(q.Config["store"].(object), "url", pgtest.Start(t).URL)
			askOfImport(site{t, t.TempDir(), testbed.With(q.Config, "store", store)})
		})
	}
}

func TestEveryFixtureVerifies(t *testing.T) {
	for i, fixture := range fixtures(t) {
		var report struct{ Verified, Unchained int }
		s := site{t, unpack(t, fixture), baseConfig("Any reason.")}
		must(t, json.Unmarshal([]byte(s.run("audit", "verify", "--json")), &report))
		beforeChains := i == 0
		if (report.Unchained > 0) != beforeChains || (report.Verified > 0) == beforeChains {
			t.Errorf("%s has %+v", filepath.Base(fixture), report)
		}
	}
}
