package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"contextweaver/internal/base/toolname"
	"contextweaver/internal/cli/install"
)

func (a *app) add() *cobra.Command {
	var env, headers []string
	cmd := &cobra.Command{
		Use:   "add NAME (URL | -- COMMAND...)",
		Short: "Add a server to the config",
		Long:  "Add writes one server to the config, and leaves the rest of the file as it is.\nA '${VARIABLE}' in single quotes is kept as a reference, so that a secret stays out of the file.",
		Example: "  contextweaver add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes\n" +
			"  contextweaver add crm --header 'Authorization: Bearer ${CRM_TOKEN}' https://crm.example.com/mcp",
		RunE: func(cmd *cobra.Command, args []string) error {
			server, err := serverOf(args, cmd.ArgsLenAtDash(), env, headers)
			if err != nil {
				return err
			}
			path, err := a.configPath()
			if err != nil {
				return err
			}
			if err := install.Add(path, server); err != nil {
				return err
			}
			return show(os.Stdout, fmt.Sprintf("Added %s to %s. 'contextweaver doctor' checks that it starts.", server.Name, path))
		},
	}
	cmd.Flags().StringArrayVarP(&env, "env", "e", nil, "a variable for the command, as `NAME=VALUE`; may be repeated")
	cmd.Flags().StringArrayVarP(&headers, "header", "H", nil, "a header for the URL, as `'Name: value'`; may be repeated")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; if it is the server's own, put -- before the command", err)
	})
	return cmd
}

// serverOf reads the arguments of add. dash is how many came before "--", or -1.
func serverOf(args []string, dash int, env, headers []string) (s install.Server, err error) {
	switch {
	case dash == 1 && len(args) > 1:
		s.Command = args[1:]
	case dash < 0 && len(args) == 2 && strings.Contains(args[1], "://"):
		s.URL = args[1]
	default:
		return s, usagef("give a name, and then either a URL or -- and a command")
	}
	s.Name = args[0]
	switch {
	case s.Name == "" || s.Name != toolname.Clean(s.Name):
		return s, usagef("a server's name may hold only a-z, A-Z, 0-9, _ and -")
	case s.URL != "" && len(env) > 0:
		return s, usagef("--env is for a command; a URL takes --header")
	case s.URL == "" && len(headers) > 0:
		return s, usagef("--header is for a URL; a command takes --env")
	}
	// In the config, a relative path would start at the config's folder.
	if s.URL == "" && strings.ContainsAny(s.Command[0], `/\`) {
		if _, err := os.Stat(s.Command[0]); err == nil {
			s.Command[0], _ = filepath.Abs(s.Command[0]) // Stat has just used the working directory
		}
	}
	if s.Env, err = pairs(env, "=", "--env takes NAME=VALUE"); err != nil {
		return s, err
	}
	s.Headers, err = pairs(headers, ":", "--header takes 'Name: value'")
	for name, value := range s.Headers {
		s.Headers[name] = strings.TrimSpace(value)
	}
	return s, err
}

// pairs splits each item into a name and a value. Its error quotes none, since any may be a secret.
func pairs(items []string, separator, usage string) (map[string]string, error) {
	values := map[string]string{}
	for _, item := range items {
		name, value, ok := strings.Cut(item, separator)
		_, repeated := values[name]
		if !ok || name == "" || repeated {
			return nil, usagef("%s, with each name once", usage)
		}
		values[name] = value
	}
	return values, nil
}

func (a *app) remove() *cobra.Command {
	return &cobra.Command{
		Use:               "remove NAME",
		Short:             "Remove a server from the config",
		Example:           "  contextweaver remove files",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeServers,
		RunE: func(_ *cobra.Command, args []string) error {
			path, err := a.configPath()
			if err != nil {
				return err
			}
			if err := install.Remove(path, args[0]); err != nil {
				return err
			}
			return show(os.Stdout, fmt.Sprintf("Removed %s from %s.", args[0], path))
		},
	}
}

func (a *app) completeServers(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	path, _ := a.configPath() // with no readable config there is nothing to offer
	names, _ := install.Servers(path)
	return names, cobra.ShellCompDirectiveNoFileComp
}
