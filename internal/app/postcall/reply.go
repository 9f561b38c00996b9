package postcall

import (
	"encoding/json"
	"errors"
	"strings"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/process"
)

// MaxErrorBytes bounds the text of a fault, which may quote an upstream.
const MaxErrorBytes = 7900

// A Reply is what an agent gets for a call.
type Reply struct {
	// JSON is the reply as it goes over MCP.
	JSON json.RawMessage
	// Summary stands for a large result. It is nil for one that passed whole.
	Summary *Summary
	// Handle names the stored bytes of a large result, if they could be stored.
	Handle string
	// Whole is the result after the guard, whether or not it was then summarized.
	Whole content.Parts
	// Err is the failure that JSON reports, unless that is the tool's own.
	Err error
}

// TextReply returns a reply with one content block for each of texts.
func TextReply(texts ...string) Reply {
	return Reply{
		JSON:  content.Text(texts...),
		Whole: content.Parts{Payload: []byte(strings.Join(texts, "\n"))},
	}
}

// Text returns what a model would read of the reply, without parsing JSON again.
func (r Reply) Text() string {
	if r.Summary != nil {
		return r.Summary.Text
	}
	return string(r.Whole.Payload)
}

// Answer runs work, and turns an error or a panic into a reply that reports it.
// The reply leaves out a server's standard error, which may quote the calls of others.
func (p *Pipeline) Answer(work func() (Reply, error)) Reply {
	var reply Reply
	err := fault.Recover(p.log, func() (err error) {
		reply, err = work()
		return err
	})
	if errors.Is(err, fault.ErrPanic) {
		err = fault.New(fault.Internal,
			"the gateway failed on this call, and its log has the details. The tool may have run.")
	}
	if err != nil {
		return p.failure(err, process.WithoutOutput(fault.From(err)))
	}
	return reply
}

// ForOwner returns a reply with the standard error that [Pipeline.Answer] left out.
// It is for the local owner alone, and must not be recorded.
func (p *Pipeline) ForOwner(reply Reply) Reply {
	if reply.Err == nil {
		return reply
	}
	return p.failure(reply.Err, fault.From(reply.Err).Error())
}

func (p *Pipeline) failure(err error, text string) Reply {
	text = p.secrets.Hide(text)
	if len(text) > MaxErrorBytes {
		// Cut the middle: the start has the code, and the end says what to do next.
		start := text[:MaxErrorBytes/4]
		end := text[len(text)-MaxErrorBytes/8:]
		text = strings.ToValidUTF8(start+" … "+end, "")
	}
	return Reply{
		JSON:  content.Error(text),
		Whole: content.Parts{Payload: []byte(text), Failed: true},
		Err:   err,
	}
}
