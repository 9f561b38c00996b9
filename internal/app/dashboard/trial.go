package dashboard

import (
	"errors"
	"io"
	"net/url"

	"contextweaver/internal/app/postcall"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/results/membudget"
	"contextweaver/internal/results/view"
)

const maxTrialBytes = 8000

var errNoSuchResult = errors.New("the query names a result that is not stored")

// A trial is a view of a call's result, or its summary for another intent. It leaves no event, since no model reads it.
type trial struct {
	Kind, Text string
	// Reply is what an agent would get, and Problem why it would get nothing.
	Reply, Note, Problem string
}

// Link returns the query of a page of the raw result that keeps the trial.
func (t trial) Link(page int64) string {
	query := url.Values{"page": {itoa(page)}}
	if t.Text != "" {
		query.Set("try", t.Kind)
		query.Set("q", t.Text)
	}
	return "?" + query.Encode()
}

// try runs the trial that a request asks for, if any. It also returns the parts
// of the result to mark: those of a new summary, or else those that were sent.
func (d *dashboard) try(r request, e audit.Event, stored *artifactstore.Artifact) (t trial, quoted [][2]int, err error) {
	t = trial{Kind: r.FormValue("try"), Text: r.FormValue("q")}
	limits := d.Config().Firewall
	selector := view.Selector{MaxTokens: limits.BudgetTokens}
	switch {
	case t.Text == "":
		return t, e.Quoted, nil
	case len(t.Text) > maxTrialBytes:
		return t, nil, fault.New(fault.ArgsInvalid, "q may have at most %d bytes.", maxTrialBytes)
	case t.Kind == "intent":
		summary, err := d.summarize(r, stored, t.Text, limits.For(e.ToolID).BudgetTokens)
		t.Reply = summary.Text
		return t, summary.Quoted, err
	case t.Kind == "grep":
		selector.Grep = t.Text
	case t.Kind == "search":
		selector.Search = t.Text
	case t.Kind == "sql":
		selector.SQL = t.Text
	case t.Kind == "jq":
		selector.JQ = t.Text
	case t.Kind == "lines":
		selector.Lines = t.Text
	default:
		return t, nil, fault.New(fault.ArgsInvalid, "try must be intent, grep, search, sql, jq or lines.")
	}
	page, err := view.Render(r.Context(), stored, selector, d.opener(r.who), d.WordModel(r.Context(), r.who.Tenant))
	t.Reply, t.Note = page.Data, page.Note
	if errors.Is(err, view.ErrBadSelector) || errors.Is(err, errNoSuchResult) {
		t.Problem, err = err.Error(), nil
	}
	return t, e.Quoted, err
}

func (d *dashboard) summarize(r request, stored *artifactstore.Artifact, intent string, budget int) (postcall.Summary, error) {
	ctx := r.Context()
	read := func(size int64) ([]byte, error) {
		data := make([]byte, size)
		if _, err := stored.ReadAt(ctx, data, 0); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		return data, nil
	}
	head, err := read(min(stored.Size, rawPageBytes))
	if err != nil {
		return postcall.Summary{}, err
	}
	release, err := membudget.Reserve(ctx, stored.Size+membudget.Weigh(stored.Size, head))
	if err != nil {
		return postcall.Summary{}, err
	}
	defer release()
	data, err := read(stored.Size)
	if err != nil {
		return postcall.Summary{}, err
	}
	opts := postcall.SummaryOptions{Intent: intent, Budget: budget, Handle: stored.Handle}
	return postcall.Summarize(ctx, data, opts, d.WordModel(ctx, r.who.Tenant)), nil
}
