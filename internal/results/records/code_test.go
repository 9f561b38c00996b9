package records

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSourceIsCodeInAnyForm(t *testing.T) {
	sources := map[string]string{
		"C":          "static int f(int x)\n{\n\tif (x) {\n\t\treturn 1;\n\t}\n\treturn g(x);\n}\n",
		"CSS":        "a:hover { color: red; }\nh1 {margin: 0;}\n",
		"Dockerfile": "FROM debian\nRUN make all\nCOPY a /b\n",
		"Go":         "const (\n\tA    = 1\n\tLong = 2\n\tBB   = 3\n)\n",
		"Haskell":    "f :: Int -> Int\nf x = g x + 1\n\n",
		"JSX":        "function A() {\n  return (\n    <div>\n      <p>a</p>\n      <B />\n      <C />\n    </div>\n  );\n}\n",
		"Lisp":       "(defn f [x]\n  (let [y (inc x)]\n    (* y 2)))\n",
		"Python":     "def f(x):\n    return {\n        1: 2,  # the first of all the many keys\n        3: 4,  # the second of all the many keys\n    }\n",
		"Ruby":       "def f(x)\n  x.each do |y|\n    puts y\n  end\nend\n",
		"SQL":        "CREATE FUNCTION f(text)\nRETURNS bool\nAS 'f'\nLANGUAGE C STRICT;\n",
	}
	for name, unit := range sources {
		text := strings.Repeat(unit, 20)
		var numbered strings.Builder
		for i, line := range strings.Split(text, "\n") {
			fmt.Fprintf(&numbered, "%6d\t%s\n", i+1, line)
		}
		forms := map[string]string{"whole": text, "cut": text[len(unit)/2 : len(text)-5], "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "numbered": numbered.String()}
		for form, payload := range forms {
			if !IsCode([]byte(payload)) {
				t.Errorf("%s, %s, is not taken for code", name, form)
			}
		}
	}
}

func TestOutputAndDataAreNotCode(t *testing.T) {
	payloads := []string{
		strings.Repeat("a.go:\tif err != nil {\n", 9) + strings.Repeat("b.go:\tif err != nil {\n", 9),
		strings.Repeat("src/a.go:12:func f() {\n", 20),
		strings.Repeat("10:00:00 INFO query() {\n", 20),
		strings.Repeat("net.core.somaxconn = 4096\n", 20),
		strings.Repeat(`{"code": "f(); }"}`+"\n", 20),
		strings.Repeat("if you like, we can go on with the rest of it.\n", 20),
		"<!DOCTYPE html>\n<script>\n" + strings.Repeat("if (a) {\n  f();\n}\n", 20),
	}
	for _, marked := range markedOutputs {
		payloads = append(payloads, unmarked(marked))
	}
	for _, payload := range payloads {
		if IsCode([]byte(payload)) {
			t.Errorf("%.80q is taken for code", payload)
		}
	}
}

func TestCodeIsSplitAtDeclarations(t *testing.T) {
	got := dump("import os\n\nclass Cart:\n    n = 0\n\n    # Adds up.\n    def total(self):\n        return 1\n")
	want := []string{
		"source code", "1  |import os", "3  |class Cart", "3  |class Cart:\n    n = 0",
		"6  |def total", "6  class Cart|    # Adds up.\n    def total(self):\n        return 1",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
