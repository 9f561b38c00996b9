// Package demo tells short stories through the real gateway, offline and the same each time.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/catalog"
	"contextweaver/catalogs"
	"contextweaver/gateway"
)

// settings are tighter than the defaults, so that a story fits on a screen.
const settings = "firewall: {threshold_bytes: 2000, budget_tokens: 160}\nbuiltins: []"

type scenario struct {
	name string
	tell func(context.Context, *stage) error
	// snapshot is the shipped catalog to stand in front of, or "" for the company's servers.
	snapshot string
}

func scenarios() []scenario {
	return []scenario{
		{name: "mcp-gateway-full", tell: func(ctx context.Context, s *stage) error { return tellRevenueDrop(ctx, s, s.Gateway) }},
		{name: "mcp-gateway-live", tell: tellOverMCP},
		{name: "mcp-gateway-multi", tell: tellInvestigation},
		{name: "real-catalogs", tell: tellRealCatalogs, snapshot: "reference.json"},
	}
}

// Scenarios returns the names that [Run] takes, the default first.
func Scenarios() []string {
	var names []string
	for _, s := range scenarios() {
		names = append(names, s.name)
	}
	return names
}

// Run tells the named story on out.
func Run(ctx context.Context, out io.Writer, name string) error {
	for _, s := range scenarios() {
		if s.name == name {
			return perform(ctx, out, s, Company{DowngradeDay: 47})
		}
	}
	return fmt.Errorf("there is no scenario %q", name)
}

// A stage is a gateway in front of a company's tools, and where the story is printed.
type stage struct {
	*gateway.Gateway
	out      io.Writer
	tools    int
	steps    int
	snapshot []catalog.Server
}

func perform(ctx context.Context, out io.Writer, story scenario, company Company) (err error) {
	stateDir, err := os.MkdirTemp("", "contextweaver-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stateDir)
	s, opts := &stage{out: out}, gateway.Options{Config: settings, StateDir: stateDir}
	if story.snapshot == "" {
		opts.Servers, s.tools, err = company.Servers()
	} else {
		path := filepath.Join(stateDir, story.snapshot)
		opts.Config += fmt.Sprintf("\ncatalogs: [%q]", path)
		if err = os.CopyFS(stateDir, catalogs.FS); err == nil {
			s.snapshot, err = catalog.Load(path)
		}
	}
	if err != nil {
		return err
	}
	if s.Gateway, err = gateway.Open(ctx, opts); err != nil {
		return err
	}
	return errors.Join(story.tell(ctx, s), s.Close())
}

// Servers returns the company's ten MCP servers, and how many tools they have.
func (c Company) Servers() (map[string]*mcp.Server, int, error) {
	snapshot, err := loadCatalog("devops.yaml")
	if err != nil {
		return nil, 0, err
	}
	servers, tools := map[string]*mcp.Server{}, 0
	for _, listed := range snapshot {
		server := mcp.NewServer(&mcp.Implementation{Name: listed.Name, Description: listed.Description}, nil)
		for _, tool := range listed.Tools {
			server.AddTool(&mcp.Tool{
				Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema,
				Annotations: &mcp.ToolAnnotations{ReadOnlyHint: tool.ReadOnly},
			}, c.handler(tool.ID))
		}
		servers[listed.Name], tools = server, tools+len(listed.Tools)
	}
	return servers, tools, nil
}

// step prints a numbered heading and what stands under it.
func (s *stage) step(heading, body string) {
	s.verbatim(heading, "   "+strings.ReplaceAll(strings.TrimRight(body, "\n"), "\n", "\n   "))
}

// text returns what the agent reads of a result, or the failure that it reports.
func text(result gateway.Result) (string, error) {
	if result.IsError() {
		return "", errors.New(result.Text())
	}
	return result.Text(), nil
}

// verbatim is step for a body whose every character counts.
func (s *stage) verbatim(heading, body string) {
	s.steps++
	fmt.Fprintf(s.out, "%d. %s\n\n%s\n\n", s.steps, heading, strings.TrimSuffix(body, "\n"))
}

type figure struct {
	name  string
	value any
}

func (s *stage) figures(figures []figure) {
	for _, f := range figures {
		fmt.Fprintf(s.out, "%s = %v\n", f.name, f.value)
	}
}
