package install

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"contextweaver/internal/app/config"
)

// This file reads each client's rules from any one of its files.

// effectOf translates the clients' words for a decision.
func effectOf(decision string) effect {
	switch decision {
	case "allow", "allowed", "true":
		return allow
	case "deny", "exclude", "false":
		return deny
	}
	return ask
}

func among(names []string) func(string) bool {
	return func(name string) bool {
		return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, strings.TrimSpace(other)) })
	}
}

func outside(names []string) func(string) bool {
	return func(name string) bool { return !among(names)(name) }
}

func claudeRules(c Client, file *layer) []rule {
	rules := hookRules(c, file)
	for _, decision := range []string{"allow", "ask", "deny"} {
		for _, tools := range file.At("permissions", decision).Texts() {
			if strings.HasPrefix(tools, "mcp__") && strings.Count(tools, "__") == 1 && !strings.HasSuffix(tools, "*") {
				tools += "__*" // a whole server
			}
			rules = append(rules, rule{effect: effectOf(decision), tools: tools})
		}
	}
	off := append(file.At("disabledMcpServers").Texts(), file.At("disabledMcpjsonServers").Texts()...)
	for _, denied := range file.At("deniedMcpServers").Parts() {
		off = append(off, denied.At("serverName").Text())
		if !denied.At("serverName").Present() { // it goes by command or URL, which the gateway would hide
			off = append(off, entryName)
		}
	}
	if list := file.At("allowedMcpServers"); list.Present() {
		var names []string
		for _, allowed := range list.Parts() {
			names = append(names, allowed.At("serverName").Text())
		}
		rules = append(rules, rule{effect: switchOff, server: outside(names)})
	}
	return append(rules, rule{effect: switchOff, server: among(off)})
}

// anyServer finds a wildcard where a hook's matcher would name a server, as in mcp__.*delete or .*delete.
var anyServer = regexp.MustCompile(`mcp_*\(?(\.[*+]|\[|\\w)|(^|[|^])\(?\.[*+]`)

// hookRules finds the hooks that pick tools by a regular expression, as in Claude Code and Gemini CLI.
func hookRules(c Client, file *layer) (rules []rule) {
	for _, event := range file.At("hooks").Parts() {
		for _, group := range event.Parts() {
			matcher := group.At("matcher").Text()
			if !strings.Contains(matcher, "mcp") && !anyServer.MatchString(matcher) {
				continue
			}
			rules = append(rules, rule{effect: hook, server: func(name string) bool {
				// What we cannot compile is judged by the name alone.
				matches, _ := regexp.MatchString(matcher, c.prefix(name)+"tool")
				matchesGateway, _ := regexp.MatchString(matcher, c.prefix(entryName)+"tool")
				mayMatch := matches || anyServer.MatchString(matcher)
				namesIt, _ := regexp.MatchString(`[_(|]`+regexp.QuoteMeta(name)+`([^[:alnum:]-]|$)`, matcher)
				return namesIt || (mayMatch && !matchesGateway)
			}})
		}
	}
	return rules
}

func cursorRules(_ Client, file *layer) (rules []rule) {
	add := func(e effect, tools string) {
		rules = append(rules, rule{effect: e, tools: strings.Replace(tools, "*:*", "*", 1)})
	}
	for _, tools := range file.At("mcpAllowlist").Texts() {
		add(allow, tools)
	}
	for _, decision := range []string{"allow", "deny"} {
		for _, token := range file.At("permissions", decision).Texts() {
			if tools, ok := strings.CutPrefix(token, "Mcp("); ok {
				add(effectOf(decision), strings.TrimSuffix(tools, ")"))
			}
		}
	}
	return rules
}

func zedRules(_ Client, file *layer) (rules []rule) {
	for _, tool := range file.At("agent", "tool_permissions", "tools").Parts() {
		rules = append(rules, rule{effect: effectOf(tool.At("default").Text()), tools: tool.Key(), sometimes: len(tool.Parts()) > 1})
	}
	for _, profile := range file.At("agent", "profiles").Parts() {
		rules = append(rules, rule{effect: pick, server: among(profile.At("context_servers").Servers())})
	}
	return rules
}

// codexRules reads the servers that an administrator allows. Codex CLI's other rules are in each entry.
func codexRules(_ Client, file *layer) []rule {
	allowed := file.At("mcp_servers")
	if filepath.Base(file.path) != requirements || !allowed.Present() {
		return nil
	}
	return []rule{{effect: switchOff, server: outside(allowed.Servers())}}
}

func geminiRules(c Client, file *layer) []rule {
	rules := hookRules(c, file)
	off := file.At("mcp", "excluded").Texts()
	for _, server := range file.Parts() {
		if filepath.Base(file.path) == enablement && server.At("enabled").Text() == "false" {
			off = append(off, server.Key())
		}
	}
	rules = append(rules, rule{effect: switchOff, server: among(off)})
	if allowed := file.At("mcp", "allowed"); allowed.Present() {
		rules = append(rules, rule{effect: switchOff, server: outside(allowed.Texts())})
	}
	for _, list := range []string{"allowed", "exclude", "confirmationRequired"} {
		for _, tools := range file.At("tools", list).Texts() {
			isBare := list == "exclude" && !strings.HasPrefix(tools, "mcp_") && !strings.Contains(tools, "(")
			rules = append(rules, rule{effect: effectOf(list), tools: tools, bare: isBare})
		}
	}
	for _, policy := range file.At("rule").Parts() {
		rules = append(rules, geminiPolicy(c, policy)...)
	}
	return rules
}

func geminiPolicy(c Client, policy config.Setting) (rules []rule) {
	isCondition := func(s config.Setting) bool {
		return !slices.Contains([]string{"mcpName", "toolName", "decision", "priority", "denyMessage", "deny_message"}, s.Key())
	}
	names := policy.At("toolName").Texts()
	if len(names) == 0 {
		names = []string{"*"}
	}
	for _, tools := range names {
		if server := policy.At("mcpName").Text(); server != "" {
			tools = strings.Replace(c.prefix(server)+tools, "*_*", "*", 1)
		}
		rules = append(rules, rule{
			effect:    effectOf(policy.At("decision").Text()),
			tools:     tools,
			sometimes: slices.ContainsFunc(policy.Parts(), isCondition),
		})
	}
	return rules
}

func opencodeRules(_ Client, file *layer) []rule {
	rules := opencodePermissions(file.Setting, false)
	for _, key := range []string{"agent", "agents", "mode"} {
		for _, agent := range file.At(key).Parts() {
			rules = append(rules, opencodePermissions(agent, true)...)
		}
	}
	return rules
}

func opencodePermissions(owner config.Setting, sometimes bool) (rules []rule) {
	for _, tools := range append(owner.At("tools").Parts(), owner.At("permission").Parts()...) {
		// It may be a map of decisions by argument.
		decision := cmp.Or(tools.At("*").Text(), tools.Text())
		rules = append(rules, rule{effect: effectOf(decision), tools: tools.Key(), sometimes: sometimes || len(tools.Parts()) > 1})
	}
	for _, statement := range owner.At("permissions").Parts() {
		rules = append(rules, rule{effect: effectOf(statement.At("effect").Text()), tools: statement.At("action").Text(), sometimes: sometimes})
	}
	return rules
}
