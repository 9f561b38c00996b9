package nearest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/results/records"
	"contextweaver/internal/search/embedding"
)

// counting is the real model, and notes how much it was given to read.
type counting struct {
	*embedding.Local
	bytes int
}

func (c *counting) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	c.bytes += len(strings.Join(texts[1:], ""))
	return c.Local.Embed(ctx, texts)
}

// tickets returns n rows about an office, of which one is about a flood.
func tickets(n int) []byte {
	things := strings.Fields("printer laptop monitor badge keyboard invoice chair phone licence mailbox desk camera")
	wishes := strings.Fields("replace order return move rename register inspect label")
	rows := []byte("id,team,note\n")
	for i := range n {
		note := fmt.Sprintf("Please %s the %s", wishes[i%len(wishes)], things[i/7%len(things)])
		if i == n*2/3 {
			note = "A burst pipe has soaked the carpet"
		}
		rows = fmt.Appendf(rows, "%d,%s,%s\n", i, things[i%5], note)
	}
	return rows
}

func TestFind(t *testing.T) {
	model := &counting{Local: embedding.NewLocal(testbed.Model(t))}
	doc := records.Split(tickets(3000))
	const question = "Is there water damage anywhere?"
	matches, err := Find(t.Context(), model, doc, question)
	if err != nil {
		t.Fatal(err)
	}
	if first := matches[0]; first.Row != 2001 || !bytes.Contains(first.Passage, []byte("burst pipe")) {
		t.Errorf("the nearest is row %d, for %q", first.Row, first.Passage)
	}
	if model.bytes > shortlistBytes {
		t.Errorf("the model read %d bytes", model.bytes)
	}
	if again, _ := Find(t.Context(), model, doc, question); !reflect.DeepEqual(again, matches) {
		t.Error("the same question had another answer")
	}
}

func TestFindWithNothingToCompare(t *testing.T) {
	model := embedding.NewLocal(testbed.Model(t))
	for question, data := range map[string]string{"the of 12345": "some words", "a question": "12 34\n56 78\n", "another": ""} {
		if matches, err := Find(t.Context(), model, records.Split([]byte(data)), question); len(matches) > 0 || err != nil {
			t.Errorf("%q in %q: got %v, %v", question, data, matches, err)
		}
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Find(gone, model, records.Split(tickets(100)), "water"); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func TestFindWithoutTheModel(t *testing.T) {
	_, err := Find(t.Context(), embedding.NewLocal(t.TempDir()), records.Split(tickets(10)), "water")
	if err == nil || !strings.Contains(err.Error(), "model install") {
		t.Errorf("got %v", err)
	}
}

func FuzzPassages(f *testing.F) {
	f.Add([]byte("# Title\n\nSome getText, 0x1f and 汉字.\n"))
	f.Add(tickets(5))
	f.Fuzz(func(t *testing.T, data []byte) {
		for p := range passages(records.Split(data)) {
			if text := p.plainText(); len(p.parts) < 2 || len(text) > plainBytes {
				t.Errorf("a passage has %d parts, and the text %q", len(p.parts), text)
			}
		}
	})
}
