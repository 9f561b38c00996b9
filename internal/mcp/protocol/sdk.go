package protocol

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The SDK handles the handshake: which version, which era, which errors.
// Later messages bypass it, because its typed messages round
// large integers, drop unknown fields and cost several times a small call.

// An Exchange sends a request or notification, and returns the request's result.
type Exchange func(ctx context.Context, method string, params json.RawMessage, notification bool) (json.RawMessage, error)

// Negotiate has the SDK's client open a conversation through exchange, and
// returns what the server offers. An empty version asks for the newest.
func Negotiate(ctx context.Context, client *mcp.Client, version string, exchange Exchange) (*mcp.InitializeResult, error) {
	end := newFuncTransport()
	end.write = func(m jsonrpc.Message) error {
		request, ok := m.(*jsonrpc.Request)
		if !ok {
			return nil
		}
		result, err := exchange(ctx, request.Method, request.Params, !request.IsCall())
		if !request.IsCall() {
			return err
		}
		end.inbox <- &jsonrpc.Response{ID: request.ID, Result: result, Error: err}
		return nil
	}
	session, err := client.Connect(ctx, end, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return nil, err
	}
	return session.InitializeResult(), session.Close()
}

// Consult returns the answer of the SDK's server to the first request of a conversation.
func Consult(ctx context.Context, server *mcp.Server, method string, params json.RawMessage) (json.RawMessage, error) {
	id, err := jsonrpc.MakeID(method)
	if err != nil {
		return nil, err
	}
	responses := make(chan *jsonrpc.Response, 1)
	end := newFuncTransport()
	end.inbox <- &jsonrpc.Request{ID: id, Method: method, Params: params}
	end.write = func(m jsonrpc.Message) error {
		if response, ok := m.(*jsonrpc.Response); ok {
			responses <- response
		}
		return nil
	}
	session, err := server.Connect(ctx, end, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	select {
	case response := <-responses:
		return response.Result, response.Error
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// A funcTransport is a transport and connection for the SDK whose other end is a function.
type funcTransport struct {
	inbox  chan jsonrpc.Message
	write  func(jsonrpc.Message) error
	closed chan struct{}
	once   sync.Once
}

func newFuncTransport() *funcTransport {
	return &funcTransport{inbox: make(chan jsonrpc.Message, 1), closed: make(chan struct{})}
}

func (e *funcTransport) Connect(context.Context) (mcp.Connection, error) { return e, nil }

func (e *funcTransport) Write(_ context.Context, m jsonrpc.Message) error { return e.write(m) }

func (e *funcTransport) SessionID() string { return "" }

func (e *funcTransport) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case m := <-e.inbox:
		return m, nil
	case <-e.closed:
		return nil, io.EOF
	}
}

func (e *funcTransport) Close() error {
	e.once.Do(func() { close(e.closed) })
	return nil
}
