package fleet

import (
	"bytes"
	"slices"

	"contextweaver/catalog"
	"contextweaver/internal/base/rawjson"
)

// oldPageKey is where the _meta of a tool named its page before it had ui.resourceUri.
const oldPageKey = "ui/resourceUri"

// Apps is what the tools of a fleet say about MCP Apps. An app is a page that
// the client shows beside a tool's result, and that may call its server's tools.
type Apps struct {
	pageOf   map[string]string          // by tool id
	servers  map[string][]string        // by page: the ids of the servers that name it
	appOnly  map[string]*catalog.Tool   // by id: the tools that are not for the model
	callable map[string][]*catalog.Tool // by their own name: the tools that apps may call
}

func findApps(all *catalog.Catalog) *Apps {
	a := &Apps{
		pageOf:   map[string]string{},
		servers:  map[string][]string{},
		appOnly:  map[string]*catalog.Tool{},
		callable: map[string][]*catalog.Tool{},
	}
	for _, server := range all.Servers() {
		hasApp := false
		for _, tool := range server.Tools {
			hasApp = a.add(tool) || hasApp
		}
		for _, tool := range server.Tools {
			if hasApp && isVisibleTo(tool, "app") {
				a.callable[tool.Name] = append(a.callable[tool.Name], tool)
			}
		}
	}
	return a
}

// add notes a tool, and reports whether it belongs to an app.
func (a *Apps) add(tool *catalog.Tool) bool {
	if !bytes.Contains(tool.Raw, []byte(`"_meta"`)) {
		return false
	}
	page := rawjson.GetString(tool.Raw, "_meta", "ui", "resourceUri")
	if page == "" {
		page = rawjson.GetString(tool.Raw, "_meta", oldPageKey)
	}
	if page != "" {
		a.pageOf[tool.ID] = page
		if !slices.Contains(a.servers[page], tool.Server) {
			a.servers[page] = append(a.servers[page], tool.Server)
		}
	}
	if !isVisibleTo(tool, "model") {
		a.appOnly[tool.ID] = tool
	}
	return a.has(tool)
}

func (a *Apps) has(tool *catalog.Tool) bool {
	return a.pageOf[tool.ID] != "" || a.appOnly[tool.ID] != nil
}

func isVisibleTo(tool *catalog.Tool, audience string) bool {
	visibility := rawjson.Get(tool.Raw, "_meta", "ui", "visibility")
	if rawjson.Kind(visibility) != '[' {
		return true
	}
	for element := range rawjson.Elements(visibility) {
		if string(rawjson.Unquote(element)) == audience {
			return true
		}
	}
	return false
}

// forModel returns a catalog without the tools that only apps may call.
func (a *Apps) forModel(all *catalog.Catalog) *catalog.Catalog {
	if len(a.appOnly) == 0 {
		return all
	}
	return without(all, func(tool *catalog.Tool) bool { return a.appOnly[tool.ID] != nil })
}

// Page returns the URI of a tool's page, or "".
func (a *Apps) Page(toolID string) string { return a.pageOf[toolID] }

// ServersOf returns the ids of the servers whose tools name a page.
func (a *Apps) ServersOf(page string) []string { return a.servers[page] }

// AppOnly returns the tool with that id if it is hidden from the model, or else nil.
func (a *Apps) AppOnly(toolID string) *catalog.Tool { return a.appOnly[toolID] }

// Callable returns the tools that an app may mean by a name. It knows them by their server's own names.
func (a *Apps) Callable(name string) []*catalog.Tool { return a.callable[name] }

// WithPage returns a copy of a tool whose definition names another page.
func WithPage(tool *catalog.Tool, page string) *catalog.Tool {
	uri := rawjson.Quote(page)
	meta := rawjson.Get(tool.Raw, "_meta")
	meta = rawjson.Set(meta, "ui", rawjson.Set(rawjson.Get(meta, "ui"), "resourceUri", uri))
	if rawjson.Get(meta, oldPageKey) != nil {
		meta = rawjson.Set(meta, oldPageKey, uri)
	}
	changed := *tool
	changed.Raw = rawjson.Set(tool.Raw, "_meta", meta)
	return &changed
}
