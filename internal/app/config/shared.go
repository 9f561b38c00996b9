package config

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"time"
)

// shared is what a client gives those of its servers whose entries do not say otherwise.
type shared struct {
	timeout      time.Duration
	callback     string
	callbackPort int64
}

// sharedBy returns a client's defaults, as its files change them. Later files win.
func sharedBy(d dialect, files ...Setting) shared {
	all := shared{timeout: d.timeout, callbackPort: d.callbackPort}
	for _, file := range files {
		all.timeout = cmp.Or(sharedTimeout(file.n), all.timeout)
		all.callback = cmp.Or(file.At("mcp_oauth_callback_url").Text(), all.callback)
		port, _ := strconv.ParseInt(file.At("mcp_oauth_callback_port").Text(), 10, 64) // zero if absent
		all.callbackPort = cmp.Or(port, all.callbackPort)
	}
	return all
}

// sharedTimeout returns the call timeout that a file gives all its client's servers, or zero.
func sharedTimeout(root *node) time.Duration {
	count := func(n *node, unit time.Duration) time.Duration {
		d, _ := parseCount(n.scalar, unit) // a client passes over what is no number
		return d
	}
	return cmp.Or(
		count(root.member("context_server_timeout"), time.Second),                      // Zed
		count(root.member("env").member("MCP_TOOL_TIMEOUT"), time.Millisecond),         // Claude Code
		count(root.member("experimental").member("mcp_timeout"), time.Millisecond),     // opencode
		count(callPhase(root.member(opencodeKey).member("timeout")), time.Millisecond), // opencode
	)
}

// callPhase returns the timeout of a call, from opencode's map of one for each phase.
func callPhase(timeouts *node) *node {
	if timeouts.has("request") {
		return timeouts.member("request")
	}
	return timeouts.member("execution")
}

// callback returns the address at which a client ends a sign-in to an entry's server, if that is fixed.
// The client's usual one matters only to an OAuth client that was registered with it.
func callback(entry value, all shared) string {
	address := func(port int64) string { return fmt.Sprintf(cmp.Or(entry.dialect.callback, localCallback), port) }
	for _, key := range []string{"callbackPort", "callback_port"} {
		if port := entry.at("oauth").at(key); port.kind != kindNull {
			return address(port.integer(1, 65535))
		}
	}
	switch {
	case entry.server.OAuth.ClientID == "":
		return ""
	case all.callback == "" && all.callbackPort > 0:
		return address(all.callbackPort)
	}
	return all.callback
}

// isLoopback reports whether address is a plain HTTP address of this machine.
func isLoopback(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" {
		return false
	}
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}
