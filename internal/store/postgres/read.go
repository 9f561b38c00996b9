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
	items, err := d.items(ctx, callLimit, `SELECT key, value, version FROM contextweaver.items WHERE key = $1`, []byte(key))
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
	wait, limit := longCallLimit, (*int)(nil)
	if r.Limit > 0 {
		wait, limit = callLimit, &r.Limit
	}
	start, end := bounds(r)
	sql := fmt.Sprintf(`SELECT key, %s, version FROM contextweaver.items WHERE key >= $1 AND key < $2 ORDER BY key %s LIMIT $3`, value, order)
	return d.items(ctx, wait, sql, start, end, limit)
}

// bounds gives a range without an end one that is above every key.
func bounds(r store.Range) (start, end []byte) {
	from, to := r.Bounds()
	if to == "" {
		to = strings.Repeat("\xff", store.MaxKeyBytes+1)
	}
	return []byte(from), []byte(to)
}

func (d *database) items(ctx context.Context, limit time.Duration, sql string, args ...any) (items []store.Item, err error) {
	err = d.do(ctx, limit, func(ctx context.Context, conn *pgx.Conn) error {
		rows, err := conn.Query(ctx, sql, args...)
		if err == nil {
			items, err = pgx.CollectRows(rows, scanItem)
		}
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
