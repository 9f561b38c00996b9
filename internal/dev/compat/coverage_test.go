package compat

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/store"
)

// How the product's source names a table, and a space of keys outside any table.
var (
	tableInSource = regexp.MustCompile(`store\.TableOptions\[.*?\]\{\s*Name:\s*"([^"]+)",\s*Format:\s*(\w+)`)
	spaceInSource = regexp.MustCompile(`store\.Key\("([^"]+)"`)
)

func TestTheNewestFixtureHasEveryKindOfData(t *testing.T) {
	all := fixtures(t)
	checkCoverage(t, all[len(all)-1])
}

// checkCoverage compares a fixture's export with the tables and spaces that the source declares.
func checkCoverage(t *testing.T, fixture string) {
	const advice = "have fill in write_test.go store one, and add a fixture as the package's comment says"
	export, err := os.ReadFile(filepath.Join(fixture, exportFile))
	must(t, err)
	find := func(space ...string) (value []byte, found bool) {
		for line := range bytes.Lines(export) {
			var item struct{ Key, Value []byte }
			must(t, json.Unmarshal(line, &item))
			if strings.HasPrefix(string(item.Key), store.Key(space...)) {
				return item.Value, true
			}
		}
		return nil, false
	}
	for dir, source := range sources(t) {
		tables := tableInSource.FindAllStringSubmatch(source, -1)
		if len(tables) != strings.Count(source, "store.NewTable(") {
			t.Errorf("%s makes a table that this test cannot see: begin its options with a literal Name, then Format", dir)
		}
		for _, table := range tables {
			name, format := table[1], table[2]
			if constant := regexp.MustCompile(`\b` + format + `\s+= (\d+)`).FindStringSubmatch(source); constant != nil {
				format = constant[1]
			}
			if row, _ := find("row", name); string(rawjson.Get(row, "format")) != format {
				t.Errorf("the fixture has no row of %q in format %s: %s", name, format, advice)
			}
		}
		for _, space := range spaceInSource.FindAllStringSubmatch(source, -1) {
			if _, found := find(space[1]); !found && space[1] != "health" { // a probe, which is erased at once
				t.Errorf("the fixture has no key under %q: %s", space[1], advice)
			}
		}
	}
}

// sources returns the product's code by folder, without tests.
func sources(t *testing.T) map[string]string {
	code, repository := map[string]string{}, os.DirFS(testbed.Root())
	must(t, fs.WalkDir(repository, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "node_modules" || entry.Name() == ".git" || entry.Name() == "storetest":
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			var text []byte
			text, err = fs.ReadFile(repository, path)
			code[filepath.Dir(path)] += string(text)
		}
		return err
	}))
	return code
}
