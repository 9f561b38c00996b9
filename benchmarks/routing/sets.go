package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"contextweaver/catalog"
	"contextweaver/catalogs"
)

// devopsQueries are model-labelled.
//
//go:embed devops.jsonl
var devopsQueries []byte

// A set is a catalog, and queries whose right tools are known.
type set struct {
	name    string
	servers []catalog.Server
	queries []query
}

type query struct {
	Text string   `json:"query"`
	Gold []string `json:"gold"`
}

// loadSets reads the sets in a folder, or the shipped one if folder is empty.
func loadSets(folder string) (sets []set, distractors []catalog.Server, err error) {
	if folder == "" {
		s, err := readSet("devops", catalogs.FS, "devops.yaml", devopsQueries)
		return []set{s}, nil, err
	}
	root := os.DirFS(folder)
	files, _ := fs.Glob(root, "*/queries.jsonl") // the pattern is well formed
	if len(files) == 0 {
		return nil, nil, fmt.Errorf("%s has no set: give each a folder with catalog.json and queries.jsonl", folder)
	}
	for _, file := range files {
		lines, err := fs.ReadFile(root, file)
		if err != nil {
			return nil, nil, err
		}
		name := filepath.Dir(file)
		s, err := readSet(name, root, name+"/catalog.json", lines)
		if err != nil {
			return nil, nil, err
		}
		sets = append(sets, s)
	}
	extra := filepath.Join(folder, "distractors.json")
	if _, err := os.Stat(extra); errors.Is(err, fs.ErrNotExist) {
		return sets, nil, nil
	}
	distractors, err = catalog.Load(extra)
	return sets, distractors, err
}

func readSet(name string, root fs.FS, snapshot string, lines []byte) (set, error) {
	s := set{name: name}
	data, err := fs.ReadFile(root, snapshot)
	if err != nil {
		return s, err
	}
	if s.servers, err = catalog.Parse(snapshot, data); err != nil {
		return s, err
	}
	for decoder := json.NewDecoder(bytes.NewReader(lines)); decoder.More(); {
		var q query
		if decoder.Decode(&q) != nil || len(q.Gold) == 0 {
			return s, fmt.Errorf(`%s: query %d is not like {"query": "…", "gold": ["server.tool"]}`, name, len(s.queries)+1)
		}
		for i, id := range q.Gold {
			q.Gold[i] = strings.Replace(id, ":", ".", 1)
		}
		s.queries = append(s.queries, q)
	}
	if len(s.queries) < 2 {
		return s, fmt.Errorf("%s needs at least two queries", name)
	}
	return s, nil
}
