package jq

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"contextweaver/internal/results/sandbox"
)

func run(ctx context.Context, q Query, input string) (Output, error) {
	return Run(ctx, q, func() ([]byte, error) { return []byte(input), nil })
}

func TestResultsAreExact(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	const input = ` {"rows": [{"z": 9007199254740993, "a": 1.10}, {"z": 123456789012345678901234567890, "a": "\u00e9\n<"}]} `
	for filter, want := range map[string]string{
		`.rows[].z`:             "9007199254740993\n123456789012345678901234567890\n",
		`.rows | map(.z) | add`: "123456789012354686100489308883\n",
		`.rows[] | select(.z == 9007199254740992)`:   "",
		`.rows[] | select(.z == 9007199254740993)`:   `{"z":9007199254740993,"a":1.10}` + "\n",
		`.rows | sort_by(.z) | .[0] | {a, b: [.z]} `: `{"a":1.10,"b":[9007199254740993]}` + "\n",
		`.rows[-1].a`:      "é\n<\n",
		`.rows | map(.a)`:  `[1.10,"é\n<"]` + "\n",
		`keys_unsorted`:    `["rows"]` + "\n",
		`env, $ENV.SECRET`: "{}\nnull\n",
		`1, halt, 2`:       "1\n",
	} {
		if out, err := run(t.Context(), Query{Filter: filter, MaxBytes: 1000}, input); err != nil || string(out.Text) != want || out.More {
			t.Errorf("%s: got %q, %v; want %q", filter, out.Text, err, want)
		}
	}
}

func TestOutputIsAWindow(t *testing.T) {
	out, err := run(t.Context(), Query{Filter: "range(infinite)", Offset: 19, MaxBytes: 6}, "null")
	if err != nil || string(out.Text) != "\n10\n11" || !out.More {
		t.Errorf("got %q, %v, %v", out.Text, out.More, err)
	}
}

func TestFaults(t *testing.T) {
	for _, test := range []struct {
		q    Query
		want string
	}{
		{Query{Filter: ".[] | | .a"}, "`.[] | |`"},
		{Query{Filter: "empty | tally"}, "tally/0"},
		{Query{Filter: ".[] | .a", MaxBytes: 99}, "at result 2: expected an object"},
		{Query{Filter: `error("x\n" * 1e5)`}, "x x"},
		{Query{Filter: `import "a" as a; .`}, "module"},
		{Query{Filter: "input"}, "not allowed"},
		{Query{Filter: strings.Repeat(".a", 5000)}, "shorten it"},
		{Query{Filter: "1", Offset: 3}, "output of 2 bytes"},
		{Query{Filter: "empty", Single: true}, "no value"},
		{Query{Filter: ".[]", Single: true, MaxBytes: 99}, "several values"},
	} {
		_, err := run(t.Context(), test.q, `[{"a":1},2]`)
		fault, _ := errors.AsType[sandbox.Fault](err)
		if !strings.Contains(string(fault), test.want) || len(fault) > sandbox.MaxFaultBytes {
			t.Errorf("%.40s: got %v, want %q", test.q.Filter, err, test.want)
		}
	}
}

func TestRunawaysAreStopped(t *testing.T) {
	const (
		advice = `narrow it, or go row by row as in ".[] | select(…)" and "map(…)"`

		errTime   sandbox.Fault = "the filter was stopped at the time limit of 5 s; " + advice
		errMemory sandbox.Fault = "the filter was stopped at the memory limit of 512 MB; " + advice
	)
	for filter, want := range map[string]error{
		`"x" * 1e9 | length`:                      errMemory,
		`[range(100) | "x" * 2e7 + "y"] | length`: errMemory,
		`"x" * 3e8 | . + . | length`:              errMemory,
		`.[5e8] = 1 | length`:                     errMemory,
		`until(false; .)`:                         errTime,
	} {
		t.Run(filter, func(t *testing.T) {
			t.Parallel()
			// On a busy machine the time can run out before the memory.
			if _, err := run(t.Context(), Query{Filter: filter}, "[]"); !errors.Is(err, want) && !errors.Is(err, errTime) {
				t.Errorf("got %v, want %v", err, want)
			}
		})
	}
}

func TestCutJSONIsGivenAsLines(t *testing.T) {
	out, err := run(t.Context(), Query{Filter: ".[0]", MaxBytes: 99}, `{"cut":`)
	if err != nil || string(out.Text) != `{"cut":`+"\n" || out.Hint != LinesHint {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestAKilledFilterStillGetsItsHint(t *testing.T) {
	out, err := run(t.Context(), Query{Filter: `"x" * 1e9 | length`}, `[{"id":1}]`)
	if err == nil || out.Hint != `The top level is an array of 1, the first {"id"}.` {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestDataThatSwellsAsJSONIsAFault(t *testing.T) {
	headings := "|" + strings.Repeat("a", 2500) + "|" + strings.Repeat("b", 2500) + "|\n|--|--|\n"
	_, err := run(t.Context(), Query{Filter: "length"}, headings+strings.Repeat("|1|2|\n", 300_000))
	fault, _ := errors.AsType[sandbox.Fault](err)
	if !strings.HasPrefix(string(fault), "converting the data for the filter was stopped") {
		t.Errorf("got %v", err)
	}
}

func TestShape(t *testing.T) {
	for input, want := range map[string]string{
		`"a"`: "a string",
		`[]`:  "an array of 0",
		`{"n":2,"rows":[{"id":1,"tags":["a"]},3]}`:            `an object {"n", "rows": array of 2, the first {"id", "tags": array of 1, the first a string}}`,
		strings.Repeat("[", 5000) + strings.Repeat("]", 5000): "an " + strings.Repeat("array of 1, the first ", 3) + "array of 1",
	} {
		if got := shapeOf([]byte(input)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for _, megabytes := range []int{1, 10, 100} {
		input := []byte(`{"rows":[`)
		for i := 0; len(input) < megabytes<<20; i++ {
			input = fmt.Appendf(input, `{"id":%d,"ref":"ord-%d","status":"paid","cents":%d},`, 1<<60+i, i, i%9000)
		}
		input = append(input[:len(input)-1], "]}"...)
		for name, filter := range map[string]string{
			"length": ".rows | length",
			"select": ".rows[] | select(.cents < 0) | .id",
			"sum":    ".rows | map(.cents) | add",
			"group":  ".rows | group_by(.status) | map(length)",
		} {
			if name == "group" && megabytes > 10 {
				continue // It needs every row at once, which is past the memory limit.
			}
			b.Run(fmt.Sprintf("%s/%dMB", name, megabytes), func(b *testing.B) {
				b.SetBytes(int64(len(input)))
				for b.Loop() {
					if _, err := Run(b.Context(), Query{Filter: filter, MaxBytes: 4000}, func() ([]byte, error) { return input, nil }); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
