package fleet

import (
	"context"
	"sync"

	"contextweaver/catalog"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/mcp/protocol"
)

// noteChange marks every directory as stale, and wakes Follow.
func (m *Manager) noteChange() {
	m.changes.Add(1)
	wait.Wake(m.changed)
	wait.Wake(m.offered)
}

// Follow acts on each change to the active fleet, until ctx ends. It passes the
// catalog to onChange, tells agents which of their lists are stale, compares the servers'
// tools with their pins, and stores them for the next run. A fleet must be active.
func (m *Manager) Follow(ctx context.Context, onChange func(*catalog.Catalog)) {
	var pinning sync.WaitGroup
	defer pinning.Wait()
	pinning.Go(func() { m.followPins(ctx) })

	announced := m.active.Load().Directory().DirectWithApps()
	var wasHeld heldTools
	var up map[*pool]catalog.Server
	update := func() error {
		f := m.active.Load()
		dir := f.Directory()
		onChange(dir.Catalog)
		released := len(dir.held) < len(wasHeld)
		if released || !dir.DirectWithApps().equal(announced) {
			announced = dir.DirectWithApps()
			m.opts.Agents.Broadcast(protocol.ToolsChanged)
		}
		wasHeld = dir.held
		up = m.followServers(ctx, f, up)
		return nil
	}
	for wait.Until(ctx, m.changed) {
		_ = fault.Recover(m.opts.Logger, update) // after a panic, the next change tries again
	}
}

// followServers acts on each server that has come up or changed its tools.
// It returns the listings of the servers that are up, to be passed in as before the next time.
func (m *Manager) followServers(
	ctx context.Context, f *Fleet, before map[*pool]catalog.Server,
) map[*pool]catalog.Server {
	up := map[*pool]catalog.Server{}
	for _, s := range f.Servers {
		if s.Err() != nil {
			continue
		}
		listing := s.Listing()
		up[s.pool] = listing
		earlier, wasUp := before[s.pool]
		if !wasUp && !f.justLaunched() {
			// Lists no longer wait for a server, so agents may have got them without this one's.
			m.opts.Agents.Broadcast(protocol.PromptsChanged)
			m.opts.Agents.Broadcast(protocol.ResourcesChanged)
		}
		if !wasUp || !sameListing(earlier, listing) {
			m.saveToolList(ctx, s)
		}
	}
	return up
}
