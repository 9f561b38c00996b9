// Package demo does the work of `contextweaver demo`: it runs short scenarios through
// the real gateway, offline and with the same output each time.
//
// Begin with [Run]. The servers belong to an invented [Company], and a script plays the agent.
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

// settings are tighter than the defaults, so that a scenario fits on a screen.
const settings = "firewall: {threshold_bytes: 2000, budget_tokens: 160}\nbuiltins: []"

type scenario struct {
	name string
	run  func(context.Context, *session) error
	// snapshot is the shipped catalog to stand in front of, or "" for the company's servers.
	snapshot string
	// servers, if set, take the place of those, under config.
	servers func() map[string]*mcp.Server
	config  string
}

func scenarios() []scenario {
	office := &office{}
	return []scenario{
		{name: "mcp-gateway-full", run: func(ctx context.Context, s *session) error { return runRevenueDrop(ctx, s, s.Gateway) }},
		{name: "mcp-gateway-live", run: runOverMCP},
		{name: "mcp-gateway-multi", run: runInvestigation},
		{name: "real-catalogs", run: runRealCatalogs, snapshot: "reference.json"},
		{name: "guard", run: office.runGuard, servers: office.servers, config: guardSettings},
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

// Run runs the named scenario, and prints its steps on out.
func Run(ctx context.Context, out io.Writer, name string) error {
	for _, s := range scenarios() {
		if s.name == name {
			return runScenario(ctx, out, s, Company{DowngradeDay: 47})
		}
	}
	return fmt.Errorf("there is no scenario %q", name)
}

// A session is a gateway in front of a company's tools, and where the scenario is printed.
type session struct {
	*gateway.Gateway
	out      io.Writer
	tools    int
	steps    int
	snapshot []catalog.Server
}

func runScenario(ctx context.Context, out io.Writer, chosen scenario, company Company) error {
	stateDir, err := os.MkdirTemp("", "contextweaver-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stateDir)

	s := &session{out: out}
	opts := gateway.Options{Config: settings, StateDir: stateDir}
	switch {
	case chosen.servers != nil:
		opts.Config, opts.Servers = chosen.config, chosen.servers()
	case chosen.snapshot == "":
		opts.Servers, s.tools, err = company.Servers()
	default:
		// A config names catalogs by path, so the shipped ones must be on disk.
		if err := os.CopyFS(stateDir, catalogs.FS); err != nil {
			return err
		}
		path := filepath.Join(stateDir, chosen.snapshot)
		opts.Config += fmt.Sprintf("\ncatalogs: [%q]", path)
		s.snapshot, err = catalog.Load(path)
	}
	if err != nil {
		return err
	}
	s.Gateway, err = gateway.Open(ctx, opts)
	if err != nil {
		return err
	}
	return errors.Join(chosen.run(ctx, s), s.Close())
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
		servers[listed.Name] = server
		tools += len(listed.Tools)
	}
	return servers, tools, nil
}

// step prints a numbered heading and what stands under it.
func (s *session) step(heading, body string) {
	s.verbatim(heading, "   "+strings.ReplaceAll(strings.TrimRight(body, "\n"), "\n", "\n   "))
}

// text returns what the agent reads of a result, or the failure that it reports.
func text(result gateway.Result) (string, error) {
	if result.IsError() {
		return "", errors.New(result.Text())
	}
	return result.Text(), nil
}

// verbatim is step without the indent, for a body whose characters are counted.
func (s *session) verbatim(heading, body string) {
	s.steps++
	fmt.Fprintf(s.out, "%d. %s\n\n%s\n\n", s.steps, heading, strings.TrimSuffix(body, "\n"))
}

type figure struct {
	name  string
	value any
}

func (s *session) figures(figures []figure) {
	for _, f := range figures {
		fmt.Fprintf(s.out, "%s = %v\n", f.name, f.value)
	}
}
