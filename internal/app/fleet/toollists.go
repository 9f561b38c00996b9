package fleet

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
	// loadTimeout keeps a store in trouble from holding up the start.
	loadTimeout = 500 * time.Millisecond
	// saveTimeout keeps it from holding up the exit.
	saveTimeout = 2 * time.Second
	// renewAfter is the age at which an unchanged list is written again, to show that it is in use.
	renewAfter = 24 * time.Hour
	// expireAfter is the age at which a list is deleted.
	expireAfter = 90 * 24 * time.Hour
)

// A toolList is what a server offered in an earlier run. Its key is the server's fingerprint.
type toolList struct {
	// Packed is the supervisor's memory, compressed with S2 so that more tools fit in a row.
	Packed []byte    `json:"packed"`
	Seen   time.Time `json:"seen"`
}

func toolLists(kv store.KV) *store.Table[toolList] {
	return store.NewTable(kv, store.TableOptions[toolList]{Name: "tool_lists", Format: 1})
}

// fingerprint tells apart servers that two configs call by one name.
func fingerprint(s config.Server) string {
	settings := []any{s.ID, s.Command, s.Args, s.Env, s.Dir, s.URL, s.Headers, s.ProtocolVersion}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", settings))
	return hex.EncodeToString(sum[:16])
}

// loadToolLists gives servers their tools from an earlier run, so that agents need not wait for them to start.
func (m *Manager) loadToolLists(ctx context.Context, servers []*Server) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	for _, s := range servers {
		row, err := toolLists(m.opts.KV).Get(ctx, identity.DefaultTenant, s.Fingerprint)
		if err != nil {
			continue
		}
		s.stored, _ = s2.Decode(nil, row.Value.Packed) // a damaged list counts as none
		s.storedAt = row.Value.Seen
	}
}

// saveToolList stores what a server offers now, unless the store has a recent copy.
func (m *Manager) saveToolList(ctx context.Context, s *Server) {
	if s.Fingerprint == "" {
		return
	}
	current := s.pool.shared.Memory()
	upToDate := bytes.Equal(current, s.stored) && time.Since(s.storedAt) < renewAfter
	if current == nil || upToDate {
		return
	}
	// A command that is about to exit should still leave the list for the next run.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	fresh := toolList{Packed: s2.EncodeBetter(nil, current), Seen: time.Now()}
	err := toolLists(m.opts.KV).Update(ctx, identity.DefaultTenant, s.Fingerprint, func(list *toolList, _ bool) error {
		*list = fresh
		return nil
	})
	if err == nil && s.storedAt.IsZero() { // a new fingerprint often replaces an old one
		err = deleteExpiredToolLists(ctx, m.opts.KV)
	}
	if err != nil {
		m.opts.Logger.Debug("the server's tools could not be remembered", "server", s.ID, "error", err)
		return
	}
	s.stored, s.storedAt = current, fresh.Seen
}

func deleteExpiredToolLists(ctx context.Context, kv store.KV) error {
	lists := toolLists(kv)
	for row, err := range lists.Scan(ctx, identity.DefaultTenant, store.Query{}) {
		if err != nil {
			return err
		}
		if time.Since(row.Value.Seen) <= expireAfter {
			continue
		}
		var batch store.Batch
		if err := lists.Delete(&batch, row); err != nil {
			return err
		}
		if err := kv.Commit(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}
