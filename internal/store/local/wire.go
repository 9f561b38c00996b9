package local

import (
	"encoding/gob"
	"errors"
	"net"
	"strings"
	"time"

	"contextweaver/internal/store"
)

// An owner at work says so at every heartbeat. One that is silent for longer
// than the limit is frozen.
const (
	heartbeat    = 400 * time.Millisecond
	silenceLimit = 2 * time.Second
)

// errOwnerGone means that the request should go to the next owner.
var errOwnerGone = errors.New("the process that owned it has gone")

type verb uint8

const (
	verbGet verb = iota + 1
	verbScan
	verbCommit
	verbDrop
)

// request is one operation of KV.
type request struct {
	Verb     verb
	Key      string
	Prefixes []string // to drop
	Range    store.Range
	Batch    store.Batch
	BatchID  string // set once a batch with preconditions has left this process
}

// greeting is the owner's first message on a connection.
type greeting struct {
	Format int
	PID    int
}

// reply answers a request, after any number of replies that are only Working.
type reply struct {
	Working  bool
	Items    []store.Item
	Conflict bool
	Failure  string // why the store is unavailable
}

func newReply(items []store.Item, err error) reply {
	switch {
	case err == nil:
		return reply{Items: items}
	case errors.Is(err, store.ErrConflict):
		return reply{Conflict: true}
	}
	return reply{Failure: strings.TrimPrefix(err.Error(), store.ErrUnavailable.Error()+": ")}
}

func (r reply) result() ([]store.Item, error) {
	switch {
	case r.Conflict:
		return nil, store.ErrConflict
	case r.Failure != "":
		return nil, store.Unavailable(errors.New(r.Failure))
	}
	return r.Items, nil
}

// wire is a connection that carries one request at a time.
type wire struct {
	net.Conn
	*gob.Encoder
	*gob.Decoder
}

func newWire(conn net.Conn) *wire {
	return &wire{conn, gob.NewEncoder(conn), gob.NewDecoder(conn)}
}
