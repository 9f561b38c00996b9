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
		selector := view.Selector{Lines: v.Lines, Grep: v.Grep, MaxTokens: g.budget(v.MaxTokens)}
		if v.Offset != 0 {
			selector.Offset = &v.Offset
		}
		page, err := view.Render(ctx, stored, selector)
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
	switch {
	case errors.Is(err, artifact.ErrNotFound):
		return nil, fault.New(fault.ArtifactNotFound, "there is no %q. Copy the handle from the summary, or repeat the call.", oneline.Clip(handle, 100))
	case err != nil:
		return nil, fault.New(fault.StoreUnavailable, "%w. Try again shortly.", err)
	}
	return stored, nil
}

func viewFault(err error) error {
	switch {
	case errors.Is(err, view.ErrBadSelector):
		return fault.New(fault.ViewFailed, "%w", err)
	default:
		return fault.New(fault.StoreUnavailable, "%w. Try again shortly.", err)
	}
}
