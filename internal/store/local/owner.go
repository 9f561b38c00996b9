package local

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"contextweaver/internal/base/wait"
	"contextweaver/internal/store"
)

// owner is the role of the process that holds the lock: it has the database
// open and serves it to the others.
type owner struct {
	folder  folder
	lock    *flock.Flock
	db      *database
	stop    context.CancelFunc
	serving sync.WaitGroup
	closing sync.Once
}

// own opens the database and starts to serve it. The caller has taken the lock,
// which own releases if it fails.
func own(f folder, lock *flock.Flock, opts Options) (*owner, error) {
	if err := errors.Join(f.markFormat(), f.finishRepair()); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	f.clearSocket()
	db, err := f.openWithJournal(opts)
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	ctx, stop := context.WithCancel(context.Background())
	o := &owner{folder: f, lock: lock, db: db, stop: stop}
	listener, err := f.listen()
	if err != nil {
		opts.Logger.Warn("other processes cannot use the store while this one runs", "error", err)
		return o, nil
	}
	o.serving.Go(func() { o.accept(ctx, listener) })
	return o, nil
}

func (o *owner) do(_ context.Context, req *request) ([]store.Item, error) { return o.db.do(*req) }

func (o *owner) close() (err error) {
	o.closing.Do(func() {
		o.stop()
		o.serving.Wait()
		if o.holdsFolder() {
			o.folder.clearSocket()
		}
		err = errors.Join(o.db.close(), o.lock.Unlock())
	})
	return err
}

// holdsFolder is false once the lock's file is deleted: the path may then have
// another owner.
func (o *owner) holdsFolder() bool {
	held, err := o.lock.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(o.lock.Path())
	return err == nil && os.SameFile(held, named)
}

func (o *owner) accept(ctx context.Context, listener net.Listener) {
	o.serving.Go(func() {
		<-ctx.Done()
		_ = listener.Close()
	})
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err != nil {
			wait.For(ctx, pollInterval) // Out of file descriptors, or closing.
			continue
		}
		o.serving.Go(func() { o.serve(ctx, newConnection(conn)) })
	}
}

// serve answers one client until either side closes the connection.
func (o *owner) serve(ctx context.Context, w *connection) {
	defer w.Close()
	stop := context.AfterFunc(ctx, func() { _ = w.Close() })
	defer stop()
	if err := w.Encode(greeting{Format: format, PID: os.Getpid()}); err != nil {
		return
	}
	for {
		var req request
		if err := w.Decode(&req); err != nil {
			return
		}
		if err := o.answer(w, req); err != nil {
			return
		}
	}
}

// answer runs one request, with heartbeats for as long as it takes.
func (o *owner) answer(w *connection, req request) error {
	done := make(chan reply, 1)
	o.serving.Go(func() {
		items, err := o.db.do(req)
		if errors.Is(err, errFolderGone) {
			_ = w.Close() // The client looks for the next owner.
			go o.close()
		}
		done <- newReply(items, err)
	})
	for {
		select {
		case r := <-done:
			return w.Encode(r)
		case <-time.After(heartbeat):
			if err := w.Encode(reply{Working: true}); err != nil {
				return err
			}
		}
	}
}
