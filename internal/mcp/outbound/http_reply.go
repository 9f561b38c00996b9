package outbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/mcp/protocol"
)

// maxResumes is how many attempts in a row may fail to resume a call's stream.
const maxResumes = 3

// A reply reads what a Streamable HTTP server sends back for one request.
type reply struct {
	*httpTransport
	request  protocol.Message
	onAnswer func() // called just before the call hears its outcome
	answered bool
}

func (r *reply) read(ctx context.Context, response *http.Response) error {
	if isEventStream(response) {
		return r.readStream(ctx, response.Body)
	}
	body, err := readBody(response, r.conn.readLimit())
	if _, tooLarge := errors.AsType[*protocol.TooLargeError](err); tooLarge {
		r.take(protocol.Message{}, err)
		return nil
	}
	if err != nil {
		return r.lostError(r.site.plain(err))
	}
	r.take(protocol.Parse(body))
	if !r.answered {
		excerpt := r.site.quote(string(body[:min(len(body), maxRefusalBytes)]))
		return r.lostError(fmt.Errorf("its answer is not a JSON-RPC response: %s", excerpt))
	}
	return nil
}

func readBody(response *http.Response, limit int64) (body []byte, err error) {
	switch size := response.ContentLength; {
	case size > limit:
	case size > 0:
		body = make([]byte, size)
		_, err = io.ReadFull(response.Body, body)
		return body, err
	default:
		body, err = io.ReadAll(io.LimitReader(response.Body, limit+1))
		if int64(len(body)) <= limit {
			return body, err
		}
	}
	return nil, &protocol.TooLargeError{Limit: limit}
}

// readStream follows the request's stream until the answer, resuming it where the server allows.
func (r *reply) readStream(ctx context.Context, body io.Reader) error {
	events := protocol.NewEventReader(body, r.conn.readLimit())
	err := r.readEvents(events, r.take)
	resumable := !protocol.IsModern(r.versionOf(r.request))
	for failures := 0; !r.answered; {
		if !resumable || events.LastID == "" || failures == maxResumes || ctx.Err() != nil {
			return r.lostError(err)
		}
		wait.For(ctx, reconnectDelay(events, failures))
		var resumed io.ReadCloser
		if resumed, err = r.get(ctx, events.LastID); err != nil {
			failures++
			continue
		}
		events.Resume(resumed)
		failures = 0
		err = r.readEvents(events, r.take)
		_ = resumed.Close()
	}
	return nil
}

// take passes on a message from the request's own stream, where a response can only be to that request.
func (r *reply) take(m protocol.Message, err error) {
	_, tooLarge := errors.AsType[*protocol.TooLargeError](err)
	if m.IsResponse() && (err == nil || tooLarge || m.ID != nil) {
		if m.ID == nil {
			m.ID = r.request.ID
		}
		if call := r.conn.callWithID(m.ID); call != nil && string(call.id) == string(r.request.ID) {
			if r.request.Method == protocol.Initialize {
				r.version.Store(rawjson.GetString(m.Result, "protocolVersion"))
			}
			r.answered = true
			r.onAnswer()
		}
	}
	r.dispatch(m, err, r.request.ID)
}

// reconnectDelay is what the server asked for, within reason, and doubles with each failure.
func reconnectDelay(events *protocol.EventReader, failures int) time.Duration {
	const usual, least, most = 100 * time.Millisecond, 10 * time.Millisecond, time.Minute
	const maxDoublings = 13 // enough to take least beyond most
	first := max(cmp.Or(events.Retry, usual), least)
	return min(first<<min(failures, maxDoublings), most)
}
