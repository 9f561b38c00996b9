package part

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/results/records"
)

// In a sample, « and » enclose the part that is named.
type sample struct{ name, marked string }

func (s sample) text() string { return strings.NewReplacer("«", "", "»", "").Replace(s.marked) }

func (s sample) check(t *testing.T) {
	t.Helper()
	_, want, _ := strings.Cut(s.marked, "«")
	want, _, _ = strings.Cut(want, "»")
	p, err := Find([]byte(s.text()), s.name)
	if got := s.text()[p.Start:p.End]; err != nil || got != want || p.Doubt != "" {
		t.Errorf("%s: got %q, %v %s\nwant %q", s.name, got, err, p.Doubt, want)
	}
}

var sources = []sample{
	{"Cart.Add", "/*\n# Use\n*/\npackage a\n\n«// Add adds.\nfunc (c *Cart[T]) Add(\n\tx int,\n) {\n\ts := `\n}\nfunc f() {\\`\n\tg('}', \"}\") // }\n}\n»\nfunc Add() {\n}\n"},
	{"B", "package a\n\ntype (\n\tA int\n«\t// B is.\n\tB struct {\n\t\tx int\n\t}\n»)\n\nfunc f() {\n\tg()\n}\n"},
	{"A.g", "import os\n\nclass A:\n    def f(self):\n        pass\n\n«    # Why.\n    @route(\n        '/',\n    )\n    async def g(\n        self,\n    ):\n        s = '''\ndef no():\n'''\n# aside\n        return 4 // (2)\n»\nx = f(1)\n"},
	{"f", "import a from 'a';\n\n«export const f = async (x) => {\n  const r = /[}/]/;\n  return `}\n${x.map((y) => `{${y}`)}\n}` + <b>Don't {x}</b>;\n};\n»\nfunction g() {\n  f(1);\n}\n"},
	{"A.m", "export class A {\n  n = 1;\n«  /** Doc. */\n  @Input()\n  async m<T>(x: T): Promise<{ a: T }> {\n    return g(x);\n  }\n»}\n"},
	{"T", "import a from 'a';\n«type T<X> = X extends { a: 1 } ? {}\n  : X;\n»export function g() {\n  f(1);\n}\n"},
	{"run", "package a.b;\n\npublic class A {\n«  @Test(x = \")\")\n  public java.util.List<T> run(int a)\n      throws E {\n    return \"\"\"\n  }\n\"\"\";\n  }\n»\n  void b() {\n    run(1);\n  }\n}\n"},
	{"b", "package a.b;\n\npublic class A {\n  static int\n    X = 1;\n«  public void b\n    (int x) {\n    run(1);\n  }\n»}\n"},
	{"S::get", "use a::b;\n\nimpl<'a> Get for S<'a> {\n«    /// Doc.\n    #[inline]\n    pub(crate) fn get<T>(&'a self) -> char\n    where\n        T: X,\n    {\n        /* /* } */ } */\n        f(r#\"\"}\n\"#, '}')\n    }\n»}\n"},
	{"S", "use a::b;\n\n«#[derive(Debug)]\npub struct S {\n    a: u8,\n}\n»\nimpl S {\n    fn f() {}\n}\n"},
	{"f", "#include <a.h>\nint f(int);\n\n«/* Doc. */\nstatic struct s *\nf(int x)\n{\n#if A\n\tif (x) {\n#else\n\tif (!x) {\n#endif\n\t}\nout:\n\treturn 0;\n}\n»\nint y;\n"},
	{"point", "#include <a.h>\n\n«typedef struct {\n\tint x;\n} point;\n»\nint f(void) {\n\treturn 1;\n}\n"},
}

func TestDeclarationsInEveryForm(t *testing.T) {
	for _, s := range sources {
		s.check(t)
		sample{s.name, strings.ReplaceAll(s.marked, "\n", "\r\n")}.check(t)
		sample{"b.x:" + s.name, "/src/a.x:\n" + s.text() + "\n\n---\n/src/b.x:\n" + s.marked + "\n"}.check(t)
		var numbered strings.Builder
		for i, line := range slices.Collect(strings.Lines(s.marked)) {
			code := strings.TrimLeft(line, "«»")
			fmt.Fprintf(&numbered, "%s%6d\t%s", strings.TrimSuffix(line, code), i+1, code)
		}
		sample{s.name, numbered.String()}.check(t)
	}
}

const (
	words  = "This manual says how the tool is used and what it does for you.\n\n"
	change = "@@ -1 +1 @@\n-def old(x):\n+def settle(x):\n"
)

var outlined = []sample{
	{"a b.py", "«diff --git a/src/a b.py b/src/a b.py\n--- a/src/a b.py\t\n+++ b/src/a b.py\t\n" + change + "»diff --git a/c b/c\nold mode 1\nnew mode 2\n"},
	{"gone.py", "--- a/x.py\n+++ b/x.py\n" + change + "«--- a/gone.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n»"},
	{"a.txt", "/src/a.txt:\n«one\ntwo\n»\n\n---\n/src/b.txt:\nthree\n"},
	{"Use > Flags", "# Guide\n\n" + words + "## Use\n\n«### Flags\n\n" + words + "#### More\n\n```\n# no\n```\n»\n## Build\n\n### Flags\n\n" + words},
	{"Fees", "<html>\n<h1>Bank</h1>\n«<h2>Fees</h2>\n<h3>Cards</h3>\n<p>None.</p>\n»<h2>Hours</h2>\n"},
}

func TestTheOutlineAgrees(t *testing.T) {
	for _, s := range append(outlined, sources[0], sources[2]) {
		s.check(t)
		p, _ := Find([]byte(s.text()), s.name)
		isListed := false
		for r := range records.Split([]byte(s.text())).Records {
			isListed = isListed || (r.Role == records.Heading && r.Line == p.First && r.LastLine == p.Last)
		}
		if !isListed {
			t.Errorf("%s: no heading has the lines %d-%d", s.name, p.First, p.Last)
		}
	}
}

func TestReportsAndSectionsWithinALine(t *testing.T) {
	for _, s := range []sample{
		{"fees", "<html><title>Fees</title><h1>Bank</h1>«<h2>Fees</h2><p>None.</p>»<h2>Hours</h2>"},
		{"TestB", "=== RUN   TestA\n--- PASS: TestA (0s)\n«=== RUN   TestB\n    b_test.go:3: no\n--- FAIL: TestB (0s)\n»FAIL\n"},
		{"TestB", "«--- FAIL: TestB (0s)\npanic: no\n\ngoroutine 1 [running]:\n»FAIL\ta\t0s\n"},
		{"test_b", "=== FAILURES ===\n«___ TestA.test_b ___\n\nE  no\n_ _ _ _ _\n--- Captured stdout call ---\nhi\n»___ test_c ___\nE  no\n"},
		{"adds up", "TAP version 13\n«not ok 1 - adds up\n  ---\n  error: no\n  ...\n»ok 2 - b\n"},
		{"adds", "FAIL a.test.js\n«  ● cart › adds\n\n    Expected: 1\n»\n  ● cart › drops\n\n    no\n"},
		{"adds", "failures:\n\n«---- cart::adds stdout ----\nthread panicked\n»\nfailures:\n    cart::adds\n"},
	} {
		s.check(t)
	}
}

func TestCandidates(t *testing.T) {
	source := []byte("package a\n\nfunc (A) Close() {\n}\n\nfunc (B) Close() {\n}\n\nfunc Open() {\n}\n")
	for name, want := range map[string]string{
		"Close":  `2 parts are named "Close"; give a fuller name, or use lines: "A.Close" 3-4, "B.Close" 6-7`,
		"Opne":   `with their lines: "Open" 9-10`,
		"A.Open": "no part is named",
		"lose":   "no part is named",
	} {
		if _, err := Find(source, name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}

func TestWhatMayNotBeWholeOrAloneIsInDoubt(t *testing.T) {
	for name, text := range map[string]string{
		"f":     "package a\n\nfunc f() {\n\tg()\n\tif x {\n\t}\n",
		"TestA": "=== RUN   TestA\n=== RUN   TestB\n    no\n--- FAIL: TestA (0s)\n",
	} {
		if p, err := Find([]byte(text), name); err != nil || p.Doubt == "" {
			t.Errorf("%s: got %+v, %v", name, p, err)
		}
	}
}

func TestDeclared(t *testing.T) {
	for code, want := range map[string]string{
		"import os\nLIMIT = 1\nerror = 2\ndef f(x):\n    g(x)\n": "LIMIT f",
		"--- a/src/cart.py\n+++ b/src/cart.py\n" + change:        "cart old settle",
	} {
		if got := strings.Join(slices.Sorted(maps.Keys(Declared([]byte(code)))), " "); got != want {
			t.Errorf("%q declares %q, want %q", code, got, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, s := range slices.Concat(sources, outlined) {
		f.Add(s.text(), s.name)
	}
	f.Fuzz(func(t *testing.T, text, name string) {
		Declared([]byte(text))
		_, _ = Find([]byte(text), name) // It must not panic.
		for _, u := range slices.Concat(unitsOf([]byte(text)), newText([]byte(text)).declarations()) {
			if u.Start > u.End || u.End > len(text) || u.First > u.Last {
				t.Fatalf("misplaced unit %+v", u)
			}
		}
	})
}
