// Package identity says who is calling and what they may do and see. It comes
// from credentials and the config, never from a tool's arguments.
// Start with [Principal]; [With] and [From] carry one in a context.
package identity

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"contextweaver/internal/base/glob"
)

// The permissions.
const (
	AdminRead  = "admin:read"
	AdminWrite = "admin:write"
)

// DefaultTenant is the tenant of a caller that belongs to no other.
const DefaultTenant = "default"

// LocalName is the name of the owner of this machine's gateway, and of nobody else.
const LocalName = "local"

// A Principal is a caller. It is never modified. Work that is done later on its
// behalf stores it, so its JSON is a stored format.
type Principal struct {
	// Name is unique within the tenant.
	Name string `json:"name"`
	// Tenant is part of every key that is stored for the principal.
	Tenant string `json:"tenant"`
	// Workspace scopes memories, episodes and packs within the tenant.
	Workspace string `json:"workspace"`
	// Parents are the workspaces above that one, nearest first, which recall also searches.
	Parents []string `json:"-"`
	// Tools are globs over the ids of the tools that it may call; nil allows all.
	Tools       []string `json:"tools"`
	Permissions []string `json:"permissions,omitempty"`
	// CallsPerMinute limits its calls on each replica; 0 is no limit.
	CallsPerMinute int `json:"calls_per_minute,omitempty"`
}

// Local returns the owner of this machine's gateway, who may do everything.
func Local(workspace string) *Principal {
	return &Principal{Name: LocalName, Tenant: DefaultTenant, Workspace: workspace, Permissions: []string{AdminRead, AdminWrite}}
}

// Has reports whether the principal has a permission. Whoever may write may read.
func (p *Principal) Has(permission string) bool {
	implied := permission == AdminRead && slices.Contains(p.Permissions, AdminWrite)
	return implied || slices.Contains(p.Permissions, permission)
}

// MayCall reports whether a tool exists for the principal.
func (p *Principal) MayCall(toolID string) bool { return p.Tools == nil || glob.Any(p.Tools, toolID) }

// MaySeeServer reports whether one of the principal's grants is for a server, whatever tools that has now.
func (p *Principal) MaySeeServer(serverID string) bool {
	return p.Tools == nil || slices.ContainsFunc(p.Tools, func(grant string) bool {
		pattern, _, _ := strings.Cut(grant, ".")
		return glob.Match(pattern, serverID)
	})
}

// A Source is where stored data came from. Its zero value is open to the whole tenant.
type Source struct {
	// ToolID is the tool whose result it was.
	ToolID string `json:"tool_id,omitempty"`
	// Owner is the principal's name if that tool's server is per_principal.
	Owner string `json:"owner,omitempty"`
}

// BuiltinServer is the server name of the gateway's own tools.
const BuiltinServer = "weaver"

// Builtin reports whether the tool is one of the gateway's own.
func (s Source) Builtin() bool { return strings.HasPrefix(s.ToolID, BuiltinServer+".") }

// MaySee reports whether data from all of those sources is open to the principal.
func (p *Principal) MaySee(sources ...Source) bool {
	return !slices.ContainsFunc(sources, func(s Source) bool {
		toolDenied := s.ToolID != "" && !p.MayCall(s.ToolID)
		ownedByAnother := s.Owner != "" && s.Owner != p.Name
		return toolDenied || ownedByAnother
	})
}

// ValidName reports whether text can name a principal, a tenant or a workspace: it is printable,
// has 1 to 255 bytes and no space at either end. U+FFFD is out, since it stands for any bad byte.
func ValidName(text string) bool {
	foreign := func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	return text != "" && len(text) <= 255 && text == strings.TrimSpace(text) && !strings.ContainsFunc(text, foreign)
}

type contextKey struct{}

// With returns a context whose requests are p's.
func With(ctx context.Context, p *Principal) context.Context {
	return context.WithValue(ctx, contextKey{}, p)
}

// From returns the principal of ctx, or nil.
func From(ctx context.Context) *Principal {
	p, _ := ctx.Value(contextKey{}).(*Principal)
	return p
}
