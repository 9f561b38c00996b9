package gateway

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync/atomic"
	"time"

	"contextweaver/internal/config"
	"contextweaver/internal/store"
	"contextweaver/internal/wire"
)

const (
	// recallTimeout keeps a store in trouble from holding up the start.
	recallTimeout = 500 * time.Millisecond
	// forgetAfter is how long the tools of a server that is no longer used are remembered.
	forgetAfter = 90 * 24 * time.Hour
)

// A toolList is what a server offered in an earlier run, under its fingerprint.
type toolList struct {
	Memory []byte    `json:"memory"`
	Seen   time.Time `json:"seen"`
}

func toolLists(kv store.KV) *store.Table[toolList] {
	return store.NewTable(kv, store.TableOptions[toolList]{Name: "tool_lists", Format: 1})
}

// fingerprint tells apart servers that two configs call by one name.
func fingerprint(s config.Server) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []any{s.ID, s.Command, s.Args, s.Env, s.Dir, s.URL, s.Headers, s.ProtocolVersion}))
	return hex.EncodeToString(sum[:16])
}

// recallTools gives servers their tools from an earlier run, so that agents need not wait for them.
func (g *Gateway) recallTools(ctx context.Context, servers []*server) {
	ctx, cancel := context.WithTimeout(ctx, recallTimeout)
	defer cancel()
	for _, s := range servers {
		if row, err := toolLists(g.kv).Get(ctx, store.DefaultTenant, s.fingerprint); err == nil {
			s.remembered = row.Value.Memory
		}
	}
}

// changes counts how often a server, or the config, has changed.
type changes struct {
	count atomic.Int64
	news  chan struct{} // of capacity one
}

func (c *changes) note() {
	c.count.Add(1)
	select {
	case c.news <- struct{}{}:
	default:
	}
}

// followChanges tells agents, the embedding provider and the store of what the servers offer, as that changes.
func (g *Gateway) followChanges(ctx context.Context) {
	listed := g.current.Load().fleet.directory().direct()
	var saved map[*pool][]byte // the memory of each server that is up
	for {
		select {
		case <-g.changes.news:
		case <-ctx.Done():
			return
		}
		f := g.current.Load().fleet
		dir := f.directory()
		if provider := g.meanings.For(ctx, store.DefaultTenant); provider != nil {
			provider.Tools.Prepare(dir.Catalog)
		}
		if now := dir.direct(); !now.equal(listed) {
			listed = now
			g.front.Broadcast(wire.ToolsChanged)
		}
		saved = g.followServers(ctx, f, saved)
	}
}

func (g *Gateway) followServers(ctx context.Context, f *fleet, saved map[*pool][]byte) map[*pool][]byte {
	up := map[*pool][]byte{}
	for _, s := range f.servers {
		if s.err() != nil {
			continue
		}
		if saved[s.pool] == nil && time.Since(f.launched) > launchWait { // its prompts and resources were missing from lists
			g.front.Broadcast(wire.PromptsChanged)
			g.front.Broadcast(wire.ResourcesChanged)
		}
		memory := s.shared.Memory()
		if up[s.pool] = memory; memory != nil && s.fingerprint != "" && !bytes.Equal(memory, saved[s.pool]) {
			g.rememberTools(ctx, s, memory)
		}
	}
	return up
}

func (g *Gateway) rememberTools(ctx context.Context, s *server, memory []byte) {
	// A short-lived command should still leave its memory behind.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	lists := toolLists(g.kv)
	err := lists.Update(ctx, store.DefaultTenant, s.fingerprint, func(list *toolList, _ bool) error {
		list.Memory, list.Seen = memory, time.Now()
		return nil
	})
	if err == nil && s.remembered == nil { // a new fingerprint often replaces an old one
		err = forgetTools(ctx, g.kv)
	}
	if err != nil {
		g.log.Debug("the server's tools could not be remembered", "server", s.ID, "error", err)
	}
}

func forgetTools(ctx context.Context, kv store.KV) error {
	lists := toolLists(kv)
	for row, err := range lists.Scan(ctx, store.DefaultTenant, store.Query{}) {
		var batch store.Batch
		if err == nil && time.Since(row.Value.Seen) > forgetAfter {
			if err = lists.Delete(&batch, row); err == nil {
				err = kv.Commit(ctx, batch)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// announceRoots tells the servers that are up to ask for the agent's roots again.
func (f *fleet) announceRoots() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	f.each(func(_ int, s *server) {
		if s.err() == nil {
			_, _ = s.shared.Call(ctx, wire.RootsChanged, nil) // one that misses this asks when it restarts
		}
	})
}
