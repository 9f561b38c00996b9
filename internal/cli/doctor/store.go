package doctor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"contextweaver/internal/app/config"
	"contextweaver/internal/store"
	"contextweaver/internal/store/backend"
)

func (c *checker) checkStore(ctx context.Context) Finding {
	dir, err := config.StateDir(c.Gateway.StateDir)
	place := dir
	fix := "make the state directory writable with space to spare, or name another with --state-dir"
	if c.config.Store.URL != "" {
		place = "PostgreSQL"
		fix = "check store.url, that the database is up, and that its user may write"
	}
	if err == nil {
		err = c.probe(ctx, dir)
	}
	if err != nil {
		return Finding{Check: "store", Detail: err.Error(), Fix: fix}
	}
	return Finding{Check: "store", OK: true, Detail: "wrote and read in " + place}
}

// probe writes a value, reads it back and erases it.
func (c *checker) probe(ctx context.Context, dir string) error {
	kv, err := backend.Open(ctx, c.config.Store.URL, dir, c.secrets.Logger(c.Gateway.Logger))
	if err != nil {
		return err
	}
	defer kv.Close()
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
