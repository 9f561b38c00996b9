package gateway

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/klauspost/compress/s2"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
)

const (
	// recallTimeout keeps a store in trouble from holding up the start.
	recallTimeout = 500 * time.Millisecond
	// The tools of a server in use are stamped as seen after renewAfter, and forgotten after forgetAfter unseen.
	renewAfter  = 24 * time.Hour
	forgetAfter = 90 * 24 * time.Hour
)

// A toolList is what a server offered in an earlier run, under its fingerprint.
type toolList struct {
	// Packed is its supervisor's memory as an S2 block, which is quicker to read and lets many more tools fit a row.
	Packed []byte    `json:"packed"`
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
		if row, err := toolLists(g.kv).Get(ctx, identity.DefaultTenant, s.fingerprint); err == nil {
			s.remembered, _ = s2.Decode(nil, row.Value.Packed) // damaged is as good as unknown
			s.rememberedAt = row.Value.Seen
		}
	}
}

// rememberTools stores what a server offers now, unless the store has that.
func (g *Gateway) rememberTools(ctx context.Context, s *server) {
	if s.fingerprint == "" {
		return
	}
	memory := s.shared.Memory()
	if memory == nil || bytes.Equal(memory, s.remembered) && time.Since(s.rememberedAt) < renewAfter {
		return
	}
	// A short-lived command should still leave its memory behind.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	fresh := toolList{Packed: s2.EncodeBetter(nil, memory), Seen: time.Now()}
	err := toolLists(g.kv).Update(ctx, identity.DefaultTenant, s.fingerprint, func(list *toolList, _ bool) error {
		*list = fresh
		return nil
	})
	if err == nil && s.rememberedAt.IsZero() { // a new fingerprint often replaces an old one
		err = forgetTools(ctx, g.kv)
	}
	if err != nil {
		g.log.Debug("the server's tools could not be remembered", "server", s.ID, "error", err)
		return
	}
	s.remembered, s.rememberedAt = memory, fresh.Seen
}

func forgetTools(ctx context.Context, kv store.KV) error {
	lists := toolLists(kv)
	for row, err := range lists.Scan(ctx, identity.DefaultTenant, store.Query{}) {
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
