package dashboard

import (
	"context"
	"errors"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/store"
)

// A call is the page of one event.
type call struct {
	audit.Event
	Raw *rawPage // nil if there is no artifact, or no longer
	// Places lead to the parts of the raw result that were sent.
	Places []place
	Trial  trial
}

func (d *dashboard) call(r request) (any, error) {
	ctx := r.Context()
	e, err := d.Events.Get(ctx, r.who, r.PathValue("id"))
	if !r.who.MaySee(e.Source) {
		return nil, store.ErrNotFound
	}
	c := call{Event: e}
	if err != nil || e.Handle == "" || e.Type == audit.Lookup {
		return c, err
	}
	stored, err := d.Artifacts.Open(ctx, r.who.Tenant, e.Handle)
	_, expired := errors.AsType[*artifactstore.ExpiredError](err)
	switch {
	case expired, errors.Is(err, artifactstore.ErrNotFound):
		return c, nil
	case err != nil:
		return nil, err
	}

	var quoted [][2]int
	if c.Trial, quoted, err = d.try(r, e, stored); err != nil {
		return nil, err
	}
	if c.Places, err = placesOf(ctx, stored, quoted); err != nil {
		return nil, err
	}
	c.Raw, err = readPage(r, stored, c.Places)
	return c, err
}

// opener opens the other results that a query joins, as far as who may see them.
func (d *dashboard) opener(who *identity.Principal) func(context.Context, string) (*artifactstore.Artifact, error) {
	return func(ctx context.Context, handle string) (*artifactstore.Artifact, error) {
		stored, err := d.Artifacts.Open(ctx, who.Tenant, handle)
		if errors.Is(err, store.ErrUnavailable) {
			return nil, err
		}
		if err != nil || !who.MaySee(stored.Origin.Source) {
			return nil, errNoSuchResult
		}
		return stored, nil
	}
}
