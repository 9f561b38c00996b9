package gateway

import (
	"errors"
	"reflect"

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
	if g.serving.Err() != nil {
		err = errors.New("the gateway is closed")
	} else if err == nil {
		err = g.checkReload(old, next)
	}
	if err != nil {
		g.log.Error("the old config stays in force", "error", err)
		return err
	}
	if next.config.Store != old.config.Store || !reflect.DeepEqual(next.config.Embeddings, old.config.Embeddings) {
		g.log.Warn("changes to store and embeddings need a restart")
	}
	g.activate(next)
	g.background.Go(func() { old.fleet.Retire(g.serving) })
	g.log.Info("config reloaded", "servers", len(next.fleet.Servers))
	return nil
}

// checkReload refuses the changes that a running listener cannot follow safely.
func (g *Gateway) checkReload(old, next *setup) error {
	if g.exposed.Load() && !next.auth.Enabled() {
		const cause = "it has no principals, and the gateway is serving beyond loopback"
		return &config.Error{File: next.config.Path, Cause: cause}
	}
	hadTLS, hasTLS := old.certificate != nil, next.certificate != nil
	if hadTLS != hasTLS {
		return &config.Error{File: next.config.Path, Cause: "switching tls on or off needs a restart"}
	}
	return nil
}
