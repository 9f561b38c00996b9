package gateway

import (
	"cmp"
	"context"
	"errors"

	"contextweaver/catalog"
	"contextweaver/internal/snapshot"
)

// Snapshot returns the tools of the live servers as JSON that [catalog.Parse]
// reads: sorted, indented, and with configured secrets masked. It fails if a
// server is down, since its tools would seem to have been removed.
func (g *Gateway) Snapshot(ctx context.Context) ([]byte, error) {
	v := g.identify(ctx)
	var servers []catalog.Server
	var down []error
	for _, s := range v.fleet.servers {
		if err := s.wait(ctx); err != nil {
			down = append(down, errors.New(v.secrets.Hide("server "+s.ID+" is not available: "+cmp.Or(s.err(), err).Error())))
		}
		servers = append(servers, s.filter(s.listing()))
	}
	if down != nil {
		return nil, errors.Join(down...)
	}
	data, err := snapshot.Marshal(servers)
	return []byte(v.secrets.Hide(string(data))), err
}
