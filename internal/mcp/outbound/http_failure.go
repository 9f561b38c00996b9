package outbound

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/mcp/protocol"
)

var errSessionLost = errors.New("it no longer knows the session")

// A refusal is an HTTP response whose status is not 2xx.
type refusal struct {
	status int
	detail string
	fault  *jsonrpc.Error // nil unless the body is a JSON-RPC error
}

func (e *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("it answered HTTP %d %s: %s", e.status, http.StatusText(e.status), e.detail), ": ")
}

func (e *refusal) Unwrap() error {
	if e.fault == nil {
		return nil
	}
	return e.fault
}

func hasStatus(err error, statuses ...int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && slices.Contains(statuses, refused.status)
}

func hasCode(err error, codes ...int64) bool {
	fault, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && slices.Contains(codes, fault.Code)
}

// classify says whether the message of a failed POST may have run, and ends a connection that is of no more use.
func (r *httpTransport) classify(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, ErrNotSent) || !r.open.Load():
		return err
	case errors.Is(err, errUnreachable):
		r.conn.fail(err)
	case r.showsSessionLost(ctx, err):
		err = errSessionLost
		r.conn.fail(err)
	case hasStatus(err, http.StatusUnauthorized, http.StatusForbidden,
		http.StatusRequestEntityTooLarge, http.StatusTooManyRequests):
		// It was turned away before it could run, and the connection is still good.
	default:
		if fault, ok := errors.AsType[*jsonrpc.Error](err); ok {
			return fault
		}
		return r.lostError(err)
	}
	if errors.Is(err, ErrNotSent) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrNotSent, err)
}

// lostError is the error of a request that may have run. It does not wrap the cause,
// which may hold the ErrNotSent of a later request and so invite an unsafe retry.
func (r *httpTransport) lostError(cause error) error {
	if !r.open.Load() {
		return cause
	}
	if ended := r.conn.Err(); ended != nil {
		cause = ended
	}
	return fmt.Errorf("%w: %s", ErrLost, cause.Error())
}

func (r *httpTransport) showsSessionLost(ctx context.Context, err error) bool {
	if r.session.get() == "" && r.endpoint.Load() == nil {
		return false
	}
	if hasStatus(err, http.StatusNotFound) {
		return !hasCode(err, jsonrpc.CodeMethodNotFound)
	}
	// Many servers answer 400 where 404 is due.
	return hasStatus(err, http.StatusBadRequest) && r.refusesPing(ctx)
}

// refusesPing reports whether the server rejects even a ping, which shows that the session is gone.
func (r *httpTransport) refusesPing(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, sessionRequestTimeout)
	defer cancel()
	probe := r.conn.begin(ctx, r.conn.opts.Standing) // for an id that no other request has
	defer r.conn.end(probe)
	response, err := r.post(ctx, protocol.Message{ID: probe.id, Method: protocol.Ping})
	if err == nil {
		_ = response.Body.Close()
	}
	return hasStatus(err, http.StatusBadRequest, http.StatusNotFound) && !hasCode(err, jsonrpc.CodeMethodNotFound)
}
