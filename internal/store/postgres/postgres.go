// Package postgres is the [store.KV] that replicas share in a PostgreSQL
// database. Start at [Open].
//
// All that it makes is in the schema "contextweaver" (schema.sql): one table of
// keys and values, a function that applies a batch, and views for people.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"contextweaver/internal/store"
)

const (
	connectLimit  = 2 * time.Second
	callLimit     = 5 * time.Second
	longCallLimit = time.Minute            // for work whose size has no bound
	outageWait    = 250 * time.Millisecond // the most a call waits to connect to a server known to be down
	maxAttempts   = 3
	connections   = 16 // unless the URL has pool_max_conns
)

// Options configure [Open].
type Options struct {
	// URL is a postgres:// URL, with any of the parameters of libpq and pgxpool.
	URL string
	// Logger hears of outages. Nil discards them.
	Logger *slog.Logger
}

type database struct {
	pool *pgxpool.Pool
	log  *slog.Logger
	down atomic.Bool // the latest call failed
}

// Open returns the store without connecting to it. Any trouble but a malformed
// URL is an ErrUnavailable from the operations, for as long as it lasts; for a
// newer schema it is an ErrNewerFormat too. The store outlives ctx.
func Open(ctx context.Context, opts Options) (store.KV, error) {
	config, err := pgxpool.ParseConfig(opts.URL)
	if err != nil || hasStrayAt(opts.URL) { // The parser's message can quote the password.
		return nil, errors.New("store.url cannot be used: write it as postgres://user:password@host:port/database, " +
			"percent-encode any of @ / ? # % in its parts, and check its parameters and the files that they name")
	}
	if !strings.Contains(opts.URL, "pool_max_conns=") {
		config.MaxConns = connections
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectLimit)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "contextweaver")
	config.PingTimeout = cmp.Or(config.PingTimeout, connectLimit)
	config.AfterConnect = setUp
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	return &database{pool: pool, log: cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))}, nil
}

// hasStrayAt spots a password with a bare @ or /. Its pieces would be taken for
// the host or the database, which errors name.
func hasStrayAt(url string) bool {
	_, rest, _ := strings.Cut(url, "://")
	rest, _, _ = strings.Cut(rest, "?")
	authority, path, _ := strings.Cut(rest, "/")
	return strings.Count(authority, "@") > 1 || strings.Contains(path, "@")
}

func (d *database) Close() error {
	d.pool.Close()
	return nil
}

// A query is work on one connection. It must be safe to repeat, even if it took effect.
type query func(ctx context.Context, conn *pgx.Conn) error

// do runs a query within limit, again if its connection turns out to be dead.
func (d *database) do(ctx context.Context, limit time.Duration, q query) error {
	if err := store.ContextError(ctx); err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	broken, err := d.attempt(bounded, q)
	for attempts := 1; broken && attempts < maxAttempts && bounded.Err() == nil; attempts++ {
		d.pool.Reset() // What ended one connection has most likely ended them all.
		broken, err = d.attempt(bounded, q)
	}
	switch {
	case err == nil:
		if d.down.CompareAndSwap(true, false) {
			d.log.Info("the store is back")
		}
		return nil
	case ctx.Err() != nil:
		return store.ContextError(ctx)
	case errors.Is(err, context.DeadlineExceeded): // The deadline was not the caller's.
		err = errors.New("PostgreSQL does not answer in time")
	}
	err = store.Unavailable(err)
	if d.down.CompareAndSwap(false, true) {
		d.log.Warn("the store is down", "error", err)
	}
	return err
}

// attempt runs a query once, and reports whether its connection broke.
func (d *database) attempt(ctx context.Context, q query) (broken bool, err error) {
	conn, err := d.acquire(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Release()
	err = q(ctx, conn.Conn())
	broken = err != nil && conn.Conn().IsClosed()
	return broken, err
}

// acquire gives up early in an outage. The pool goes on connecting, for the next call.
func (d *database) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	if d.down.Load() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, outageWait)
		defer cancel()
	}
	return d.pool.Acquire(ctx)
}
