package memory

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/search/embedding"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

// BenchmarkFind searches 100,000 memories, of which the oldest 20 are decisions.
func BenchmarkFind(b *testing.B) {
	s, who := New(storetest.Open(b, b.TempDir()), Options{}), identity.Local("shop")
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 1, 20_000)
	var batch store.Batch
	for i := range 100_000 {
		m := Memory{Kind: Evidence, Trust: SystemGenerated, Text: fmt.Sprintf("order n%d w%d w%d w%d", i, zipf.Uint64(), zipf.Uint64(), zipf.Uint64())}
		if i < 20 {
			m.Kind = Decision
		}
		m = s.complete(who, m, m.Text)
		storetest.Must(b, s.rows.Insert(&batch, who.Tenant, m.ID, m))
		if len(batch.Ops) > store.MaxBatchOps-16 || i == 99_999 {
			storetest.Must(b, s.kv.Commit(b.Context(), batch))
			batch = store.Batch{}
		}
	}
	b.Run("by meaning", func(b *testing.B) {
		passages := embedding.NewPassages(embedding.NewClient(embedding.NewLocal(testbed.Model(b)), s.kv, nil))
		defer passages.Close()
		isPartial := func() bool {
			q := Query{Words: "order n7", Meaning: passages.Probe("order n7")}
			if found, _, err := s.Find(b.Context(), who, q); err != nil || q.Meaning.Err() != nil || len(found) == 0 {
				b.Fatal(found, err, q.Meaning.Err())
			}
			return q.Meaning.IsPartial()
		}
		started := time.Now()
		isPartial()
		first := time.Since(started)
		for isPartial() {
			time.Sleep(time.Second)
		}
		for b.Loop() {
			isPartial()
		}
		b.ReportMetric(first.Seconds(), "s/first")
	})
	for name, q := range map[string]Query{
		"newest":            {},
		"rare kind":         {Kind: Decision},
		"rare word":         {Words: "n7"},
		"common word":       {Words: "order"},
		"rare kind by word": {Words: "order", Kind: Decision},
		"many common words": {Words: "order w0 w1 w2 w3 w4 w5 w6 w7 w8 n7", AllWorkspaces: true},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if found, _, err := s.Find(b.Context(), who, q); err != nil || len(found) == 0 {
					b.Fatal(found, err)
				}
			}
		})
	}
}
