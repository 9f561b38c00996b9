package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/memory"
	"contextweaver/internal/store"
)

func (a *app) memory() *cobra.Command {
	cmd := group("memory", "See and correct what agents remember",
		a.memoryList(),
		a.memoryCommand("verify", "Vouch for a memory, so that it outranks what agents say", verifyOnceConfirmed),
		a.memoryCommand("redact", "Erase a memory's text and key, and keep that text from being recorded again", (*memory.Store).Redact),
		a.memoryCommand("block", "Keep a memory from agents, and its text from being recorded again", (*memory.Store).Block))
	cmd.PersistentFlags().String("tenant", identity.DefaultTenant, "whose memories")
	return cmd
}

// withMemory runs use as the local owner, within the tenant of --tenant.
func (a *app) withMemory(cmd *cobra.Command, use func(*memory.Store, *identity.Principal) error) error {
	owner := identity.Local("")
	owner.Tenant = cmd.Flag("tenant").Value.String()
	return a.withStore(cmd, func(cfg *config.Config, kv store.KV) error {
		return use(memory.New(kv, memory.Options{ObservedRetention: cfg.Store.EventRetention}), owner)
	})
}

func (a *app) memoryList() *cobra.Command {
	var q memory.Query
	var workspace string
	var days uint16
	cmd := a.withJSON(&cobra.Command{
		Use:     "list [WORDS]",
		Short:   "List notes and then observed facts, the newest or the most relevant first",
		Example: "  contextweaver memory list release day --kind decision",
		RunE: func(cmd *cobra.Command, args []string) error {
			q.Words = strings.Join(args, " ")
			q.AllWorkspaces = !cmd.Flags().Changed("workspace")
			if days > 0 {
				q.Since = time.Now().AddDate(0, 0, -int(days))
			}
			return a.withMemory(cmd, func(memories *memory.Store, owner *identity.Principal) error {
				owner.Workspace = workspace
				found, next, err := memories.Find(cmd.Context(), owner, q)
				if err != nil {
					return err
				}
				return a.printMemories(found, next)
			})
		},
	})
	flags := cmd.Flags()
	flags.StringVar(&workspace, "workspace", "", "only this workspace (default all)")
	flags.StringVar(&q.Kind, "kind", "", "only this kind: "+strings.Join(memory.Kinds(), ", "))
	flags.StringVar(&q.Trust, "trust", "", "only this trust level: "+strings.Join(memory.TrustLevels(), ", "))
	flags.StringSliceVar(&q.Statuses, "status", nil, "only these of "+strings.Join(memory.Statuses(), ", ")+" (default the first three)")
	flags.Uint16Var(&days, "days", 0, "only those of the last so many days")
	flags.IntVar(&q.Limit, "limit", 20, fmt.Sprintf("how many to show, up to %d", memory.MaxLimit))
	flags.StringVar(&q.Cursor, "cursor", "", "continue an earlier list")
	return cmd
}

func (a *app) printMemories(found []memory.Match, next string) error {
	if a.json {
		return printJSON(struct {
			Items []memory.Match `json:"items"`
			Next  string         `json:"next_cursor,omitempty"`
		}{found, next})
	}
	var text strings.Builder
	for _, match := range found {
		text.WriteString(describeMemory(match.Memory))
	}
	if next != "" {
		fmt.Fprintf(&text, "For more, add --cursor %s\n", next)
	}
	return show(os.Stdout, cmp.Or(text.String(), "No memories match."))
}

// A memoryChange is something that a person does to a memory.
type memoryChange func(memories *memory.Store, ctx context.Context, who *identity.Principal, id string) (memory.Memory, error)

func (a *app) memoryCommand(name, short string, change memoryChange) *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: name + " ID", Short: short, Args: cobra.ExactArgs(1),
		Example: "  contextweaver memory " + name + " ID",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withMemory(cmd, func(memories *memory.Store, owner *identity.Principal) error {
				m, err := change(memories, cmd.Context(), owner, args[0])
				if err != nil {
					return err
				}
				if a.json {
					return printJSON(m)
				}
				return show(os.Stdout, fmt.Sprintf("%s is %s, with trust level %s.", m.ID, m.Status, m.Trust))
			})
		},
	})
}

//nolint:revive // the store comes first, as in the method expressions beside it
func verifyOnceConfirmed(memories *memory.Store, ctx context.Context, who *identity.Principal, id string) (memory.Memory, error) {
	m, err := memories.Get(ctx, who, id)
	if err != nil {
		return m, err
	}
	if err := show(os.Stderr, describeMemory(m)); err != nil {
		return m, err
	}
	if err := confirm("Is this true?"); err != nil {
		return m, err
	}
	return memories.Verify(ctx, who, id)
}

// describeMemory returns a line of metadata and a line with the whole text, in
// which invisible characters are escaped.
func describeMemory(m memory.Memory) string {
	head := []string{m.ID, m.Created.Local().Format("2006-01-02 15:04"), m.Kind, m.Trust, m.Status}
	for _, field := range [][2]string{{"key", m.Key}, {"workspace", m.Workspace}, {"by", m.Principal}, {"tool", m.Source.ToolID}, {"artifact", m.Artifact}} {
		if field[1] != "" {
			head = append(head, field[0]+"="+safetext.Clip(field[1], memory.MaxKeyBytes))
		}
	}
	return strings.Join(head, "  ") + "\n    " + safetext.SpellOut(cmp.Or(m.Text, "(erased)")) + "\n"
}
