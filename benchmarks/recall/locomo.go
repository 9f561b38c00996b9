package main

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
)

// unanswerable is the category of questions that rest on a false premise.
const unanswerable = 5

var turnID = regexp.MustCompile(`D\d+:\d+`)

type dialogue struct {
	turns     []turn
	questions []question
}

type turn struct {
	Speaker string `json:"speaker"`
	ID      string `json:"dia_id"`
	Text    string `json:"text"`
}

type question struct {
	Text     string   `json:"question"`
	Evidence []string `json:"evidence"`
	Category int      `json:"category"`
}

// load reads dialogues, with those of their questions that some turn answers.
func load(file string) (dialogues []dialogue, err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var samples []struct {
		Conversation map[string]json.RawMessage `json:"conversation"`
		Questions    []question                 `json:"qa"`
	}
	if err := json.Unmarshal(data, &samples); err != nil {
		return nil, fmt.Errorf("%s is not in LoCoMo's format: %w", file, err)
	}
	for _, sample := range samples {
		var d dialogue
		for n := 1; ; n++ {
			session, exists := sample.Conversation[fmt.Sprint("session_", n)]
			if !exists {
				break
			}
			var turns []turn
			if err := json.Unmarshal(session, &turns); err != nil {
				return nil, fmt.Errorf("%s: session_%d is not a list of turns: %w", file, n, err)
			}
			d.turns = append(d.turns, turns...)
		}
		for _, q := range sample.Questions {
			q.Evidence = d.cited(q.Evidence)
			if q.Category != unanswerable && len(q.Evidence) > 0 {
				d.questions = append(d.questions, q)
			}
		}
		dialogues = append(dialogues, d)
	}
	if !slices.ContainsFunc(dialogues, func(d dialogue) bool { return len(d.questions) > 0 }) {
		return nil, fmt.Errorf("%s has no question whose evidence is one of its turns", file)
	}
	return dialogues, nil
}

// cited returns the turns that exist of some evidence, in which one entry may name several.
func (d dialogue) cited(evidence []string) (ids []string) {
	for _, entry := range evidence {
		for _, id := range turnID.FindAllString(entry, -1) {
			exists := slices.ContainsFunc(d.turns, func(t turn) bool { return t.ID == id })
			if exists && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
