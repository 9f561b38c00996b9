package outbound

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/mcp/protocol"
)

const (
	// verdictGrace is how long a request outlives its connection, to learn whether it was refused.
	verdictGrace = 500 * time.Millisecond
	// coldStart is the extra time that a remote server gets for its first answer.
	coldStart = 10 * time.Second
	// errandTimeout bounds the requests that end or test a session.
	errandTimeout = 2 * time.Second
)

// A remote is a transport over HTTP: Streamable HTTP, or the older SSE once it has an endpoint.
type remote struct {
	conn *Conn
	site *site

	endpoint atomic.Pointer[url.URL] // where the older transport takes messages
	session  sharedString
	version  sharedString
	open     atomic.Bool
}

// A sharedString is a string that is safe for concurrent use.
type sharedString struct{ atomic.Value }

func (s *sharedString) get() string {
	text, _ := s.Load().(string)
	return text
}

func dialHTTP(ctx context.Context, c *Conn) error {
	site, err := newSite(c.opts)
	if err != nil {
		return err
	}
	r := &remote{conn: c, site: site}
	c.transport = r
	switch c.opts.Transport {
	case "", "http":
		return nil
	case "sse":
		return r.openSSE(ctx)
	}
	return fmt.Errorf(`the transport %q is unknown; use "http" or "sse"`, c.opts.Transport)
}

// send returns at once for a request, since its progress may come on another
// stream before its own has begun. A failure then reaches the call as an event.
func (r *remote) send(ctx context.Context, m protocol.Message) error {
	switch {
	case r.conn.Err() != nil:
		return fmt.Errorf("%w: %w", ErrNotSent, r.conn.Err())
	case m.Method == protocol.Discover && r.endpoint.Load() != nil:
		return errors.ErrUnsupported // the older transport is of the older era
	case m.Method == protocol.Cancelled && protocol.IsModern(r.version.get()):
		return nil // closing the request has said it
	case !m.IsRequest():
		return r.tell(ctx, m)
	}
	call := r.conn.callWithID(m.ID)
	call.transit.Go(func() {
		// An answer can overtake the end of its own POST. Cancelling that just then
		// fails the next request, to which net/http has already given the connection.
		posting, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(ctx, func() {
			if errors.Is(context.Cause(ctx), errEnded) {
				wait.For(posting, time.Second)
			}
			cancel()
		})()
		if err := r.ask(posting, m); err != nil && ctx.Err() == nil {
			call.deliver(event{err: err})
		}
	})
	return nil
}

// tell posts a message that has no answer.
func (r *remote) tell(ctx context.Context, m protocol.Message) error {
	response, err := r.post(ctx, m)
	if err != nil {
		return r.classify(ctx, err)
	}
	return response.Body.Close()
}

// ask posts a request and passes on whatever comes back for it.
func (r *remote) ask(caller context.Context, m protocol.Message) error {
	// The request can outlive its caller, so that reading to its end frees the TCP connection for the next.
	ctx, cancel := context.WithCancel(context.WithoutCancel(caller))
	defer cancel()
	detach := context.AfterFunc(caller, cancel)
	defer detach()
	linger := func() { time.AfterFunc(verdictGrace, cancel) }
	defer context.AfterFunc(r.conn.life, linger)()

	response, err := r.post(ctx, m)
	if m.Method == protocol.Initialize && r.mayBeSSE(err) {
		if failed := r.openSSE(ctx); failed == nil {
			response, err = r.post(ctx, m)
		} else if errors.Is(failed, errForeignEndpoint) || errors.Is(failed, ErrNotSent) || hasStatus(failed, http.StatusUnauthorized) {
			err = failed // it says more than the refused POST
		}
	}
	if err != nil {
		return r.classify(ctx, err)
	}
	defer response.Body.Close()
	if r.endpoint.Load() != nil || response.StatusCode == http.StatusAccepted && !protocol.IsModern(r.versionOf(m)) {
		return nil // the answer comes on the shared stream
	}
	if m.Method == protocol.Initialize {
		r.session.Store(response.Header.Get(protocol.HeaderSession))
	}
	reply := reply{remote: r, request: m, onAnswer: func() { detach(); linger() }}
	return reply.read(ctx, response)
}

func (r *remote) post(ctx context.Context, m protocol.Message) (*http.Response, error) {
	version := r.versionOf(m)
	header := r.header(version)
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, "+eventStream)
	if protocol.IsModern(version) {
		var schema []byte
		if m.Method == protocol.CallTool && r.conn.opts.InputSchema != nil {
			schema = r.conn.opts.InputSchema(rawjson.GetString(m.Params, "name"))
		}
		maps.Copy(header, protocol.MirrorHeaders(m, schema))
	}
	return r.site.do(ctx, http.MethodPost, r.endpoint.Load(), header, m.Append(nil))
}

func (r *remote) versionOf(m protocol.Message) string {
	if m.Method == protocol.Discover {
		return rawjson.GetString(m.Params, "_meta", mcp.MetaKeyProtocolVersion)
	}
	return r.version.get()
}

// header returns the headers that place a request in the conversation.
func (r *remote) header(version string) http.Header {
	header := http.Header{}
	if version != "" {
		header.Set(protocol.HeaderVersion, version)
	}
	if session := r.session.get(); session != "" {
		header.Set(protocol.HeaderSession, session)
	}
	return header
}

func (r *remote) opened() {
	r.version.Store(r.conn.Server.ProtocolVersion)
	r.open.Store(true)
	if r.endpoint.Load() == nil && !r.conn.Modern() {
		r.startStanding()
	}
}

func (r *remote) awaitReading(ctx context.Context) { wait.For(ctx, coldStart) }

func (r *remote) explain(err error) error { return err }

func (r *remote) close() {
	if r.session.get() == "" || errors.Is(r.conn.Err(), errSessionLost) || errors.Is(r.conn.Err(), errUnreachable) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), errandTimeout)
	defer cancel()
	if response, err := r.site.do(ctx, http.MethodDelete, nil, r.header(r.version.get()), nil); err == nil {
		_ = response.Body.Close()
	}
}
