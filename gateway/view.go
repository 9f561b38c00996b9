package gateway

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"contextweaver/internal/app/postcall"
	"contextweaver/internal/app/services"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/label"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/results/view"
)

// A View asks for a part of a stored result. With no selector it is the beginning.
type View struct {
	// Handle is the "artifact:…" that a summary gave.
	Handle string
	// Lines is a range such as "120-180", from 1 and inclusive.
	Lines string
	// Grep is a regular expression for lines.
	Grep string
	// Search is a question in plain words, for the records that match it best.
	Search string
	// JQ is a filter over JSON, or over a table as an array of objects.
	JQ string
	// SQL is a query in SQLite's dialect over the result's tables t, t2 and so on.
	// Another result joins by its handle, as a quoted table name.
	SQL string
	// Part names a function, a file, a section or a test, to be shown whole.
	Part string
	// Offset is the byte to start from, or where another selector resumes.
	Offset int64
	// MaxTokens bounds the reply; 0 is the config's budget.
	MaxTokens int
}

// View returns a part of a stored result, exactly. The first content block is
// only data; a second, if there is one, says how to go on.
func (g *Gateway) View(ctx context.Context, part View) Result {
	return resultOf(g.newRequest(ctx).view(ctx, part))
}

func (r *request) view(ctx context.Context, part View) postcall.Reply {
	query := part.Lines + part.Grep + part.Search + part.JQ + part.SQL + part.Part
	return r.lookup(ctx, viewTool, query, func(ctx context.Context, event *audit.Event) (postcall.Reply, error) {
		stored, err := r.readArtifact(ctx, part.Handle)
		if err != nil {
			return postcall.Reply{}, err
		}
		// The cost of a view is the cost of the tool whose result it shows.
		event.Handle = stored.Handle
		event.Source = stored.Origin.Source
		page, err := view.Render(ctx, stored, view.Selector{
			Lines:     part.Lines,
			Grep:      part.Grep,
			Search:    part.Search,
			JQ:        part.JQ,
			SQL:       part.SQL,
			Part:      part.Part,
			Offset:    part.Offset,
			MaxTokens: r.pipeline.Budget(part.MaxTokens),
		}, r.readArtifact, r.services.Embeddings.WordModel(ctx, r.who.Tenant))
		// A query's error may quote the data too.
		switch err := cmp.Or(r.releaseData(ctx), err); {
		case err != nil:
			return postcall.Reply{}, viewFault(err)
		case page.Note == "" || page.Data == "": // some models' APIs refuse an empty block
			return postcall.TextReply(cmp.Or(page.Data, page.Note, "Nothing here.")), nil
		}
		return postcall.TextReply(page.Data, page.Note), nil
	})
}

// readArtifact is openArtifact for data that goes into the reply or the call.
func (r *request) readArtifact(ctx context.Context, handle string) (*artifactstore.Artifact, error) {
	stored, err := r.openArtifact(ctx, handle)
	if err == nil {
		label.Note(ctx, stored.Origin.ToolID, stored.Origin.Seen)
	}
	return stored, err
}

// openArtifact opens a stored result. One that the caller may not see is reported as missing, even once expired.
func (r *request) openArtifact(ctx context.Context, handle string) (*artifactstore.Artifact, error) {
	// Models often drop the prefix.
	handle = "artifact:" + strings.TrimPrefix(strings.TrimSpace(handle), "artifact:")
	stored, err := r.services.Artifacts.Open(ctx, r.who.Tenant, handle)
	forbidden := false
	if err == nil {
		forbidden = !r.who.MaySee(stored.Origin.Source)
	} else if expired, ok := errors.AsType[*artifactstore.ExpiredError](err); ok {
		forbidden = !r.who.MaySee(expired.Origin.Source)
	}
	if forbidden || errors.Is(err, artifactstore.ErrNotFound) {
		return nil, fault.New(fault.ArtifactNotFound,
			"there is no %q. Copy the handle from the summary, or repeat the call.", safetext.Clip(handle, 100))
	}
	return stored, viewFault(err)
}

// viewFault gives a failure to read an artifact its code.
func viewFault(err error) error {
	expired, isExpired := errors.AsType[*artifactstore.ExpiredError](err)
	_, hasCode := errors.AsType[*fault.Error](err) // from opening a result that a query joins
	switch {
	case err == nil, hasCode:
		return err
	case isExpired:
		return fault.New(fault.ArtifactExpired,
			"this result is no longer stored. To get it again, repeat the call: %s %s",
			expired.Origin.ToolID, expired.Origin.Args)
	case errors.Is(err, view.ErrBadSelector):
		return fault.New(fault.ViewFailed, "%w", err)
	}
	return services.Fault(err)
}
