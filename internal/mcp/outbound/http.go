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
	// refusalGrace is how long a request outlives its connection, to learn whether it was refused.
	refusalGrace = 500 * time.Millisecond
	// coldStart is the extra time that a remote server gets for its first answer.
	coldStart = 10 * time.Second
	// sessionRequestTimeout bounds the requests that end or test a session.
	sessionRequestTimeout = 2 * time.Second
)

// An httpTransport speaks Streamable HTTP, or the older SSE once it has an endpoint.
type httpTransport struct {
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
	r := &httpTransport{conn: c, site: site}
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
func (r *httpTransport) send(ctx context.Context, m protocol.Message) error {
	switch {
	case r.conn.Err() != nil:
		return fmt.Errorf("%w: %w", ErrNotSent, r.conn.Err())
	case m.Method == protocol.Discover && r.endpoint.Load() != nil:
		return errors.ErrUnsupported // the older transport is of the older era
	case m.Method == protocol.Cancelled && protocol.IsModern(r.version.get()):
		return nil // in the modern era, closing the HTTP request cancels it
	case !m.IsRequest():
		return r.postOneWay(ctx, m)
	}
	call := r.conn.callWithID(m.ID)
	call.posting.Go(func() {
		defer r.conn.recoverPanic()
		// The answer can arrive before its POST has finished. Cancelling the POST then would
		// fail the next request on the same TCP connection, so it gets a second to finish.
		posting, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(ctx, func() {
			if errors.Is(context.Cause(ctx), errEnded) {
				wait.For(posting, time.Second)
			}
			cancel()
		})()
		if err := r.postRequest(posting, m); err != nil && ctx.Err() == nil {
			call.deliver(event{err: err})
		}
	})
	return nil
}

// postOneWay posts a message that has no answer.
func (r *httpTransport) postOneWay(ctx context.Context, m protocol.Message) error {
	response, err := r.post(ctx, m)
	if err != nil {
		return r.classify(ctx, err)
	}
	return response.Body.Close()
}

// postRequest posts a request and passes on whatever comes back for it.
func (r *httpTransport) postRequest(caller context.Context, m protocol.Message) error {
	// The request can outlive its caller, so that reading to its end frees the TCP connection for the next.
	ctx, cancel := context.WithCancel(context.WithoutCancel(caller))
	defer cancel()
	detach := context.AfterFunc(caller, cancel)
	defer detach()
	linger := func() { time.AfterFunc(refusalGrace, cancel) }
	defer context.AfterFunc(r.conn.life, linger)()

	response, err := r.post(ctx, m)
	if m.Method == protocol.Initialize && r.mayBeSSE(err) {
		switch sseErr := r.openSSE(ctx); {
		case sseErr == nil:
			response, err = r.post(ctx, m)
		case errors.Is(sseErr, errForeignEndpoint), errors.Is(sseErr, ErrNotSent), hasStatus(sseErr, http.StatusUnauthorized):
			err = sseErr // it says more than the refused POST
		}
	}
	if err != nil {
		return r.classify(ctx, err)
	}
	defer response.Body.Close()
	usesSSE := r.endpoint.Load() != nil
	deferred := response.StatusCode == http.StatusAccepted && !protocol.IsModern(r.versionOf(m))
	if usesSSE || deferred {
		return nil // the answer comes on the shared stream
	}
	if m.Method == protocol.Initialize {
		r.session.Store(response.Header.Get(protocol.HeaderSession))
	}
	reply := reply{httpTransport: r, request: m, onAnswer: func() {
		detach()
		linger()
	}}
	return reply.read(ctx, response)
}

func (r *httpTransport) post(ctx context.Context, m protocol.Message) (*http.Response, error) {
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

func (r *httpTransport) versionOf(m protocol.Message) string {
	if m.Method == protocol.Discover {
		return rawjson.GetString(m.Params, "_meta", mcp.MetaKeyProtocolVersion)
	}
	return r.version.get()
}

// header returns the headers that place a request in the conversation.
func (r *httpTransport) header(version string) http.Header {
	header := http.Header{}
	if version != "" {
		header.Set(protocol.HeaderVersion, version)
	}
	if session := r.session.get(); session != "" {
		header.Set(protocol.HeaderSession, session)
	}
	return header
}

func (r *httpTransport) opened() {
	r.version.Store(r.conn.Server.ProtocolVersion)
	r.open.Store(true)
	if r.endpoint.Load() == nil && !r.conn.Modern() {
		r.startStanding()
	}
}

func (r *httpTransport) awaitReading(ctx context.Context) { wait.For(ctx, coldStart) }

func (r *httpTransport) explain(err error) error { return err }

func (r *httpTransport) close() {
	if r.session.get() == "" || errors.Is(r.conn.Err(), errSessionLost) || errors.Is(r.conn.Err(), errUnreachable) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), sessionRequestTimeout)
	defer cancel()
	if response, err := r.site.do(ctx, http.MethodDelete, nil, r.header(r.version.get()), nil); err == nil {
		_ = response.Body.Close()
	}
}
