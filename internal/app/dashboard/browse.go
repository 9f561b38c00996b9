package dashboard

// A browsing is what an agent would get for a query.
type browsing struct {
	listing
	// Fleet tells of servers that are down for agents, but not in this process.
	Fleet fleetState
}

func (d *dashboard) browse(r request) (any, error) {
	lines, err := d.Browse(r.Context(), r.who, r.FormValue("q"))
	if err != nil {
		return nil, err
	}
	fleet, err := d.fleetState(r)
	return browsing{newListing(r, lines, ""), fleet}, err
}
