package outbound

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/wait"
	"contextweaver/internal/mcp/protocol"
)

const (
	eventStream = "text/event-stream"
	// standingWait is how long the opening waits for the standing stream. Some servers send no headers before an event.
	standingWait = 250 * time.Millisecond
	// A standing stream that lasted for steadyAfter is reopened without backing off.
	steadyAfter = 5 * time.Second
)

var (
	errNoStream        = errors.New("it did not answer with an event stream")
	errForeignEndpoint = errors.New("it names an endpoint outside its own origin, to which nothing is sent")
)

func isEventStream(response *http.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return mediaType == eventStream
}

// get opens an event stream, after the event with that id if there is one.
func (r *httpTransport) get(ctx context.Context, lastID string) (io.ReadCloser, error) {
	header := r.header(r.version.get())
	header.Set("Accept", eventStream)
	if lastID != "" {
		header.Set(protocol.HeaderLastEvent, lastID)
	}
	response, err := r.site.do(ctx, http.MethodGet, nil, header, nil)
	if err != nil {
		return nil, err
	}
	if !isEventStream(response) {
		_ = response.Body.Close()
		return nil, errNoStream
	}
	return response.Body, nil
}

// readEvents gives take each message of a stream, readable or not, and returns why the stream ended.
func (r *httpTransport) readEvents(events *protocol.EventReader, take func(protocol.Message, error)) error {
	for {
		e, err := events.Next()
		switch tooLarge, ok := errors.AsType[*protocol.TooLargeError](err); {
		case ok:
			take(tooLarge.Message, err)
		case err != nil:
			return fmt.Errorf("its event stream ended: %w", r.site.plain(err))
		case e.Name == "" || e.Name == "message":
			take(protocol.Parse(e.Data))
		}
	}
}

// dispatch hands the connection a message that came on the stream of the call with id on, or on a shared one.
func (r *httpTransport) dispatch(m protocol.Message, err error, on json.RawMessage) {
	if err != nil {
		r.conn.reject(m, unreadable(err))
		return
	}
	r.conn.receive(m, on)
}

func (r *httpTransport) takeShared(m protocol.Message, err error) { r.dispatch(m, err, nil) }

// startStanding opens the stream on which a server of the older era speaks outside calls.
func (r *httpTransport) startStanding() {
	waiting, tried := context.WithTimeout(r.conn.life, standingWait)
	r.conn.spawn(func() { r.keepStanding(tried) })
	<-waiting.Done()
}

// keepStanding reads the standing stream, and reopens it for as long as the server offers one.
// It calls tried after each attempt to open it.
func (r *httpTransport) keepStanding(tried func()) {
	ctx := r.conn.life
	events := protocol.NewEventReader(nil, r.conn.readLimit())
	for failures, first := 0, true; ctx.Err() == nil; failures, first = failures+1, false {
		body, err := r.get(ctx, events.LastID)
		tried()
		unknown := hasStatus(err, http.StatusBadRequest, http.StatusNotFound)
		switch {
		case err == nil:
			if !first && events.LastID == "" {
				r.conn.opts.Standing.Notify(protocol.ToolsChanged, nil) // one may have come while nothing listened
			}
			began := time.Now()
			events.Resume(body)
			err = r.readEvents(events, r.takeShared)
			_ = body.Close()
			if time.Since(began) > steadyAfter {
				failures = 0
			}
		case errors.Is(err, errUnreachable):
			r.conn.fail(err)
		case unknown && !first && r.session.get() != "" && r.refusesPing(ctx):
			r.conn.fail(errSessionLost)
		case unknown && events.LastID != "":
			events.LastID = "" // it has forgotten that event
		case unknown || hasStatus(err, http.StatusMethodNotAllowed) || errors.Is(err, errNoStream):
			return // it offers no such stream
		}
		r.conn.opts.Logger.Debug("the standing stream is closed", "error", err)
		wait.For(ctx, reconnectDelay(events, failures))
	}
}

// mayBeSSE reports whether the failure of initialize is that of a server that only has the older transport.
func (r *httpTransport) mayBeSSE(err error) bool {
	return r.conn.opts.Transport == "" && r.endpoint.Load() == nil &&
		hasStatus(err, http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed) &&
		!hasCode(err, mcp.CodeUnsupportedProtocolVersion, mcp.CodeHeaderMismatch)
}

// openSSE opens the one stream of the older transport, which lasts as long as the connection.
func (r *httpTransport) openSSE(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*coldStart)
	defer cancel()
	streaming, stop := context.WithCancel(r.conn.life)
	defer context.AfterFunc(ctx, stop)()
	defer func() {
		if err != nil {
			stop()
		}
	}()
	body, err := r.get(streaming, "")
	if err != nil {
		return err
	}
	events := protocol.NewEventReader(body, r.conn.readLimit())
	endpoint, err := r.readEndpoint(events)
	if err != nil {
		_ = body.Close()
		return err
	}
	r.endpoint.Store(endpoint)
	r.conn.spawn(func() {
		defer body.Close()
		r.conn.fail(r.readEvents(events, r.takeShared))
	})
	return nil
}

func (r *httpTransport) readEndpoint(events *protocol.EventReader) (*url.URL, error) {
	e, err := events.Next()
	if err != nil || e.Name != "endpoint" {
		return nil, errors.New(`its event stream does not begin with an endpoint; try the transport "http"`)
	}
	endpoint, err := r.site.url.Parse(strings.TrimSpace(string(e.Data)))
	if err != nil || !r.site.owns(endpoint) {
		return nil, errForeignEndpoint
	}
	endpoint.User = r.site.url.User
	return endpoint, nil
}
