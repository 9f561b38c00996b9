package postcall

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/tokens"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/results/changes"
	"contextweaver/internal/store"
)

const (
	// recallTimeout bounds the wait to read a call's earlier result, and that to note its new one.
	recallTimeout = 500 * time.Millisecond
	// verdictTokens are enough to say whether a result has changed, and since which handle.
	verdictTokens = 24
	// A summary leaves one part in changesShare of its budget to a list of changes.
	changesShare = 3
)

// An earlier is the result that the same call gave last.
type earlier struct {
	handle  string
	isSame  bool   // it has the very bytes of the new one
	payload []byte // nil unless the two are to be compared
}

// fingerprint returns a hash that is the same when a principal repeats a call,
// or "" if the result is not one to compare.
func (c *Call) fingerprint(result content.Parts, isMasked bool) string {
	// In a batch, the same arguments can refer to other results. And text that
	// has not changed says nothing of the image beside it. A task's result may be fetched twice.
	if c.InBatch || c.DryRun || result.HasMedia() || c.Event.Task.ID != "" {
		return ""
	}
	hash := sha256.New()
	hash.Write([]byte(store.Key(c.Who.Workspace, c.Who.Name, c.ToolID)))
	hash.Write(canonical(c.Args))
	if isMasked { // A comparison with a result from before masking would quote its secrets as removed.
		hash.Write([]byte("masked"))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// canonical returns arguments with sorted keys and no spacing, or as they are if they are no object.
func canonical(args json.RawMessage) []byte {
	object, err := ArgsObject(args)
	if err != nil {
		return args
	}
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return args
	}
	sorted, err := json.Marshal(value)
	if err != nil {
		return args
	}
	return sorted
}

// recall returns the result that a call gave last, or nil if it cannot be had soon.
// handle and payload are those of its new result.
func (p *Pipeline) recall(ctx context.Context, call *Call, fingerprint, handle string, payload []byte) *earlier {
	if fingerprint == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, recallTimeout)
	defer cancel()
	var last *earlier
	err := fault.Recover(p.log, func() (err error) {
		last, err = p.readLatest(ctx, call, fingerprint, handle, payload)
		return err
	})
	if err != nil {
		return nil
	}
	return last
}

func (p *Pipeline) readLatest(ctx context.Context, call *Call, fingerprint, handle string, payload []byte) (*earlier, error) {
	last, err := p.services.Artifacts.Latest(ctx, call.Who.Tenant, fingerprint)
	if err != nil {
		return nil, err
	}
	if !call.Who.MaySee(last.Origin.Source) {
		return nil, artifactstore.ErrNotFound
	}
	// A handle is a hash of the bytes and of the arguments as they were written.
	isRespelled := last.Origin != call.origin()
	if isRespelled && last.Size == int64(len(payload)) {
		handle = artifactstore.Handle(last.Origin, payload)
	}
	e := &earlier{handle: last.Handle, isSame: last.Handle == handle}
	if e.isSame || max(last.Size, int64(len(payload))) > changes.MaxBytes {
		return e, nil
	}
	e.payload = make([]byte, last.Size)
	_, err = last.ReadAt(ctx, e.payload, 0)
	return e, err
}

// remember notes a call's result for the next time. A failure costs only that comparison.
func (p *Pipeline) remember(ctx context.Context, call *Call, fingerprint, handle string) {
	if fingerprint == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, recallTimeout)
	defer cancel()
	err := fault.Recover(p.log, func() error {
		return p.services.Artifacts.SetLatest(ctx, call.Who.Tenant, fingerprint, handle)
	})
	if err != nil {
		p.log.Debug("a result could not be noted as the call's latest", "tool", call.ToolID, "error", err)
	}
}

// summarize returns a summary that ends by saying what has changed since the
// earlier result, if there is one. The two share the budget, and are made side by side.
func (p *Pipeline) summarize(ctx context.Context, call *Call, payload []byte, opts SummaryOptions, e *earlier) Summary {
	model := p.services.Embeddings.WordModel(ctx, call.Who.Tenant)
	if e == nil {
		return Summarize(ctx, payload, opts, model)
	}
	reserved := verdictTokens
	if e.payload != nil {
		reserved = max(opts.Budget/changesShare, verdictTokens)
	}
	compared := make(chan *changes.Report, 1)
	go func() { compared <- p.compare(e, payload) }()
	opts.Budget -= reserved
	summary := Summarize(ctx, payload, opts, model)

	note := changes.Unchanged(e.handle)
	if !e.isSame {
		report := <-compared
		note = report.Text(e.handle, reserved-tokens.Count("\n"))
	}
	summary.Text += "\n" + note
	return summary
}

// compare returns the zero report, which says only that there are changes, if it cannot tell which.
func (p *Pipeline) compare(e *earlier, payload []byte) *changes.Report {
	report := &changes.Report{}
	if e.payload != nil {
		_ = fault.Recover(p.log, func() error { // It logs a panic, the only error.
			report = changes.Compare(e.payload, payload)
			return nil
		})
	}
	return report
}
