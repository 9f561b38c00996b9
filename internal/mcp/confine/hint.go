package confine

import (
	"slices"
	"strings"
)

// How programs word a refusal by the kernel, and a network that is not there.
var (
	denials        = []string{"eacces", "eperm", "permission denied", "permissionerror", "operation not permitted"}
	networkFailure = []string{"eai_again", "enotfound", "getaddrinfo", "name resolution", "resolve host", "fetch failed", "connect"}
)

// Hint says that the sandbox may be why the server failed, and which keys to change.
func (p *Policy) Hint() string {
	hint := "the server runs in a sandbox, which may be the cause: " +
		"a person can add the folder that it needs to sandbox.read or sandbox.write in the gateway's config"
	if p.Offline {
		hint += ", or set sandbox.network to true"
	}
	return hint
}

// MayExplain reports whether a server's error reads like one that the policy would cause.
func (p *Policy) MayExplain(failure string) bool {
	failure = strings.ToLower(failure)
	mentioned := func(phrase string) bool { return strings.Contains(failure, phrase) }
	return slices.ContainsFunc(denials, mentioned) || (p.Offline && slices.ContainsFunc(networkFailure, mentioned))
}
