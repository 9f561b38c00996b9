package protocol

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

// plainEvents parses a whole stream the obvious way.
func plainEvents(stream string) (events []string) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream), "\n")
	var name string
	var data []string
	for _, line := range lines[:len(lines)-1] {
		line = strings.TrimPrefix(line, "\ufeff")
		field, value, _ := strings.Cut(line, ":")
		switch value = strings.TrimPrefix(value, " "); {
		case field == "data":
			data = append(data, value)
		case field == "event" && len(value) <= maxFieldBytes:
			name = value
		case line == "":
			if text := strings.Join(data, "\n"); text != "" {
				events = append(events, name+"|"+text)
			}
			name, data = "", nil
		}
	}
	return events
}

func FuzzEventsAreTheSameHoweverTheStreamIsCut(f *testing.F) {
	for _, seed := range []string{
		"data: a\n\n", "\ufeffevent: endpoint\r\ndata:/x\r\n\r\n", "data: a\rdata\rdata:  b\r\r", ": hi\n\nid: 1\ndata:\n\ndata: cut",
		"event: x\n\ndata: " + strings.Repeat("y", 40<<10) + "\r\n\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		for _, in := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			var got []string
			events := NewEventReader(in, int64(len(stream)))
			for e, err := events.Next(); err == nil; e, err = events.Next() {
				got = append(got, e.Name+"|"+string(e.Data))
			}
			if want := plainEvents(stream); !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}

func TestOnlyAWholeEventMovesThePointOfResumption(t *testing.T) {
	events := NewEventReader(strings.NewReader("id: 1\nretry: 250\ndata:\n\nid: 2\ndata: cut\n"), 100)
	if _, err := events.Next(); !errors.Is(err, io.EOF) || events.LastID != "1" || events.Retry != 250*time.Millisecond {
		t.Errorf("id %q, retry %s, error %v", events.LastID, events.Retry, err)
	}
}

func TestEventsOverTheLimitAreSkippedWhateverTheirLength(t *testing.T) {
	const limit = 40 << 10
	fits := strings.Repeat("y", limit)
	for _, size := range []int{limit, 64<<10 - 30, 64<<10 - 22, 1 << 20} {
		long := `{"result":"` + strings.Repeat("x", size) + `","id":"last"}`
		events := NewEventReader(strings.NewReader("data: "+long+"\n\ndata: "+fits+"\n\n"), limit)
		_, err := events.Next()
		if tooLarge, ok := errors.AsType[*TooLargeError](err); !ok || string(tooLarge.Message.ID) != `"last"` {
			t.Errorf("an event of %d bytes: %v", size, err)
		}
		if e, err := events.Next(); string(e.Data) != fits {
			t.Errorf("after %d bytes: %.20q, %v", size, e.Data, err)
		}
	}
}
