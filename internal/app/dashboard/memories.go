package dashboard

import (
	"contextweaver/internal/memory"
)

func (d *dashboard) memories(r request) (any, error) {
	found, next, err := d.Memories.Find(r.Context(), r.who, memory.Query{
		Words:         r.FormValue("q"),
		Cursor:        r.FormValue("cursor"),
		Limit:         pageSize,
		AllWorkspaces: true,
		Statuses:      memory.Statuses(),
	})
	return newListing(r, found, next), err
}
