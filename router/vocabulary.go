package router

import (
	"slices"
	"strings"
	"sync"

	"contextweaver/internal/search/lexical"
)

// The general vocabulary of tools. Each line is a group of words that stand for
// one another; words before a colon stand for those after it, but not the reverse.
const (
	actions = `get fetch read retrieve
show view display see inspect: get read list describe
list enumerate
search find lookup query
look locate grep: search find
create add new insert
make open register generate: create
delete remove drop erase destroy purge
forget clear wipe: delete remove
update edit modify change patch
set adjust: update change
write save store
send post publish
notify tell: send post message
run execute invoke
start launch begin trigger
stop cancel terminate kill abort
close end: stop resolve cancel
move rename
copy duplicate clone
download export
upload import attach
navigate go visit browse
check verify validate
calculate compute
reply respond answer
retry rerun restart
undo revert rollback restore
book reserve schedule
buy purchase order
deploy release
click press tap
merge
take
scale`

	things = `directory folder
issue ticket bug
image picture photo
user member people person
customer client
email mail
message chat
error failure exception
document page doc
meeting event appointment
web internet online
website site webpage url
table collection
row record entry
column field property
config configuration setting
price cost
invoice bill
comment note
statistics metrics stats analytics
status state health
task todo
company organization
info information detail metadata
movie film
song music
sum total
remember recall: memory store
yesterday today tomorrow: date`

	abbreviations = `pr prs: pull request
mr mrs: merge request
repo: repository
db dbs: database
k8s kube: kubernetes
dir: directory
env: environment
var: variable
msg: message
org: organization
auth: authentication
js: javascript
ts: typescript
py: python
pg: postgres
postgresql: postgres
mongo: mongodb
gh: github
ci: pipeline build
img: image
pkg: package
deps: dependency
perf: performance
dm: direct message
ls: list directory
mkdir: create directory
rm: delete
mv: move
cmd: command
ns: namespace
docs: documentation`
)

// A glossary holds the vocabulary as terms.
type glossary struct {
	synonyms  map[string][]string
	longForms map[string][]string
	actions   map[string][]string
}

var vocabulary = sync.OnceValue(func() glossary {
	return glossary{
		synonyms:  parseGroups(actions + "\n" + things),
		longForms: parseGroups(abbreviations),
		actions:   parseGroups(actions),
	}
})

func parseGroups(text string) map[string][]string {
	groups := map[string][]string{}
	for line := range strings.Lines(text) {
		from, to, oneWay := strings.Cut(line, ":")
		if !oneWay {
			to = from
		}
		others := lexical.Terms(to)
		for _, term := range lexical.Terms(from) {
			groups[term] = slices.DeleteFunc(append(groups[term], others...), func(other string) bool { return other == term })
		}
	}
	return groups
}

// isGenericVerb reports whether a term is a verb that says nothing of a request's subject.
func isGenericVerb(term string) bool {
	switch term {
	case "get", "show", "list", "find", "search", "creat", "make", "add", "set", "take", "use", "need", "want":
		return true
	}
	return false
}

// isAction reports whether a term is a verb that tools of any kind use.
func isAction(term string) bool {
	_, found := vocabulary().actions[term]
	return found
}
