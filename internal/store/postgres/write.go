package postgres

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"contextweaver/internal/store"
)

// dropRows is how many rows one statement of DropPrefix locks and deletes.
const dropRows = 1000

// A step is all that a batch asks of one key.
type step struct {
	required *int64 // nil for any version
	value    []byte // nil unless the key is put
	deleted  bool
}

// fold returns the step for each key, or ErrConflict if no state could satisfy the batch.
func fold(b store.Batch) (map[string]step, error) {
	steps := make(map[string]step, len(b.Ops))
	for _, op := range b.Ops {
		s := steps[op.Key]
		switch op.Kind {
		case store.OpPut:
			s.value, s.deleted = op.Value, false
			if s.value == nil {
				s.value = []byte{} // NULL would mean that the key is not put.
			}
		case store.OpDelete:
			s.value, s.deleted = nil, true
		case store.OpRequire:
			version := int64(op.Version)
			if s.required != nil && *s.required != version {
				return nil, store.ErrConflict
			}
			s.required = &version
		}
		steps[op.Key] = s
	}
	return steps, nil
}

// Commit takes one round trip, so no lock is held while the network is waited for.
func (d *database) Commit(ctx context.Context, b store.Batch) error {
	if err := b.Validate(); err != nil {
		return err
	}
	steps, err := fold(b)
	if err != nil {
		return err
	}
	var (
		keys, values    [][]byte
		required        []*int64
		deletes         []bool
		resent, applied bool
	)
	for _, key := range slices.Sorted(maps.Keys(steps)) {
		s := steps[key]
		keys = append(keys, []byte(key))
		values = append(values, s.value)
		required = append(required, s.required)
		deletes = append(deletes, s.deleted)
	}
	const sql = `SELECT contextweaver.apply($1, $2, $3, $4, $5, $6)`
	id := []byte(rand.Text()) // by which the server knows a batch that is sent again
	err = d.do(ctx, callLimit, func(ctx context.Context, conn *pgx.Conn) error {
		row := conn.QueryRow(ctx, sql, id, resent, keys, required, values, deletes)
		resent = true
		return row.Scan(&applied)
	})
	if err == nil && !applied {
		return store.ErrConflict
	}
	return err
}

// DropPrefix locks rows in the order of their keys, as commits do. It leaves
// their space to autovacuum.
func (d *database) DropPrefix(ctx context.Context, prefixes ...string) error {
	if err := store.ValidatePrefixes(prefixes); err != nil {
		return err
	}
	const sql = `WITH dropped AS (
		DELETE FROM contextweaver.items WHERE key = ANY (ARRAY(
			SELECT key FROM contextweaver.items WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3 FOR UPDATE))
		RETURNING key, version
	) SELECT key, NULL::bytea, version FROM dropped ORDER BY key`
	for _, prefix := range prefixes {
		start, end := bounds(store.Range{Prefix: prefix})
		for {
			dropped, err := d.items(ctx, longCallLimit, sql, start, end, dropRows)
			if err != nil {
				return err
			}
			if len(dropped) < dropRows {
				break
			}
			start = []byte(dropped[dropRows-1].Key)
		}
	}
	return nil
}
