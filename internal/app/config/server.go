package config

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/base/toolname"
)

const maxServers = 1000

// NewServer returns a server with the default settings, and no command or URL.
func NewServer(name string) Server {
	id := toolname.Server(name)
	return Server{
		Name: name, ID: id, Prefix: id + "__",
		IncludeTools: []string{"*"}, TrustAnnotations: true, CallTimeout: time.Minute,
	}
}

func (c *Config) readServers(root value) {
	all := entries(root)
	if len(all) > maxServers {
		root.fail("has more than the limit of %d servers; remove some", maxServers)
		return
	}
	common := sharedBy(root.dialect, Setting{root.node})
	owners := map[string]value{}
	for _, entry := range all {
		s, wanted := readServer(entry, freeID(entry, owners), common)
		if !wanted {
			continue
		}
		switch owner, taken := owners[s.ID]; {
		case s.ID == "":
			entry.fail("has no name; give it one")
		case s.ID == identity.BuiltinServer:
			entry.fail("has the name that is reserved for built-in tools; rename it")
		case taken:
			entry.fail("has the same id, %q, as %s on line %d; rename one", toolname.Server(shown(s.Name)), owner.path, owner.line)
		}
		owners[s.ID] = entry
		c.Servers = append(c.Servers, s)
	}
}

// freeID returns an entry's id. Where the writer could not have seen that it is taken, in a client's
// file or with a name in another script, it gets a hash of the name at its end.
func freeID(entry value, owners map[string]value) string {
	id := toolname.Server(entry.key)
	isForeign := strings.ContainsFunc(entry.key, func(r rune) bool { return r > unicode.MaxASCII })
	if !entry.dialect.client && !isForeign {
		return id
	}
	for id == "" || id == identity.BuiltinServer || owners[id].node != nil {
		id = fmt.Sprintf("%s-%08x", cmp.Or(strings.Trim(id, "-"), "server"), crc32.ChecksumIEEE([]byte(entry.key)))
	}
	return id
}

// readServer reads an entry. It is not wanted if it is switched off, or is the gateway's own.
func readServer(v value, id string, all shared) (s Server, wanted bool) {
	s = NewServer(v.key)
	s.ID, s.Prefix = id, id+"__"
	s.Dir = v.project
	s.CallTimeout = cmp.Or(all.timeout, s.CallTimeout)
	v.server, v.owner = &s, s.ID
	v.missing, v.ignored = "", nil
	before := len(v.mistakes)
	off := switchedOff(v)
	off = off && s.Problem == nil && len(v.mistakes) == before // a flag that cannot be read is reported
	v.unset = v.dialect.unset
	if v.has(unsetKey) {
		v.unset = v.at(unsetKey).oneOf(unsetDisables, unsetEmpty, unsetLiteral)
	}
	v.sharedSection(s.keys(), s.clientKeys(), map[string]string{
		"the top level": "mcpServers catalogs pinned builtins firewall policies principals oidc",
	})
	if off { // it was read so that its variables stay hidden from the others
		v.mistakes = v.mistakes[:before]
		return s, false
	}
	switch {
	case s.Command != "" && s.URL != "":
		v.fail("has both a command and a url; remove one")
	case s.URL != "" && s.Sandbox != nil:
		v.at("sandbox").unavailable("cannot confine a server that is reached by its url; remove it, or start the server by a command")
	case s.Command != "" || s.URL != "": // as it should be
	case s.Problem != nil || len(v.mistakes) > before: // what is wrong has been said
	case v.dialect.client: // such as a server that one of Zed's extensions starts
		v.unavailable("has no command or url, so only its client can start it; add one")
	default:
		v.fail("needs a command or a url")
	}
	s.OAuth.RedirectURI = cmp.Or(s.OAuth.RedirectURI, callback(v, all))
	v.confineMistakes(before)
	return s, !s.isGateway()
}

// confineMistakes makes the mistakes from an index on stop only the value's server. So they do in a
// client, and so does an unset variable, which may be their cause.
func (v value) confineMistakes(from int) {
	confined := v.dialect.client || v.missing != ""
	if !confined || len(v.mistakes) == from {
		return
	}
	first := v.mistakes[from]
	v.mistakes = v.mistakes[:from]
	if v.missing != "" {
		first.Cause += fmt.Sprintf(" (the variable %s is not set)", shown(v.missing))
	}
	v.server.Problem = fmt.Errorf("%s:%d: %s", v.config.Path, first.Line, first.Cause)
}

func (s *Server) keys() keys {
	return keys{
		"command":           s.readCommand,
		"args":              s.readArgs,
		"env":               s.readEnv,
		"cwd":               func(v value) { s.Dir = v.resolve(v.text()) },
		"url":               func(v value) { s.URL = cmp.Or(s.URL, webURL(v)) },
		"headers":           s.readHeaders,
		"disabled":          skip, // read before the others
		unsetKey:            skip, // likewise
		"transport":         s.readTransport,
		"oauth":             s.readOAuth,
		"include_tools":     s.readIncluded,
		"exclude_tools":     s.readExcluded,
		"read_only_tools":   func(v value) { s.ReadOnlyTools = listOf(v, value.text) },
		"trust_annotations": func(v value) { s.TrustAnnotations = v.boolean() },
		"call_timeout":      func(v value) { s.CallTimeout = v.duration() },
		"prefix":            func(v value) { s.Prefix = prefix(v) },
		"protocol_version":  func(v value) { s.ProtocolVersion = protocolVersion(v) },
		"per_principal":     func(v value) { s.PerPrincipal = v.boolean() },
		"sandbox":           s.readSandbox,
	}
}

// readCommand takes a name, opencode's list of a name and its arguments, or Zed's older map.
func (s *Server) readCommand(v value) {
	switch v.kind {
	case kindMap:
		v.readKnown(keys{"path": s.readCommand, "args": s.readArgs, "env": s.readEnv})
	case kindList:
		if words := arguments(v); len(words) > 0 {
			s.Command, s.Args = command(v, words[0]), append(words[1:], s.Args...)
		}
	default:
		s.Command = command(v, strings.TrimSpace(v.text()))
	}
}

func (s *Server) readArgs(v value)     { s.Args = append(s.Args, arguments(v)...) }
func (s *Server) readEnv(v value)      { s.Env = merged(s.Env, environment(v)) }
func (s *Server) readHeaders(v value)  { s.Headers = merged(s.Headers, headers(v, value.word)) }
func (s *Server) readIncluded(v value) { s.IncludeTools = listOf(v, value.text) }
func (s *Server) readExcluded(v value) {
	s.ExcludeTools = append(s.ExcludeTools, listOf(v, value.text)...)
}

// merged returns base with the settings of over, which win.
func merged(base, over map[string]string) map[string]string {
	if base == nil {
		return over
	}
	maps.Copy(base, over)
	return base
}

// command resolves a path, and leaves a bare name to be found in PATH.
func command(v value, name string) string {
	locate := func(name string) string {
		if isPath(name) {
			return v.resolve(name)
		}
		return name
	}
	// A program's path may have spaces too, but then its first word is neither a bare name nor a program.
	if words := strings.Fields(name); len(words) > 1 && !isRunnable(locate(name)) {
		if !isPath(words[0]) || isRunnable(locate(words[0])) {
			v.unavailable("holds a whole command line; leave only the program there, and list its arguments in args")
		}
	}
	return locate(name)
}

func isPath(command string) bool { return strings.Contains(filepath.ToSlash(command), "/") }

func isRunnable(command string) bool {
	_, err := exec.LookPath(command)
	return err == nil
}

func arguments(v value) []string {
	args := listOf(v, value.word)
	for i, arg := range args {
		switch {
		case strings.HasPrefix(arg, "-"):
		case i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "="):
			v.secrets.AddSetting(args[i-1], arg)
		default:
			v.secrets.AddSetting("", arg)
		}
	}
	return args
}

// settings reads a map of names to text that may be secret. A null leaves its name out.
func settings(v value, read func(value) string, check func(m value, content string)) map[string]string {
	v.unset = cmp.Or(v.dialect.unsetSetting, v.unset)
	contents := map[string]string{}
	for _, m := range v.members() {
		if m.kind != kindNull {
			contents[m.key] = read(m)
			v.secrets.AddSetting(m.key, contents[m.key])
		}
		check(m, contents[m.key])
	}
	return contents
}

func environment(v value) map[string]string {
	return settings(v, value.word, func(m value, _ string) {
		runTogether := m.kind == kindNull && strings.Contains(m.key, ":") // as in {NAME:value}
		if m.key == "" || runTogether || strings.ContainsAny(m.key, "=\x00") {
			m.fail("is not a variable's name; write NAME: value")
		}
		if secret.IsSetting(m.key) {
			m.claim(m.key)
		}
	})
}

func headers(v value, read func(value) string) map[string]string {
	return settings(v, read, func(m value, content string) {
		illegal := func(r rune) bool { return !toolname.IsNameRune(r) && !strings.ContainsRune("!#$%&'*+.^`|~", r) }
		if m.key == "" || strings.ContainsFunc(m.key, illegal) {
			m.fail("is not a header's name; write Name: value")
		}
		if strings.ContainsAny(content, "\r\n") {
			m.fail("must be a single line")
		}
	})
}

func webURL(v value) string {
	address := strings.TrimSpace(v.text())
	u, err := url.Parse(address)
	isWebURL := err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
	scheme, _, _ := strings.Cut(address, "://")
	if listed(scheme, "ws wss unix pipe") {
		v.unavailable(lacksTransport)
	} else if address != "" && !isWebURL {
		v.reject("must be an http:// or https:// URL")
	}
	return address
}

func prefix(v value) string {
	text := v.text()
	if strings.ContainsFunc(text, func(r rune) bool { return !toolname.IsNameRune(r) }) {
		v.reject("may hold only letters, digits, _ and -")
	}
	return text
}

func protocolVersion(v value) string {
	return v.oneOf("", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28")
}

// isGateway reports whether s would start contextweaver, directly or through a wrapper such as
// sh -c. A client's config has such an entry, and following it would never end.
func (s *Server) isGateway() bool {
	renamedGateway := slices.Contains(s.Args, "serve") && IsThisProgram(s.Command)
	if isProgram(s.Command) || renamedGateway {
		return true
	}
	words := strings.Fields(strings.Join(s.Args, " "))
	for i := 1; i < len(words); i++ {
		next, _, _ := strings.Cut(strings.Trim(words[i], `"';`), "=")
		if isProgram(words[i-1]) && (next == "serve" || next == "--config" || next == "--state-dir") {
			return true
		}
	}
	return false
}

func isProgram(path string) bool {
	name := strings.ToLower(strings.Trim(path[strings.LastIndexAny(path, `/\`)+1:], `"'`))
	return strings.TrimSuffix(name, ".exe") == program
}

// IsThisProgram reports whether command is this very program, under whatever name.
func IsThisProgram(command string) bool {
	self, _ := os.Executable() // any failure here leaves SameFile with nothing to match
	path, _ := exec.LookPath(command)
	a, _ := os.Stat(self)
	b, _ := os.Stat(path)
	return os.SameFile(a, b)
}
