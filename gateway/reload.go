package gateway

import (
	"errors"
	"reflect"
	"slices"

	"contextweaver/internal/app/config"
)

// Reload reads the config again. Running calls finish under the old one, and
// servers whose settings are unchanged keep running. If the new config is wrong,
// the old one stays in force. The store and embedding providers change only with a restart.
func (g *Gateway) Reload() error {
	g.reloading.Lock()
	defer g.reloading.Unlock()
	old := g.current.Load()
	next, err := g.prepare()
	switch {
	case g.serving.Err() != nil:
		err = errors.New("the gateway is closed")
	case err != nil:
	case g.exposed.Load() && !next.auth.Enabled():
		err = &config.Error{File: next.config.Path, Cause: "it has no principals, and the gateway is serving beyond loopback"}
	case (next.certificate == nil) != (old.certificate == nil):
		err = &config.Error{File: next.config.Path, Cause: "switching tls on or off needs a restart"}
	}
	if err != nil {
		g.log.Error("the old config stays in force", "error", err)
		return err
	}
	if next.config.Store != old.config.Store || !reflect.DeepEqual(next.config.Embeddings, old.config.Embeddings) {
		g.log.Warn("changes to store and embeddings need a restart")
	}
	g.activate(next, old.fleet)
	for _, s := range old.fleet.servers {
		if s.pool != nil && !slices.ContainsFunc(next.fleet.servers, func(kept *server) bool { return kept.pool == s.pool }) {
			g.upkeep.Go(func() { s.retire(g.serving) })
		}
	}
	g.log.Info("config reloaded", "servers", len(next.fleet.servers))
	return nil
}
