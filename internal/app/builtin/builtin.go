// Package builtin is the gateway's own tools, under the server name "weaver". They are thin
// wrappers over events, memories, episodes and policies, and are found, validated, governed
// and firewalled like any other tool.
//
// [New] builds the [Set] that a config switches on, and [Set.Run] runs one of its tools. To add a
// tool, write a struct of its arguments (schema.go has the tags) and a method of [Services] that
// takes it, and list the method in its group's table, such as contextTools.
package builtin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"contextweaver/catalog"
	"contextweaver/internal/app/services"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
)

// Server is the server name of the built-in tools.
const Server = identity.BuiltinServer

// An access says what a tool does and who may call it.
type access struct {
	readOnly   bool
	permission string
}

var (
	reads       = access{readOnly: true}
	writes      = access{}
	adminReads  = access{readOnly: true, permission: identity.AdminRead}
	adminWrites = access{permission: identity.AdminWrite}
)

// A toolDef is the definition of one tool, and its handler.
type toolDef struct {
	access
	name, description string
	args              reflect.Type
	run               func(ctx context.Context, who *identity.Principal, args json.RawMessage) (any, error)
}

// A budgeted reply is text that is sent as it is. Any other is sent as JSON.
type budgeted string

// tool defines a tool. Its schema is that of Args, as [schemaOf] reads it.
func tool[Args any](
	name string, access access, description string, run func(context.Context, *identity.Principal, Args) (any, error),
) toolDef {
	return toolDef{
		access:      access,
		name:        name,
		description: description,
		args:        reflect.TypeFor[Args](),
		run: func(ctx context.Context, who *identity.Principal, raw json.RawMessage) (any, error) {
			var args Args
			complete := withDefaults(raw, reflect.TypeFor[Args]())
			if err := json.Unmarshal(complete, &args); err != nil {
				return nil, fault.New(fault.ArgsInvalid, "%w. tool_hydrate shows the schema.", err)
			}
			return run(ctx, who, args)
		},
	}
}

// A Set is the built-in tools that a config switches on.
type Set struct {
	// Catalog has their definitions.
	Catalog catalog.Server
	byName  map[string]toolDef
}

// New returns the tools of the named groups.
func New(services *Services, groups []string) *Set {
	set := &Set{
		Catalog: catalog.Server{Name: Server, Description: "The gateway's own memory, policies and audit trail"},
		byName:  map[string]toolDef{},
	}
	for _, group := range services.groups() {
		if !slices.Contains(groups, group.name) {
			continue
		}
		for _, t := range group.tools() {
			set.Catalog.Tools = append(set.Catalog.Tools, t.catalogEntry())
			set.byName[t.name] = t
		}
	}
	return set
}

// catalogEntry returns the tool as an MCP server would list it.
func (t toolDef) catalogEntry() *catalog.Tool {
	definition := rawjson.Object{}.
		String("name", t.name).
		String("description", t.description).
		Raw("inputSchema", schemaOf(t.args))
	if t.readOnly {
		definition = definition.Raw("annotations", []byte(`{"readOnlyHint":true}`))
	}
	entry, err := catalog.ParseTool(Server, definition.Bytes())
	if err != nil {
		panic(err) // a mistake in one of this package's tables
	}
	return entry
}

// Permission returns the permission that a tool needs, or "".
func (s *Set) Permission(name string) string { return s.byName[name].permission }

// Run runs a tool with valid arguments. Fits is set if the reply is within its budget, and needs no firewall.
func (s *Set) Run(
	ctx context.Context, who *identity.Principal, name string, args json.RawMessage,
) (reply string, fits bool, err error) {
	if who, err = scoped(who, args); err != nil {
		return "", false, err
	}
	ctx, losses := store.WatchLosses(ctx)
	value, err := s.byName[name].run(ctx, who, args)
	if err != nil {
		return "", false, asFault(err)
	}
	if text, ok := value.(budgeted); ok {
		return string(text), true, nil
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(value)
	noteLabels(ctx, encoded.Bytes())
	return string(withWarning(bytes.TrimSpace(encoded.Bytes()), losses.Warning())), false, err
}

// withWarning adds a warning, if there is one, to a reply that is an object.
func withWarning(reply []byte, warning string) []byte {
	if warning == "" || rawjson.Kind(reply) != '{' {
		return reply
	}
	return rawjson.Set(reply, "warning", rawjson.Quote(warning))
}

// orgScope and scope are embedded in the arguments of tools that accept them. [scoped] acts on them.
type (
	orgScope struct {
		OrgID    string `json:"org_id,omitempty" help:"Your own, if given"`
		TenantID string `json:"tenant_id,omitempty" help:"The same as org_id"`
	}
	scope struct {
		orgScope
		WorkspaceID string `json:"workspace_id,omitempty" help:"Default: your own"`
	}
)

// scoped returns the caller in the workspace that the arguments name. They cannot name another tenant.
func scoped(who *identity.Principal, args json.RawMessage) (*identity.Principal, error) {
	for _, key := range []string{"org_id", "tenant_id"} {
		if named := rawjson.GetString(args, key); named != "" && named != who.Tenant {
			return nil, fault.New(fault.PermissionDenied, "%s must be your own, %q. Leave it out.", key, who.Tenant)
		}
	}
	workspace := rawjson.GetString(args, "workspace_id")
	if workspace == "" || workspace == who.Workspace {
		return who, nil
	}
	if !identity.ValidName(workspace) {
		return nil, fault.New(fault.ArgsInvalid,
			"workspace_id must be printable, with at most 255 bytes and no space at either end. Leave it out for your own.")
	}
	moved := *who
	moved.Workspace, moved.Parents = workspace, nil
	return &moved, nil
}

// asFault gives an error its code. Bad input and lost races are for the caller to mend;
// any other error is the store's or ours.
func asFault(err error) error {
	if _, hasCode := errors.AsType[*fault.Error](err); hasCode {
		return err
	}
	switch {
	case errors.Is(err, store.ErrInvalid), errors.Is(err, audit.ErrBadCursor):
		return fault.New(fault.ArgsInvalid, "%w. Nothing was changed.", err)
	case errors.Is(err, store.ErrConflict):
		return fault.New(fault.Conflict, "others kept changing the same thing. Nothing was changed; try again.")
	}
	return services.Fault(err)
}

// A list is the reply of every tool that lists.
type list[T any] struct {
	Items      []T     `json:"items"`
	NextCursor *string `json:"next_cursor"`
}

// listOf returns a page of items, and the cursor of the next page or "".
func listOf[T any](items []T, next string) list[T] {
	page := list[T]{Items: append([]T{}, items...)}
	if next != "" {
		page.NextCursor = &next
	}
	return page
}
