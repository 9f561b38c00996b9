package dashboard

import (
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
	if err != nil {
		return nil, err
	}
	steps, next, err := d.Episodes.Steps(r.Context(), r.who, e.ID, pageSize, r.FormValue("cursor"))
	l := newListing(r, r.mayRead(steps), next)
	l.About = e
	return l, err
}
