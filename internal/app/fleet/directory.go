package fleet

import (
	"bytes"
	"slices"
	"sync"

	"contextweaver/catalog"
	"contextweaver/internal/app/config"
	"contextweaver/internal/base/glob"
	"contextweaver/internal/base/toolname"
	"contextweaver/router"
)

// A Directory is a fleet's catalog at one moment, with what is derived from it on first use.
type Directory struct {
	*catalog.Catalog
	// Router returns the search index of the tools.
	Router func() *router.Router
	// Direct returns the tools that are listed beside the gateway's own.
	Direct func() *DirectTools
	// DirectWithApps is Direct for a client that shows apps.
	DirectWithApps func() *DirectTools
	// Apps also has the tools that only apps may call, which the catalog lacks.
	Apps *Apps

	listings []catalog.Server // what the servers listed, before the config's filters
	held     heldTools
	cards    sync.Map // from *catalog.Tool to string
}

// Card returns a tool's card, which is rendered only once.
func (d *Directory) Card(tool *catalog.Tool) string {
	card, cached := d.cards.Load(tool)
	if !cached {
		card = router.Card(tool)
		d.cards.Store(tool, card)
	}
	return card.(string)
}

// Directory returns the tools as they are now.
func (f *Fleet) Directory() *Directory {
	f.mu.Lock()
	defer f.mu.Unlock()
	changes := f.manager.changes.Load()
	if f.directory == nil || changes != f.builtAt {
		f.directory = f.buildDirectory()
		f.builtAt = changes
	}
	return f.directory
}

func (f *Fleet) buildDirectory() *Directory {
	var listings, offered []catalog.Server
	held := heldTools{}
	for _, s := range f.Servers {
		listing := s.screenedListing(held)
		listings = append(listings, listing)
		offered = append(offered, s.filter(listing))
	}
	// A restart usually changes nothing, and indexing many tools takes time.
	if f.directory != nil && slices.EqualFunc(f.directory.listings, listings, sameListing) && held.equal(f.directory.held) {
		return f.directory
	}
	for _, snapshot := range f.snapshots {
		if s := f.byID[toolname.Server(snapshot.Name)]; s != nil {
			snapshot = s.filter(snapshot)
		}
		offered = append(offered, snapshot)
	}
	complete := catalog.New(offered...)
	apps := findApps(complete)
	all := apps.forModel(complete)
	dir := &Directory{
		Catalog:        all,
		Direct:         sync.OnceValue(func() *DirectTools { return f.directTools(all, &Apps{}, held) }),
		DirectWithApps: sync.OnceValue(func() *DirectTools { return f.directTools(complete, apps, held) }),
		Apps:           apps,
		listings:       listings,
		held:           held,
	}
	if len(held) > 0 {
		dir.Catalog = without(all, held.has)
		dir.Apps = findApps(without(complete, held.has))
	}
	dir.Router = sync.OnceValue(func() *router.Router { return router.New(dir.Catalog) })
	return dir
}

// sameListing compares tools as pointers, since a supervisor keeps those that have not changed.
func sameListing(a, b catalog.Server) bool {
	return a.Description == b.Description && slices.Equal(a.Tools, b.Tools)
}

// DirectTools are the tools that agents see in tools/list and call by name:
// the pinned ones, and in transparent mode those of every server.
// A client finds an app only through a listed tool, so one that shows apps gets their tools in either mode.
type DirectTools struct {
	Names  []string // in the catalog's order
	ByName map[string]*catalog.Tool
	// Held has the ids of the held tools that are not listed, by the names that would call them.
	Held map[string]string
}

// directTools names the held tools too, so that none of their names passes to another tool.
func (f *Fleet) directTools(all *catalog.Catalog, apps *Apps, held heldTools) *DirectTools {
	var tools []*catalog.Tool
	var items []toolname.Item
	for _, tool := range all.Tools() {
		s := f.byID[tool.Server]
		transparent := s != nil && f.config.Mode == config.ModeTransparent
		inApp := s != nil && apps.has(tool)
		if !transparent && !inApp && !glob.Any(f.config.Pinned, tool.ID) {
			continue
		}
		prefix := tool.Server + "__"
		if s != nil {
			prefix = s.Prefix
		}
		if apps.AppOnly(tool.ID) != nil && len(apps.Callable(tool.Name)) == 1 {
			prefix = "" // the client looks for the name that the app calls
		}
		tools = append(tools, tool)
		items = append(items, toolname.Item{Server: tool.Server, Prefix: prefix, Name: tool.Name})
	}
	direct := &DirectTools{ByName: map[string]*catalog.Tool{}, Held: map[string]string{}}
	for name, callable := range apps.callable {
		if len(callable) == 1 && held.has(callable[0]) {
			direct.Held[name] = callable[0].ID
		}
	}
	for i, name := range toolname.Aliases(items, f.manager.opts.ReservedNames...) {
		tool := tools[i]
		if standIn, isHeld := held[tool.ID]; isHeld {
			if standIn == nil || apps.AppOnly(tool.ID) != nil {
				direct.Held[name] = tool.ID
				continue
			}
			tool = standIn
		}
		direct.Names = append(direct.Names, name)
		direct.ByName[name] = tool
	}
	return direct
}

func (d *DirectTools) equal(other *DirectTools) bool {
	if !slices.Equal(d.Names, other.Names) {
		return false
	}
	for _, name := range d.Names {
		if !bytes.Equal(d.ByName[name].Raw, other.ByName[name].Raw) {
			return false
		}
	}
	return true
}
