package gateway

import (
	"slices"
	"sync"

	"contextweaver/catalog"
	"contextweaver/internal/base/glob"
	"contextweaver/internal/base/toolname"
	"contextweaver/router"
)

// A directory is every tool at one time.
type directory struct {
	*catalog.Catalog
	router func() *router.Router // built on the first search
	direct func() *listing       // the tools that are listed beside the gateway's own
	listed []catalog.Server      // what the servers offered, before the config's filters
	cards  sync.Map              // by *catalog.Tool, those that have been shown
}

func (d *directory) card(tool *catalog.Tool) string {
	card, shown := d.cards.Load(tool)
	if !shown {
		card = router.Card(tool)
		d.cards.Store(tool, card)
	}
	return card.(string)
}

// directory returns the tools as they are now.
func (f *fleet) directory() *directory {
	f.mu.Lock()
	defer f.mu.Unlock()
	if count := f.changes.count.Load(); f.current == nil || count != f.builtAt {
		f.builtAt = count
		f.rebuild()
	}
	return f.current
}

func (f *fleet) rebuild() {
	listed, offered := make([]catalog.Server, len(f.servers)), make([]catalog.Server, len(f.servers))
	for i, s := range f.servers {
		listed[i] = s.listing()
		offered[i] = s.filter(listed[i])
	}
	// A restart usually changes nothing, and indexing many tools takes time.
	if old := f.current; old != nil && slices.EqualFunc(old.listed, listed, sameListing) {
		return
	}
	for _, snapshot := range f.snapshots {
		if s := f.byID[toolname.Server(snapshot.Name)]; s != nil {
			snapshot = s.filter(snapshot)
		}
		offered = append(offered, snapshot)
	}
	all := catalog.New(offered...)
	f.current = &directory{
		Catalog: all, listed: listed,
		router: sync.OnceValue(func() *router.Router { return router.New(all) }),
		direct: sync.OnceValue(func() *listing { return f.list(all) }),
	}
}

// sameListing compares tools as pointers, since a supervisor keeps those that have not changed.
func sameListing(a, b catalog.Server) bool {
	return a.Description == b.Description && slices.Equal(a.Tools, b.Tools)
}

// filter applies the config's word on which tools exist and which are read-only.
func (s *server) filter(listed catalog.Server) catalog.Server {
	tools := make([]*catalog.Tool, 0, len(listed.Tools))
	for _, tool := range listed.Tools {
		if !glob.Any(s.IncludeTools, tool.Name) || glob.Any(s.ExcludeTools, tool.Name) {
			continue
		}
		if readOnly := tool.ReadOnly && s.TrustAnnotations || glob.Any(s.ReadOnlyTools, tool.Name); readOnly != tool.ReadOnly {
			overruled := *tool
			overruled.ReadOnly, tool = readOnly, &overruled
		}
		tools = append(tools, tool)
	}
	listed.Tools = tools
	return listed
}
