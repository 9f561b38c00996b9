package postgres

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"contextweaver/internal/store"
)

func (d *database) Get(ctx context.Context, key string) (store.Item, error) {
	const sql = `SELECT key, value, version FROM contextweaver.items WHERE key = $1`
	items, err := d.items(ctx, callLimit, sql, []byte(key))
	if err != nil {
		return store.Item{}, err
	}
	if len(items) == 0 {
		return store.Item{}, store.ErrNotFound
	}
	return items[0], nil
}

func (d *database) Scan(ctx context.Context, r store.Range) ([]store.Item, error) {
	value, order := "value", "ASC"
	if r.KeysOnly {
		value = "NULL::bytea"
	}
	if r.Reverse {
		order = "DESC"
	}
	timeout := longCallLimit
	var maxRows *int // LIMIT NULL is no limit.
	if r.Limit > 0 {
		timeout = callLimit
		maxRows = &r.Limit
	}
	start, end := bounds(r)
	sql := fmt.Sprintf(`SELECT key, %s, version FROM contextweaver.items
		WHERE key >= $1 AND key < $2 ORDER BY key %s LIMIT $3`, value, order)
	return d.items(ctx, timeout, sql, start, end, maxRows)
}

// bounds returns the ends of a range. An open end becomes one above every key.
func bounds(r store.Range) (start, end []byte) {
	from, to := r.Bounds()
	if to == "" {
		to = strings.Repeat("\xff", store.MaxKeyBytes+1)
	}
	return []byte(from), []byte(to)
}

// items runs a statement whose rows are a key, a value and a version.
func (d *database) items(ctx context.Context, limit time.Duration, sql string, args ...any) ([]store.Item, error) {
	var items []store.Item
	err := d.do(ctx, limit, func(ctx context.Context, conn *pgx.Conn) error {
		rows, err := conn.Query(ctx, sql, args...)
		if err != nil {
			return err
		}
		items, err = pgx.CollectRows(rows, scanItem)
		return err
	})
	return items, err
}

func scanItem(row pgx.CollectableRow) (store.Item, error) {
	var (
		key, value []byte
		version    int64
	)
	err := row.Scan(&key, &value, &version)
	return store.Item{Key: string(key), Value: value, Version: store.Version(version)}, err
}
