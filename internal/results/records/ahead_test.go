package records

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
)

func TestReadingAheadGivesTheSameRecords(t *testing.T) {
	spell := func(records iter.Seq[*Record]) (all []string) {
		for r := range records {
			all = append(all, fmt.Sprint(r.Start, r.Line, r.Set, string(r.Text), string(r.Context), r.Fields))
		}
		return all
	}
	for _, line := range []string{`{"id":%d,"note":"a\tb%[1]d","tags":["x"]}`, `%d,"say ""hi"" %[1]d",c`, "step \x1b[1m%d\x1b[0m ran", `<row id="%d">a &amp; b</row>`} {
		var text strings.Builder
		for n := range 5 * recordsPerHandover {
			fmt.Fprintf(&text, line+"\n", n)
		}
		records := Split([]byte(text.String())).Records
		if want := spell(records); len(want) < recordsPerHandover || !slices.Equal(spell(Ahead(records, minAheadBytes)), want) {
			t.Errorf("the %d records of %q differ", len(want), line)
		}
	}
}

func TestReadingAheadEndsWithItsReaderAndPassesOnAPanic(t *testing.T) {
	ended := make(chan struct{})
	endless := func(yield func(*Record) bool) {
		defer close(ended)
		for more := true; more; {
			more = yield(&Record{})
		}
	}
	for range Ahead(endless, minAheadBytes) {
		break
	}
	<-ended

	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "a bug") {
			t.Errorf("recovered %s", got)
		}
	}()
	_ = slices.Collect(Ahead(func(func(*Record) bool) { panic("a bug") }, minAheadBytes))
}
