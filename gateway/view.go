package gateway

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"contextweaver/internal/artifact"
	"contextweaver/internal/fault"
	"contextweaver/internal/oneline"
	"contextweaver/internal/store"
	"contextweaver/internal/view"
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
	// Offset is the byte to start from, or where another selector resumes.
	Offset int64
	// MaxTokens bounds the reply; 0 is the config's budget.
	MaxTokens int
}

// View returns a part of a stored result, exactly. The first content block is
// only data; a second, if there is one, says how to go on.
func (g *Gateway) View(ctx context.Context, v View) Result {
	return g.answer(func() (Result, error) {
		stored, err := g.openArtifact(ctx, v.Handle)
		if err != nil {
			return Result{}, err
		}
		page, err := view.Render(ctx, stored, view.Selector{
			Lines: v.Lines, Grep: v.Grep, Search: v.Search, JQ: v.JQ, Offset: v.Offset, MaxTokens: g.budget(v.MaxTokens),
		})
		switch {
		case err != nil:
			return Result{}, viewFault(err)
		case page.Note == "" || page.Data == "": // some models' APIs refuse an empty block
			return textResult(cmp.Or(page.Data, page.Note, "Nothing here.")), nil
		}
		return textResult(page.Data, page.Note), nil
	})
}

func (g *Gateway) openArtifact(ctx context.Context, handle string) (*artifact.Artifact, error) {
	// Models often drop the prefix.
	handle = "artifact:" + strings.TrimPrefix(strings.TrimSpace(handle), "artifact:")
	stored, err := g.artifacts.Open(ctx, store.DefaultTenant, handle)
	if errors.Is(err, artifact.ErrNotFound) {
		return nil, fault.New(fault.ArtifactNotFound, "there is no %q. Copy the handle from the summary, or repeat the call.", oneline.Clip(handle, 100))
	}
	return stored, viewFault(err)
}

// viewFault gives a failure to read an artifact its code.
func viewFault(err error) error {
	expired, isExpired := errors.AsType[*artifact.ExpiredError](err)
	switch {
	case err == nil:
		return nil
	case isExpired:
		return fault.New(fault.ArtifactExpired, "this result is no longer stored. To get it again, repeat the call: %s %s", expired.Origin.ToolID, expired.Origin.Args)
	case errors.Is(err, view.ErrBadSelector):
		return fault.New(fault.ViewFailed, "%w", err)
	}
	return fault.New(fault.StoreUnavailable, "%w. Try again shortly.", err)
}
