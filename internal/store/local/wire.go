package local

import (
	"encoding/gob"
	"errors"
	"net"
	"strings"
	"time"

	"contextweaver/internal/store"
)

// While it works on a request, the owner sends a heartbeat at this interval. A
// client takes an owner that is silent for longer than the limit to be frozen.
const (
	heartbeat    = 400 * time.Millisecond
	silenceLimit = 2 * time.Second
)

// errOwnerGone means that the request should go to the next owner.
var errOwnerGone = errors.New("the process that owned it has gone")

type operation uint8

const (
	opGet operation = iota + 1
	opScan
	opCommit
	opDrop
)

// request is one operation of [store.KV]. Gateways of different versions share a
// socket, and gob matches fields by name, so no field of a message may be renamed.
type request struct {
	Verb     operation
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

// reply answers a request, or is a heartbeat if Working is set.
type reply struct {
	Working  bool
	Items    []store.Item
	Conflict bool
	Failure  string // why the store is unavailable
	Damaged  bool   // the failure is ErrDamaged
}

func newReply(items []store.Item, err error) reply {
	switch {
	case err == nil:
		return reply{Items: items}
	case errors.Is(err, store.ErrConflict):
		return reply{Conflict: true}
	}
	// The client puts the prefix back.
	return reply{
		Items:   items,
		Failure: strings.TrimPrefix(err.Error(), store.ErrUnavailable.Error()+": "),
		Damaged: errors.Is(err, store.ErrDamaged),
	}
}

func (r reply) result() ([]store.Item, error) {
	switch {
	case r.Conflict:
		return nil, store.ErrConflict
	case r.Damaged:
		return r.Items, store.Unavailable(remoteDamage(r.Failure))
	case r.Failure != "":
		return nil, store.Unavailable(errors.New(r.Failure))
	}
	return r.Items, nil
}

// remoteDamage is an ErrDamaged in the owner's words.
type remoteDamage string

func (e remoteDamage) Error() string      { return string(e) }
func (remoteDamage) Is(target error) bool { return target == store.ErrDamaged }

// A connection carries one request at a time.
type connection struct {
	net.Conn
	*gob.Encoder
	*gob.Decoder
}

func newConnection(conn net.Conn) *connection {
	return &connection{conn, gob.NewEncoder(conn), gob.NewDecoder(conn)}
}
