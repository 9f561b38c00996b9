package records

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/itchyny/gojq"
	"gopkg.in/yaml.v3"
)

// randomValue makes trees in which one path leads to values of many types.
func randomValue(random *rand.Rand, depth int) any {
	list := func(n int, element func() any) (values []any) {
		for range n {
			values = append(values, element())
		}
		return values
	}
	deeper := func() any { return randomValue(random, depth-1) }
	number := func() any { return random.IntN(1000) }
	kind := random.IntN(16)
	if depth == 0 {
		kind = random.IntN(4)
	}
	object := map[string]any{}
	switch kind {
	case 0:
		return number()
	case 1:
		return []any{"word", nil, object, []any{}}[random.IntN(4)]
	case 2:
		return list(1+150*random.IntN(2), number)
	case 3:
		return []any{"line\n", "line"}
	case 4:
		text, _ := json.Marshal(deeper())
		return string(text)
	case 5:
		text, _ := json.Marshal(list(3, deeper))
		return "Rows für you:\n<data>\n" + string(text) + "\n</data>"
	case 6:
		for i := range minMapEntries + 1 {
			object[fmt.Sprint("k", i)] = map[string]any{"a": randomValue(random, depth/3)}
		}
	case 7, 8, 9, 10:
		return list(1+random.IntN(4), deeper)
	default:
		for range 1 + random.IntN(3) {
			object[[]string{"a", "b", "a.b", "", `"7 é`, "end"}[random.IntN(6)]] = deeper()
		}
	}
	return object
}

func TestPathsYieldTheirSets(t *testing.T) {
	random, paths := rand.New(rand.NewPCG(1, 2)), 0
	for range 300 {
		value := map[string]any{"x": randomValue(random, 4), "y": randomValue(random, 3)}
		asJSON, _ := json.Marshal(value)
		asYAML, _ := yaml.Marshal(value)
		documents := 1 + random.IntN(5)
		paths += checkPaths(t, bytes.Repeat(append(asJSON, '\n'), documents)) + checkPaths(t, asYAML)
	}
	for _, sample := range structuredSamples() {
		paths += checkPaths(t, []byte(sample.text))
	}
	paths += checkPaths(t, []byte("a,b\n"+numbered(9, "%d,2\n")+"\nc,d,e\n"+numbered(4, "%d,2,3\n")))
	if paths < 1000 {
		t.Errorf("only %d sets had a path", paths)
	}
}

// checkPaths runs the path of each set, and returns how many there were.
func checkPaths(t *testing.T, text []byte) int {
	t.Helper()
	doc, rows, paths := Split(text), map[string]int{}, map[string]string{}
	for r := range doc.Records {
		rows[r.Set]++
		if r.Path != "" {
			paths[r.Set] = r.Path
		} else if strings.HasPrefix(r.Set, ".") && r.InnerLine == 0 {
			t.Fatalf("%q looks like a path, but has none, in %s", r.Set, text)
		}
	}
	if len(paths) == 0 {
		return 0
	}
	var input any
	if err := json.Unmarshal(doc.JSON(), &input); err != nil {
		t.Fatal(err)
	}
	for set, path := range paths {
		query, err := gojq.Parse("[" + path + "] | length")
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if got, _ := query.Run(input).Next(); got != rows[set] {
			t.Fatalf("%s gives %v, want %d, in %.3000s", path, got, rows[set], text)
		}
	}
	return len(paths)
}

func TestTextInARowIsNamedByItsOwnPath(t *testing.T) {
	log, _ := json.Marshal(numbered(999, "step %d done\n"))
	found := false
	for r := range Split(fmt.Appendf(nil, `{"jobs": [{"name": "a"}, {"name": "b", "the log": %s}]}`, log)).Records {
		if string(r.Text) == "step 7 done" {
			found = r.Set == `.jobs[1]["the log"]` && r.InnerLine == 7 && string(r.Context) == "b"
		}
	}
	if !found {
		t.Error("the line is not placed in its string")
	}
}
