package dashboard

func (d *dashboard) browse(r request) (any, error) {
	lines, err := d.Browse(r.Context(), r.who, r.FormValue("q"))
	return newListing(r, lines, ""), err
}
