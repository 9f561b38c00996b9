package dashboard

import (
	"contextweaver/internal/base/fault"
	"contextweaver/internal/memory/episode"
)

func (d *dashboard) episodes(r request) (any, error) {
	found, next, err := d.Episodes.Search(r.Context(), r.who, episode.Query{
		Words:         r.FormValue("q"),
		Cursor:        r.FormValue("cursor"),
		Limit:         pageSize,
		AllWorkspaces: true,
	})
	return newListing(r, found, next), err
}

func (d *dashboard) episode(r request) (any, error) {
	e, err := d.Episodes.Get(r.Context(), r.who, r.PathValue("id"))
	if fault.Is(err, fault.NotFound) {
		return nil, missingError("This episode was deleted, or is private to another principal. " +
			"Deleting an episode keeps its calls: they are under Calls.")
	}
	if err != nil {
		return nil, err
	}
	steps, next, err := d.Episodes.Steps(r.Context(), r.who, e.ID, pageSize, r.FormValue("cursor"))
	l := newListing(r, steps, next)
	l.About = e
	return l, err
}
