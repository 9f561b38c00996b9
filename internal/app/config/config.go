// Package config reads the gateway's configuration.
//
// Start with [Load] and [Config]. YAML, TOML and JSON (with comments) are each parsed into one
// tree that knows its lines (tree.go), and the tree is decoded once (decode.go). The files of
// MCP clients are read too (dialect.go, clients.go), and [Moves] translates them into ours.
package config

import (
	"time"

	"contextweaver/internal/govern/authn"
	"contextweaver/internal/govern/policy"
	"contextweaver/internal/mcp/confine"
	"contextweaver/internal/mcp/oauth"
	"contextweaver/internal/search/embedding"
)

// The values of [Config.Mode].
const (
	ModeGateway     = "gateway"
	ModeTransparent = "transparent"
)

// The values of [Server.Transport].
const (
	TransportHTTP = "http"
	TransportSSE  = "sse"
)

// Config is a checked configuration, with defaults filled in and variables expanded.
type Config struct {
	Path      string   // absolute; empty when no file was read
	Servers   []Server // in the file's order
	Catalogs  []string // absolute paths of snapshots
	Mode      string   // ModeGateway or ModeTransparent
	Pinned    []string // ids of tools that are also listed directly
	Workspace string   // empty: the working directory's path
	Builtins  []string // groups of built-in tools
	Firewall  Firewall
	Guard     Guard
	Store     Store
	Secrets   []string // values that must never be shown, longest first

	Embeddings []embedding.Endpoint // the one in use, then its alternatives; empty: none
	Policies   *policy.Set          // never nil

	Principals []authn.Principal // who may call over HTTP, in the file's order
	OIDC       authn.OIDC
	TLS        TLS

	users map[string][]string // by variable: the ids of the servers that use it, or identity.BuiltinServer
}

// Server is one upstream MCP server. Unless it has a Problem, one of Command and URL is set.
type Server struct {
	Name string // as written in the config
	ID   string // as in tool ids

	Command string
	Args    []string
	Env     map[string]string
	Dir     string // absolute; empty: the gateway's own directory

	Sandbox        *confine.Policy // nil: not confined
	ForeignSandbox bool            // its sandbox key is a client's, and confines nothing

	URL       string
	Headers   map[string]string
	Transport string // TransportHTTP or TransportSSE; empty tries Streamable HTTP, then SSE
	OAuth     oauth.Registration

	IncludeTools     []string // globs over the server's own names; ["*"] by default
	ExcludeTools     []string
	ReadOnlyTools    []string
	TrustAnnotations bool          // false: only ReadOnlyTools counts as read-only
	CallTimeout      time.Duration // of silence
	Prefix           string        // of its tools' names in transparent mode
	ProtocolVersion  string        // empty negotiates the newest
	PerPrincipal     bool          // each principal gets its own connection

	Problem error // why it cannot start; nil if it can
}

// Firewall says which results are summarized, and how tightly.
type Firewall struct {
	ThresholdBytes int      // at or under this, a result passes untouched
	CodeBytes      int      // the same for source code and diffs, unless the intent names a part of them
	BudgetTokens   int      // of a summary or a view, by default
	MaxTokens      int      // the most that an agent may ask for
	MaxResultBytes int64    // a larger result is refused
	Exempt         []string // globs over the ids of tools that are never summarized

	Tools []ToolLimits // exceptions to the above, in the file's order; see [Firewall.For]
}

// ToolLimits are the firewall's limits for the tools that a glob matches.
type ToolLimits struct {
	Glob           string
	ThresholdBytes *int // nil: not set
	BudgetTokens   int  // 0: not set
}

// Store says where artifacts are kept, and for how long.
type Store struct {
	URL       string // empty: badger in the state directory
	Retention time.Duration
	MaxBytes  int64
	// EventRetention is how long the audit trail is kept.
	EventRetention time.Duration
}

// Default returns the configuration of an empty file.
func Default() *Config {
	return &Config{
		Mode:     ModeGateway,
		Builtins: []string{"context"},
		Policies: policy.NewSet(),
		Guard:    Guard{ChangedTools: ChangedToolsWarn},
		Firewall: Firewall{
			ThresholdBytes: 8000,
			CodeBytes:      32000,
			BudgetTokens:   700,
			MaxTokens:      20000,
			MaxResultBytes: 256 << 20,
		},
		Store: Store{Retention: 7 * 24 * time.Hour, MaxBytes: 2 << 30, EventRetention: 90 * 24 * time.Hour},
	}
}
