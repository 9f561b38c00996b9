package policy

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/google/cel-go/common/types"

	"contextweaver/catalog"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/store/storetest"
)

var (
	ann    = &identity.Principal{Name: "ann", Tenant: "acme", Workspace: "shop"}
	deploy = &catalog.Tool{ID: "cloud.deploy", Server: "cloud", Name: "deploy"}
)

func rule(name, decision, when string) Policy {
	return Policy{Name: name, Decision: decision, When: when, Tools: []string{"cloud.*"}, Enabled: true}
}

func setOf(tb testing.TB, policies ...Policy) *Set {
	tb.Helper()
	var rules []*Rule
	for _, p := range policies {
		r, err := Compile(p)
		storetest.Must(tb, err)
		rules = append(rules, r)
	}
	return NewSet(rules...)
}

func TestConditions(t *testing.T) {
	many := `{"l":[` + strings.Repeat("1,", 2000) + `1]}`
	for _, c := range []struct{ when, args, want, reason string }{
		{`args.n > 10000`, `{"n":10000}`, "pass", ""},
		{`args.n > 10000`, `{"n":10000.5}`, "block", ""},
		{`args.n > 10000`, `{"n":1e999}`, "block", ""},
		{`args.n > 9007199254740992.0`, `{"n":9007199254740993}`, "block", ""},
		{`args.n == 9007199254740993`, `{"n":9007199254740992.0}`, "pass", ""},
		{`args.n == 9007199254740993`, `{"n":9.007199254740993e15}`, "block", ""},
		{`args.n != 18446744073709551615u`, `{"n":18446744073709551614}`, "block", ""},
		{`args.n in [1, 2]`, `{"n":2.0}`, "block", ""},
		{`args.l.exists(x, x.n >= 2.5)`, `{"l":[{"n":1},{"n":3}]}`, "block", ""},
		{`args.l == [1, "a", null] && args.s < "b"`, `{"l":[1,"a",null],"s":"a"}`, "block", ""},
		{`args.s.lowerAscii().matches("^drop ") && args.s.split(" ").size() == 2`, `{"s":"DROP x"}`, "block", ""},
		{`has(args.force) && args.force`, ``, "pass", ""},
		{`args.?force.orValue(false)`, `{}`, "pass", ""},
		{`tool.id == tool.server + "." + tool.name && !tool.read_only`, `{}`, "block", ""},
		{`[principal.name, principal.tenant, principal.workspace] == ["ann", "acme", "shop"]`, `{}`, "block", ""},
		{`args.n > 1`, `{}`, "review", `"n" is missing`},
		{`args.n != 1`, `{}`, "review", `"n" is missing`},
		{`1 == args.n`, `{}`, "review", `"n" is missing`},
		{`args[args.k] > 1`, `{"k":"hush"}`, "review", "missing"},
		{`args.n > 1`, `{"n":"hush"}`, "review", "type"},
		{`args.n > 1`, `{"n":null}`, "review", "type"},
		{`timestamp(args.n) > timestamp(0)`, `{"n":"hush"}`, "review", "type"},
		{`args.n`, `{"n":"hush"}`, "review", "neither"},
		{`args.n > 1`, `{"n":0,"\u006e":2}`, "review", "repeat"},
		{`has(args.n)`, `[1]`, "review", "not a JSON object"},
		{`has(args.n)`, `{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}`, "review", "nested"},
		{`args.l.exists(a, args.l.exists(b, a != b))`, many, "review", "costs too much"},
	} {
		got := setOf(t, rule("p", "block", c.when)).Decide(t.Context(), Call{Who: ann, Tool: deploy, Args: []byte(c.args)})
		if got.Decision != c.want || !strings.Contains(got.Reason, c.reason) || strings.Contains(got.Reason, "hush") {
			t.Errorf("%s on %.60s: got %+v, want %s, %q", c.when, c.args, got, c.want, c.reason)
		}
	}
}

func TestStrictestWins(t *testing.T) {
	off, foreign, other := rule("off", "block", ""), rule("foreign", "block", ""), rule("other", "block", "")
	off.Enabled, foreign.Tenant, other.Tools = false, "globex", []string{"files.*"}
	s := setOf(t, off, foreign, other, rule("fine", "pass", "args.a > 0"), rule("odd", "pass", "args.b > 0"),
		rule("look", "review", "args.a > 1"), rule("unsure", "block", "args.c > 0"), rule("stop", "block", "args.a > 2"))
	for args, want := range map[string]string{
		`{"a":0,"b":0,"c":0}`: "pass ", `{"a":1,"b":1,"c":0}`: "pass fine", `{"a":1,"c":0}`: "review odd",
		`{"a":2,"c":0}`: "review look", `{"a":2}`: "review unsure", `{"a":3}`: "block stop",
	} {
		if v := s.Decide(t.Context(), Call{Who: ann, Tool: deploy, Args: []byte(args)}); v.Decision+" "+v.Policy != want {
			t.Errorf("%s: got %+v, want %s", args, v, want)
		}
	}
	if acme, globex := len(s.List("acme")), len(s.List("globex")); acme != 7 || globex != 8 {
		t.Errorf("listed %d and %d policies", acme, globex)
	}
}

func TestMixedNumbersCompareExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 20000 {
		n := int64(random.Uint64()) >> random.IntN(64)
		if i < 2 {
			n = []int64{math.MaxInt64, math.MinInt64}[i]
		}
		for _, d := range []float64{float64(n), math.Nextafter(float64(n), 0), float64(n) + 0.5} {
			if got, _ := compareMixed(types.Int(n), types.Double(d)); got != new(big.Float).SetInt64(n).Cmp(big.NewFloat(d)) {
				t.Fatalf("%d against %f gave %d", n, d, got)
			}
		}
	}
}

func TestVersions(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	for _, step := range []struct {
		when string
		want int
	}{{"true", 1}, {"true", 1}, {"1 < 2", 2}, {"true", 1}, {"1 < 2", 2}, {"2 < 3", 3}} {
		policies := []Policy{rule("p", "block", step.when)}
		for i := range 200 {
			policies = append(policies, rule(fmt.Sprint(i), "pass", ""))
		}
		var windows sync.WaitGroup
		for range 3 {
			s := setOf(t, policies...)
			windows.Go(func() {
				err := s.Register(t.Context(), kv)
				if v := s.Decide(t.Context(), Call{Who: ann, Tool: deploy, Args: nil}); err != nil || v.Version != step.want || s.List("")[200].Version != 1 {
					t.Errorf("%s: got %+v and %v, want version %d", step.when, v, err, step.want)
				}
			})
		}
		windows.Wait()
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"n":1e19,"l":[{"a":null},"\ud800"]}`)
	s := setOf(f, rule("p", "block", "args.n > 1 || args.n <= 1"))
	f.Fuzz(func(t *testing.T, args string) {
		if v := s.Decide(t.Context(), Call{Who: ann, Tool: deploy, Args: []byte(args)}); v.Decision == "pass" {
			t.Errorf("%q passed", args)
		}
	})
}

func BenchmarkDecideAmong100(b *testing.B) {
	for _, c := range []struct{ name, tools, when string }{
		{"other tools", "files.*", `args.cost > 1000%d`},
		{"text", "cloud.*", `args.text == "word %d"`},
		{"number", "cloud.*", `has(args.cost) && args.cost > 1000%d`},
		{"function", "cloud.*", `args.text.startsWith("word %d")`},
	} {
		b.Run(c.name, func(b *testing.B) {
			policies := make([]Policy, 100)
			for i := range policies {
				policies[i] = rule(fmt.Sprint(i), "block", fmt.Sprintf(c.when, i))
				policies[i].Tools = []string{c.tools}
			}
			s, args := setOf(b, policies...), []byte(`{"cost":900,"text":"hi"}`)
			b.ReportAllocs()
			for b.Loop() {
				if v := s.Decide(b.Context(), Call{Who: ann, Tool: deploy, Args: args}); v.Decision != "pass" {
					b.Fatal(v)
				}
			}
		})
	}
}
