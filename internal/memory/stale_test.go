package memory

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/store/storetest"
)

// read observes a stored result whose first line is a fact.
func (f fixture) read(tool, args, payload string) {
	f.t.Helper()
	if f.opts.Artifacts == nil {
		f.opts.Artifacts = artifactstore.New(f.kv, artifactstore.Options{})
	}
	from := artifactstore.Origin{Tenant: f.who.Tenant, Source: identity.Source{ToolID: tool}, Args: args}
	handle := artifactstore.Handle(from, []byte(payload))
	storetest.Must(f.t, f.opts.Artifacts.Put(f.t.Context(), handle, from, []byte(payload)))
	fact, _, _ := strings.Cut(payload, "\n")
	storetest.Must(f.t, f.Observe(f.t.Context(), Observation{
		Who: f.who, Source: from.Source, Args: []byte(args), Payload: []byte(payload),
		Artifact: handle, Facts: []Fact{{Text: fact, End: len(fact)}},
	}))
}

// call observes a call with a small result, of a tool that is not read-only.
func (f fixture) call(tool, args, payload string) {
	f.t.Helper()
	storetest.Must(f.t, f.Observe(f.t.Context(), Observation{
		Who: f.who, Source: identity.Source{ToolID: tool}, Args: []byte(args), Payload: []byte(payload), Writes: true,
	}))
}

func TestWhatContradictsAFact(t *testing.T) {
	const fact = "order_id=41 ref=ord-1200 state=held port=80"
	file, issue := `{"path":"/srv/a.csv","encoding":"utf8"}`, `{"repo":"shop","issue_number":5,"limit":20}`
	f := open(t)
	for name, c := range map[string]struct{ read, tool, args, payload, want string }{
		"a result without it":            {file, "s.get", `{"encoding": "utf8", "path": "/srv/a.csv"}`, "ok", Stale},
		"a longer value":                 {file, "s.get", file, fact + "80", Stale},
		"a result that still has it":     {file, "s.get", file, "new\n" + fact + "\nmore", Active},
		"another part of the file":       {file, "s.get", `{"path":"/srv/a.csv","tail":1}`, "end", Active},
		"a write of the file":            {file, "other.put", `{"content":"x","file":"/srv//a.csv"}`, "", Stale},
		"a write of another":             {file, "s.put", `{"path":"/srv/b.csv","encoding":"utf8"}`, "", Active},
		"a write of one of the files":    {`{"paths":["/a","/b"]}`, "s.edit", `{"edits":[{"path":"/b"}]}`, "", Stale},
		"an update of the issue":         {issue, "s.put", `{"repo":"shop","number":5,"state":"closed"}`, "", Stale},
		"an update of another":           {issue, "s.put", `{"repo":"shop","issue_number":6}`, "", Active},
		"the same names on another":      {issue, "other.put", issue, "", Active},
		"an update of the row by id":     {`{}`, "s.put", `{"orderId":41}`, "", Stale},
		"an update of it by reference":   {`{}`, "s.put", `{"order":"ord-1200"}`, "", Stale},
		"a write with a value in common": {`{}`, "s.put", `{"count":41,"state":"held"}`, "", Active},
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture{f.Store, t, identity.Local(name)}
			f.read("s.get", c.read, fact+"\nrest")
			f.call(c.tool, c.args, c.payload)
			f.want(Query{}, fact+":"+c.want)
		})
	}
}

func TestAFactComesBackAndIsKeptOnce(t *testing.T) {
	f := open(t)
	for _, payload := range []string{"red\n1", "red\n2", "green\n"} {
		f.read("ci.status", `{}`, payload)
	}
	f.want(Query{}, "red:stale", "green:active")
	f.read("ci.status", `{}`, "red\n1")
	f.want(Query{}, "red:active", "green:stale")
	red := f.find(Query{Words: "red"})[0]
	if red.Basis != nil {
		t.Error("the basis of a fact is shown")
	}
	f.must(f.Verify(t.Context(), f.who, red.ID))
	f.read("ci.status", `{}`, "green\n")
	f.want(Query{}, "red:active", "green:active")
}

func TestAWriteIsCheckedAmongManyFactsAndBeforeTheEnd(t *testing.T) {
	f := open(t)
	for i := range fewSubjects / 8 {
		f.observe(fmt.Sprint(i), "id=1 a", "id=1 b", "id=1 c")
	}
	f.read("fs.read", `{"path":"/a","token":"hunter2"}`, "full")
	f.call("fs.write", `{"path":"/a"}`, "")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	f.Run(ended)
	f.Store = New(f.kv, Options{})
	f.want(Query{Statuses: []string{Stale}}, "full:stale")
}

func checkArguments(t *testing.T, args []byte) {
	o := Observation{Args: args}
	o.callSubject()
	names := o.names()
	if len(o.written()) > maxArguments*maxValues {
		t.Errorf("%q has too many names", args)
	}
	if b := (basis{Names: names}); len(names) > 0 && !b.isNamedBy(o.written()) {
		t.Errorf("%q does not name what it names", args)
	}
}

func TestACallNamesItsOwnSubjects(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	values := []string{`"/a"`, `""`, `"x"`, `7`, `null`, `[[1,"y"]]`, `{"id":3}`, `[` + strings.Repeat(`"z",`, 20) + `1]`}
	for range 200 {
		var members []string
		for i := range r.IntN(30) {
			members = append(members, fmt.Sprintf(`"k%d_id":%s`, i, values[r.IntN(len(values))]))
		}
		checkArguments(t, []byte("{"+strings.Join(members, ",")+"}"))
	}
}

func FuzzArguments(f *testing.F) {
	for _, seed := range []string{``, `null`, `{"a":["/b",{"id":1}]}`, `{"a":"`, `{"a":[`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(checkArguments)
}
