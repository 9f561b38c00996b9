package router

import (
	"slices"
	"strings"

	"contextweaver/catalog"
	"contextweaver/internal/base/argschema"
	"contextweaver/internal/search/lexical"
)

// A generalTool is a kind of tool that does many jobs, and whose description
// names few of them. Each field is a list of words.
type generalTool struct {
	inputs string // it has a parameter with one of these names,
	signs  string // and one of these in its server, its name or its first sentence
	jobs   string // then these find it too
}

var generalTools = []generalTool{
	{
		inputs: "sql query statement",
		signs:  "sql sqlite mysql postgresql",
		jobs: `database table column row schema index view
			list show describe select count join group insert update delete create alter drop`,
	},
	{
		inputs: "command cmd commandline script",
		signs:  "shell bash zsh powershell terminal linux",
		jobs: `git diff status commit branch checkout stash rebase blame log push pull clone
			build compile test lint format install package dependency npm pip cargo docker
			file directory list copy move delete grep tar zip unzip chmod curl ssh ping process kill disk port`,
	},
	{
		inputs: "code",
		signs:  "python interpreter sandbox repl",
		jobs:   "calculate math equation statistics average plot chart parse convert csv regex",
	},
	{
		inputs: "url",
		signs:  "http curl",
		jobs:   "call rest api endpoint webhook download",
	},
	{
		inputs: "text content fact memory note information",
		signs:  "memory remember",
		jobs:   "remember memorize save keep note mind later preference",
	},
}

// generalJobs returns the jobs that a tool can do by being of a general kind.
func generalJobs(tool *catalog.Tool, params []argschema.Param) string {
	var jobs []string
	for _, kind := range generalTools {
		isInput := func(param argschema.Param) bool { return hasWord(kind.inputs, param.Name) }
		if slices.ContainsFunc(params, isInput) && kind.describes(tool) {
			jobs = append(jobs, kind.jobs)
		}
	}
	return strings.Join(jobs, " ")
}

// describes reads only the first sentence, since a later one may say "without a shell".
func (kind generalTool) describes(tool *catalog.Tool) bool {
	sentence, _, _ := strings.Cut(oneLine(tool.Description), ". ")
	heading := strings.ToLower(sentence) + " " + tool.Server + " " + head(tool.Name) // "SQLite" is one word
	for word := range lexical.Words(heading) {
		if hasWord(kind.signs, word) {
			return true
		}
	}
	return false
}

func hasWord(list, word string) bool {
	for listed := range strings.SplitSeq(list, " ") {
		if strings.EqualFold(listed, word) {
			return true
		}
	}
	return false
}
