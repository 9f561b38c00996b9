package doctor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"contextweaver/internal/app/config"
	"contextweaver/internal/store"
	"contextweaver/internal/store/backend"
)

const repairFix = "stop the gateways and run `contextweaver doctor --repair`, which keeps all that can be read"

var errUnfinished = errors.New("there was no time to read all of it")

func (c *checker) checkStore(ctx context.Context) Finding {
	dir, err := config.StateDir(c.Gateway.StateDir)
	place := dir
	fix := "make the state directory writable with space to spare, or name another with --state-dir"
	if c.config.Store.URL != "" {
		place = "PostgreSQL"
		fix = "check store.url, that the database is up, and that its user may write"
	}
	if err == nil {
		err = c.examine(ctx, dir)
	}
	switch {
	case err == nil:
		return Finding{Check: "store", OK: true, Detail: "wrote and read in " + place}
	case errors.Is(err, store.ErrDamaged):
		fix = repairFix
	case errors.Is(err, errUnfinished):
		fix = "allow more time with --timeout"
	}
	return Finding{Check: "store", Detail: err.Error(), Fix: fix}
}

// examine probes the store, and reads all of a local one. PostgreSQL looks after its own files.
func (c *checker) examine(ctx context.Context, dir string) error {
	kv, err := backend.Open(ctx, c.config.Store.URL, dir, c.secrets.Logger(c.Gateway.Logger))
	if err != nil {
		return err
	}
	defer kv.Close()
	if err := probe(ctx, kv); err != nil || c.config.Store.URL != "" {
		return err
	}
	items := 0
	err = store.ReadAll(ctx, kv, func(store.Item) error {
		items++
		return nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w, after %d items in %s", errUnfinished, items, c.Timeout)
	}
	return err
}

// probe writes a value, reads it back and erases it.
func probe(ctx context.Context, kv store.KV) error {
	key, value := store.Key("health", rand.Text()), []byte("probe")
	var write, erase store.Batch
	write.Put(key, value)
	erase.Delete(key)
	if err := kv.Commit(ctx, write); err != nil {
		return err
	}
	item, err := kv.Get(ctx, key)
	if err == nil && !bytes.Equal(item.Value, value) {
		err = errors.New("it gave back something other than what was written")
	}
	return cmp.Or(err, kv.Commit(context.WithoutCancel(ctx), erase))
}
