package audit

import (
	"context"
	"hash/maphash"
	"slices"

	"contextweaver/internal/store"
)

const (
	filterBits   = 1 << 26 // 8 MB
	filterProbes = 4
)

// An indexFilter is a Bloom filter of the postings, which spares a look-up for each event. With a
// million events it overlooks about one missing posting in 5,000, and a different one in each run.
type indexFilter struct {
	seed maphash.Seed
	bits []byte
}

// A listing is an id, under the key of a posting as far as its slot.
type listing struct{ slot, id string }

func newIndexFilter() *indexFilter {
	return &indexFilter{seed: maphash.MakeSeed(), bits: make([]byte, filterBits/8)}
}

func (f *indexFilter) probes(entry listing) (bits [filterProbes]uint32) {
	hash := maphash.Comparable(f.seed, entry)
	for i := range bits {
		bits[i] = (uint32(hash) + uint32(i)*uint32(hash>>32)) % filterBits
	}
	return bits
}

// load replaces the content of f with a tenant's postings.
func (f *indexFilter) load(ctx context.Context, kv store.KV, tenant string) error {
	clear(f.bits)
	for item, err := range store.Pages(ctx, kv, store.Range{Prefix: indexSpace(tenant), Limit: store.MaxBatchOps}) {
		if err != nil {
			return err
		}
		for _, entry := range listings(item) {
			for _, bit := range f.probes(entry) {
				f.bits[bit/8] |= 1 << (bit % 8)
			}
		}
	}
	return nil
}

func listings(item store.Item) (all []listing) {
	slot := item.Key[:max(len(item.Key)-(idDigits-slotDigits), 0)]
	for ids := string(item.Value); len(ids) >= idDigits; ids = ids[idDigits:] {
		all = append(all, listing{slot, ids[:idDigits]})
	}
	return all
}

// lists reports whether the index has all the postings of e.
func (f *indexFilter) lists(ctx context.Context, kv store.KV, e *Event) (bool, error) {
	for _, episode := range slices.Compact([]string{"", e.Episode}) {
		want := listing{streamPrefix(e.Tenant, episode, e.facets()) + e.ID[:slotDigits], e.ID}
		bits := f.probes(want)
		if !slices.ContainsFunc(bits[:], func(bit uint32) bool { return f.bits[bit/8]&(1<<(bit%8)) == 0 }) {
			continue
		}
		items, err := kv.Scan(ctx, store.Range{Prefix: want.slot}) // It may be newer than the filter.
		found := slices.ContainsFunc(items, func(item store.Item) bool { return slices.Contains(listings(item), want) })
		if !found {
			return false, err
		}
	}
	return true, nil
}
