package router

import (
	"slices"
	"testing"

	"contextweaver/catalog"
)

const generalists = `
servers:
  - name: data
    tools: [{name: ask, description: Run SQLite statements., inputSchema: {properties: {query: {}}}}]
  - name: host
    tools: [{name: run, description: Run a line in Bash., inputSchema: {properties: {cmd: {}}}}]
  - name: pods
    tools: [{name: exec, description: Run a program in a pod. No shell reads it., inputSchema: {properties: {command: {}}}}]
  - name: mind
    tools:
      - {name: search_memory, description: Search what was remembered., inputSchema: {properties: {query: {}}}}
      - {name: write_memory, description: Write a fact for other sessions., inputSchema: {properties: {text: {}}}}
  - name: vcs
    tools: [{name: git_blame, description: Who wrote a line}]
`

func TestAGeneralToolIsOfferedForItsJobs(t *testing.T) {
	servers, err := catalog.Parse("s.yaml", []byte(generalists))
	if err != nil {
		t.Fatal(err)
	}
	r := New(catalog.New(servers...))
	for query, want := range map[string][]string{
		"which columns are there": {"data.ask"},
		"npm install":             {"host.run"},
		"git blame":               {"vcs.git_blame", "host.run"},
		"remember this":           {"mind.write_memory", "mind.search_memory"},
	} {
		if got := ids(r.Search(query, Options{})); !slices.Equal(got, want) || doubted(r, query, Options{}) {
			t.Errorf("%q finds %v, want %v without a doubt", query, got, want)
		}
	}
}
