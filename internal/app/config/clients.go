package config

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"contextweaver/internal/base/glob"
)

// entries returns the servers that a file lists under any client's key, less those that the file
// switches off by name.
func entries(root value) []value {
	root.syntax = root.dialect.syntax
	mcp := root.at(opencodeKey)
	lists := []value{root.at(commonKey), root.at(zedKey), root.at(codexKey)}
	for _, list := range []value{root.at(vscodeKey), mcp.at(vscodeKey), mcp} {
		if list.kind == kindMap {
			lists = append(lists, list)
		}
	}
	var all []value
	for _, list := range lists {
		all = append(all, list.servers()...)
	}

	projects := root.at("projects")
	current := currentProject(projects.node)
	project := projects.child(current, "."+strconv.Quote(current.key))
	project.project = current.key
	local := project.at(commonKey)
	all = slices.DeleteFunc(all, func(entry value) bool { return local.has(entry.key) })

	allowed := mcp.member("allowed")
	return slices.DeleteFunc(append(all, local.servers()...), func(entry value) bool {
		notAllowed := allowed.kind == kindList && !allowed.lists(entry.key)
		excluded := mcp.member("excluded").lists(entry.key)
		disabled := project.member("disabledMcpServers").lists(entry.key)
		return notAllowed || excluded || disabled
	})
}

// servers returns the entries of a list of servers.
func (v value) servers() []value {
	list := *v.node
	list.children = nil
	last := map[string]*node{}
	for _, n := range v.children {
		last[n.key] = n
	}
	for _, n := range v.children {
		overridden := v.dialect.client && last[n.key] != n // a client's JSON parser keeps the last
		if !overridden && isServer(v.node, n) {
			list.children = append(list.children, n)
		}
	}
	v.node = &list
	return v.members()
}

// isServer reports whether a member of a list is a server. Under mcp, clients keep settings too.
func isServer(list, n *node) bool {
	if list.key != opencodeKey {
		return true
	}
	isSetting := listed(n.key, "servers timeout") && !n.has("command") && !n.has("url")
	return n.kind == kindMap && !isSetting
}

// switchedOff reports whether a server's entry has a client's flag against it.
func switchedOff(entry value) bool {
	disabled, enabled := entry.at("disabled"), entry.at("enabled")
	if disabled.kind != kindNull && disabled.boolean() {
		return true
	}
	return enabled.kind != kindNull && !enabled.boolean()
}

// clientKeys lists what clients write in a server's entry, other than the keys that are also ours.
func (s *Server) clientKeys() keys {
	address := func(v value) { s.URL = webURL(v) }
	known := keys{
		"type": s.readTransport,

		// Copilot CLI and others
		"tools": s.readTools,

		// Claude Code, Gemini CLI, opencode and Zed
		"timeout":       func(v value) { s.CallTimeout = cmp.Or(clientTimeout(v), s.CallTimeout) },
		"headersHelper": func(v value) { v.unavailable("runs a program, which contextweaver does not; write headers instead") },

		// Cursor and VS Code
		"envFile": func(v value) { s.Env = merged(envFile(v), s.Env) },
		"auth":    s.readOAuth,
		"sandboxEnabled": func(v value) {
			if v.boolean() {
				v.unavailable("asks for a sandbox of the client's, which contextweaver lacks; remove it, and confine the server with sandbox if you wish")
			}
		},

		// Windsurf
		"serverUrl": address,

		// Gemini CLI
		"httpUrl": func(v value) { s.URL, s.Transport = webURL(v), TransportHTTP },

		// opencode
		"environment": s.readEnv,

		// Codex CLI
		"startup_timeout_sec":  func(v value) { v.checkStartTimeout(time.Second) },
		"startup_timeout_ms":   func(v value) { v.checkStartTimeout(time.Millisecond) },
		"scopes":               func(v value) { s.OAuth.Scopes = scopes(v) },
		"tool_timeout_sec":     func(v value) { s.CallTimeout = cmp.Or(v.count(time.Second), s.CallTimeout) },
		"env_vars":             forwardVariables,
		"http_headers":         s.readHeaders,
		"env_http_headers":     s.readHeaderVariables,
		"bearer_token_env_var": s.readBearerVariable,
	}
	for verbs, read := range map[string]func(value){
		"include included enabled allow allowed":                   s.readAllowed,
		"exclude excluded disabled disallowed deny denied blocked": s.readExcluded,
	} {
		for verb := range strings.FieldsSeq(verbs) {
			known[verb+"Tools"], known[verb+"_tools"] = loosely(read), loosely(read)
		}
	}
	delete(known, "include_tools") // these two are ours
	delete(known, "exclude_tools")
	return known
}

// loosely lets a client's list of tools be one name, or be left empty.
func loosely(read func(value)) func(value) {
	return func(v value) {
		switch v.kind {
		case kindList:
			read(v)
		case kindText:
			read(v.child(&node{kind: kindList, children: []*node{v.node}}, ""))
		default:
			v.ignore()
		}
	}
}

// readAllowed keeps what both this list and any before it allow, so that "tools": ["*"] undoes no other.
func (s *Server) readAllowed(v value) {
	earlier, later := s.IncludeTools, listOf(v, value.text)
	s.IncludeTools = []string{}
	for _, tools := range slices.Concat(later, earlier) {
		if glob.Any(earlier, tools) && glob.Any(later, tools) && !slices.Contains(s.IncludeTools, tools) {
			s.IncludeTools = append(s.IncludeTools, tools)
		}
	}
}

// readTools takes a list of the allowed tools, or a map with include and exclude. Clients also
// keep descriptions and approvals under this key.
func (s *Server) readTools(v value) {
	isNoName := func(item *node) bool { return item.kind != kindText }
	switch {
	case v.kind == kindMap:
		if unknown := v.readKnown(keys{"include": s.readAllowed, "exclude": s.readExcluded}); len(unknown) > 0 {
			v.ignore()
		}
	case v.kind == kindList && !slices.ContainsFunc(v.children, isNoName):
		s.readAllowed(v)
	default:
		v.ignore()
	}
}

// startTimeout is how long package supervisor lets any server take to start.
const startTimeout = 2 * time.Minute

func (v value) checkStartTimeout(unit time.Duration) {
	if d, _ := parseCount(v.scalar, unit); d > startTimeout {
		v.ignore()
	}
}

// readHeaderVariables leaves out a header whose variable is unset or blank, as Codex CLI does.
func (s *Server) readHeaderVariables(v value) {
	v.unset = unsetEmpty
	read := headers(v, func(m value) string { return m.reference(m.text(), "") })
	maps.DeleteFunc(read, func(_, content string) bool { return strings.TrimSpace(content) == "" })
	s.Headers = merged(s.Headers, read)
}

func (s *Server) readTransport(v value) {
	switch fold(v.text()) {
	case "", "stdio", "local", "remote":
	case "http", "streamablehttp":
		if !v.dialect.fallsBack {
			s.Transport = TransportHTTP
		}
	case "sse":
		s.Transport = TransportSSE
	default:
		v.unavailable(lacksTransport)
	}
}

const lacksTransport = "needs a transport that contextweaver lacks; use stdio, Streamable HTTP or SSE"

// clientTimeout reads a number of milliseconds. Zed and others count seconds under the same key,
// and nobody means a timeout of less than a second.
func clientTimeout(v value) time.Duration {
	if v.kind == kindMap {
		v.at("startup").checkStartTimeout(time.Millisecond)
		d, _ := parseCount(callPhase(v.node).scalar, time.Millisecond)
		return d
	}
	if d := v.count(time.Millisecond); d >= time.Second || v.dialect.milliseconds {
		return d
	}
	return v.count(time.Second)
}

func (s *Server) readBearerVariable(v value) {
	token := strings.TrimSpace(v.variable(v.text()))
	v.secrets.Add(token)
	s.Headers = merged(s.Headers, map[string]string{"Authorization": "Bearer " + token})
}

// forwardVariables lets a server inherit variables that other servers use too.
func forwardVariables(v value) {
	for _, name := range listOf(v, func(item value) string { return cmp.Or(item.scalar, item.member("name").scalar) }) {
		content, _ := v.lookup(name)
		v.secrets.AddSetting(name, content)
	}
}

// readOAuth takes our spelling of the keys and each client's. opencode writes false for no OAuth.
func (s *Server) readOAuth(v value) {
	o := &s.OAuth
	if v.kind != kindMap {
		if !listed(v.scalar, "true oauth") {
			v.ignore()
		}
		return
	}
	id := func(v value) { o.ClientID = v.word() }
	clientSecret := func(v value) {
		o.ClientSecret = v.private().word()
		v.secrets.Add(o.ClientSecret)
	}
	scope := func(v value) { o.Scopes = scopes(v) }
	redirect := func(v value) { o.RedirectURI = v.word() }
	metadata := func(v value) { o.MetadataURL = v.word() }
	v.sharedSection(
		keys{"client_id": id, "client_secret": clientSecret, "scopes": scope, "redirect_uri": redirect, "client_metadata_url": metadata},
		keys{
			"clientId": id, "CLIENT_ID": id, "clientSecret": clientSecret, "CLIENT_SECRET": clientSecret, "scope": scope,
			"redirectUri": redirect, "callback_url": redirect,
			"callbackPort": skip, "callback_port": skip, // read by callback
			// Other programs' keys, which would pass for slips in ours.
			"redirect_url": value.ignore, "redirectUrl": value.ignore, "redirect_uris": value.ignore, "redirectUris": value.ignore,
			"clientMetadataUrl": value.ignore,
		},
		nil)
}

func scopes(v value) []string {
	if v.kind == kindList {
		return listOf(v, value.text)
	}
	return strings.Fields(v.text())
}
