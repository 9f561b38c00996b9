package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// entries returns the servers that a file lists under any client's key, less those that the file
// switches off by name.
func entries(root value) []value {
	root.syntax = root.dialect.syntax
	mcp := root.at(opencodeKey)
	lists := []value{root.at(commonKey), root.at(zedKey), root.at(codexKey)}
	for _, list := range []value{root.at(vscodeKey), mcp.at(vscodeKey)} {
		if list.kind == kindMap {
			lists = append(lists, list)
		}
	}
	var all []value
	for _, list := range lists {
		all = append(all, list.members()...)
	}
	if mcp.kind == kindMap {
		all = append(all, slices.DeleteFunc(mcp.members(), func(m value) bool {
			isNestedList := m.key == vscodeKey && !m.has("command") && !m.has("url")
			return m.kind != kindMap || isNestedList
		})...)
	}

	projects := root.at("projects")
	current := currentProject(projects.node)
	project := projects.child(current, "."+strconv.Quote(current.key))
	project.project = current.key
	local := project.at(commonKey)
	all = slices.DeleteFunc(all, func(entry value) bool { return local.has(entry.key) })

	allowed := mcp.member("allowed")
	return slices.DeleteFunc(append(all, local.members()...), func(entry value) bool {
		notAllowed := allowed.kind == kindList && !allowed.lists(entry.key)
		excluded := mcp.member("excluded").lists(entry.key)
		disabled := project.member("disabledMcpServers").lists(entry.key)
		return notAllowed || excluded || disabled
	})
}

// sharedTimeout returns the call timeout that Zed gives all its servers, or zero.
func sharedTimeout(root value) time.Duration {
	if seconds := root.at("context_server_timeout"); seconds.kind != kindNull {
		return seconds.count(time.Second)
	}
	return 0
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
	include := func(v value) { s.IncludeTools = listOf(v, value.text) }
	return keys{
		"type": s.readTransport,

		// Claude Code, Gemini CLI, opencode and Zed
		"timeout":       func(v value) { s.CallTimeout = cmp.Or(clientTimeout(v), s.CallTimeout) },
		"headersHelper": func(v value) { v.unavailable("runs a program, which contextweaver does not; write headers instead") },

		// Cursor and VS Code
		"envFile": func(v value) { s.Env = merged(envFile(v), s.Env) },
		"auth":    s.readOAuth,
		"sandboxEnabled": func(v value) {
			if v.boolean() {
				v.unavailable("asks for a sandbox, which contextweaver lacks; remove it to run the server without one")
			}
		},

		// Windsurf
		"serverUrl":     address,
		"disabledTools": s.readExcluded,

		// Gemini CLI
		"httpUrl":      func(v value) { s.URL, s.Transport = webURL(v), TransportHTTP },
		"includeTools": include,
		"excludeTools": s.readExcluded,

		// opencode
		"environment": s.readEnv,

		// Codex CLI
		"enabled_tools":        include,
		"disabled_tools":       s.readExcluded,
		"scopes":               func(v value) { s.OAuth.Scopes = scopes(v) },
		"tool_timeout_sec":     func(v value) { s.CallTimeout = cmp.Or(v.count(time.Second), s.CallTimeout) },
		"env_vars":             forwardVariables,
		"http_headers":         s.readHeaders,
		"env_http_headers":     func(v value) { s.Headers = merged(s.Headers, headers(v, value.namedVariable)) },
		"bearer_token_env_var": s.readBearerVariable,
	}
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
	if d := v.count(time.Millisecond); d >= time.Second || v.dialect.milliseconds {
		return d
	}
	return v.count(time.Second)
}

func (s *Server) readBearerVariable(v value) {
	token := strings.TrimSpace(v.namedVariable())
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
			"redirectUri": redirect,
		},
		nil)
}

func scopes(v value) []string {
	if v.kind == kindList {
		return listOf(v, value.text)
	}
	return strings.Fields(v.text())
}
