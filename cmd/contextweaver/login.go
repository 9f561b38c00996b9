package main

import (
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/mcp/oauth"
)

func (a *app) login() *cobra.Command {
	var opts oauth.LoginOptions
	cmd := &cobra.Command{
		Use:     "login SERVER",
		Short:   "Sign in to a remote server that uses OAuth",
		Example: "  contextweaver login linear",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.signIn(cmd, args[0], opts) },
	}
	cmd.Flags().IntVar(&opts.Port, "port", 0, "port of the callback (default: that of oauth.redirect_uri, or any free one)")
	cmd.Flags().StringSliceVar(&opts.AddScopes, "scope", nil, "further `scopes` to ask for, now and in later sign-ins")
	cmd.Flags().DurationVar(&opts.Timeout, "timeout", oauth.DefaultTimeout, "how long to wait for the browser")
	return cmd
}

func (a *app) signIn(cmd *cobra.Command, name string, opts oauth.LoginOptions) error {
	if opts.Port < 0 || opts.Port > math.MaxUint16 || opts.Timeout <= 0 {
		return usagef("--port must be from 0 to 65535, and --timeout above zero")
	}
	cfg, err := config.Load(a.configFile)
	if err != nil {
		return err
	}
	server, err := remoteServer(cfg, name)
	if err != nil {
		return err
	}
	stateDir, err := config.StateDir(a.stateDir)
	if err != nil {
		return err
	}
	target := oauth.Options{StateDir: stateDir, Server: server.ID, URL: server.URL, Headers: server.Headers}
	if target.HasAuthorization() {
		return usagef("%s has an Authorization header in the config; remove it to sign in with OAuth", server.ID)
	}
	opts.Client = server.OAuth
	opts.Visit = openSignInPage
	if err := oauth.Login(cmd.Context(), target, opts); err != nil {
		return fmt.Errorf("signing in to %s: %s", server.ID, secret.New(cfg.Secrets).Hide(err.Error()))
	}
	return show(os.Stdout, "Signed in to "+server.ID+".")
}

func openSignInPage(page string) {
	_ = show(os.Stderr, "Sign in on this page:\n\n  "+page+"\n\n")
	if err := oauth.OpenBrowser(page); err != nil {
		_ = show(os.Stderr, "No browser could be started, so open it yourself.")
	}
}

// remoteServer finds a server with a URL by its id or name.
func remoteServer(cfg *config.Config, name string) (config.Server, error) {
	var remote []string
	for _, server := range cfg.Servers {
		named := server.ID == name || server.Name == name
		switch {
		case named && server.Problem != nil:
			return server, usagef("%s: %v", server.ID, server.Problem)
		case named && server.URL != "":
			return server, nil
		case server.URL != "":
			remote = append(remote, server.ID)
		}
	}
	if len(remote) == 0 {
		return config.Server{}, usagef("%q is not a remote server, and the config has none; only a server with a url needs a login", name)
	}
	return config.Server{}, usagef("%q is not a remote server; choose one of: %s", name, strings.Join(remote, ", "))
}
