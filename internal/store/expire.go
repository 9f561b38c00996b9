package store

import (
	"context"
	"fmt"
	"strings"
)

// Tenants returns the tenants that have rows. It is for upkeep.
func (t *Table[T]) Tenants(ctx context.Context) (tenants []string, err error) {
	r := Range{Prefix: Key("row", t.opts.Name), Limit: 1, KeysOnly: true}
	for {
		items, err := t.kv.Scan(ctx, r)
		if err != nil || len(items) == 0 {
			return tenants, err
		}
		tenant, _ := cutPart(items[0].Key[len(r.Prefix):])
		tenants = append(tenants, tenant)
		r.Start = prefixEnd(t.rowSpace(tenant))
	}
}

// DropBefore deletes the rows whose keys sort before end and are no prefix of
// it, and gives their space back, as [KV.DropPrefix] does. The table must have
// no indexes.
func (t *Table[T]) DropBefore(ctx context.Context, tenant, end string) error {
	if len(t.opts.Indexes) > 0 {
		return fmt.Errorf("table %s has indexes, so its rows must be deleted one by one", t.opts.Name)
	}
	space := t.rowSpace(tenant)
	r := Range{Prefix: space, End: space + end, Limit: 1, KeysOnly: true}
	var prefixes []string
	for {
		items, err := t.kv.Scan(ctx, r)
		if err != nil {
			return err
		}
		if len(items) == 0 {
			break
		}
		key := items[0].Key
		if strings.HasPrefix(r.End, key) {
			r = r.after(key)
			continue
		}
		// Cut key after its first byte that differs from end. Every key with that
		// prefix sorts before end too, so a few prefixes cover any number of rows.
		differsAt := len(space)
		for key[differsAt] == r.End[differsAt] {
			differsAt++
		}
		prefix := key[:differsAt+1]
		prefixes = append(prefixes, prefix)
		r.Start = prefixEnd(prefix)
	}
	if len(prefixes) == 0 {
		return nil
	}
	return t.kv.DropPrefix(ctx, prefixes...)
}
