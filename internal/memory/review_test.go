package memory

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestAReviewIsOnRecordOnceAndRedactionLeavesNoKey(t *testing.T) {
	f, ctx := open(t), t.Context()
	var words []string // enough to fill the index, and so the batch
	for n := range 500 {
		words = append(words, fmt.Sprint("w", n))
	}
	m := f.record(Memory{Key: "zanzibar", Text: strings.Join(words, " ")})
	for range 2 {
		f.must(f.Verify(ctx, f.who, m.ID))
	}
	for range 2 {
		f.must(f.Redact(ctx, f.who, m.ID))
	}

	events, _, err := f.opts.Events.Find(ctx, f.who, audit.Query{Governed: true, Oldest: true})
	storetest.Must(t, err)
	var got []string
	for _, e := range events {
		got = append(got, e.Reason)
	}
	if want := []string{"local verified memory " + m.ID + ".", "local redacted memory " + m.ID + "."}; !slices.Equal(got, want) {
		t.Errorf("the record is %q", got)
	}
	storetest.Must(t, store.ReadAll(ctx, f.kv, func(item store.Item) error {
		if strings.Contains(item.Key+string(item.Value), "zanzibar") {
			t.Errorf("the key is left in %q", item.Key)
		}
		return nil
	}))
}
