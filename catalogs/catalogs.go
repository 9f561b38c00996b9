// Package catalogs ships snapshots of tools, for demos and for trying the gateway with no server.
//
// Begin by reading a file of [FS]. Later releases keep the files' names, and may
// add files or bring their tools up to date.
package catalogs

import "embed"

// FS holds the snapshots, in the form that contextweaver/catalog.Parse reads:
//
//   - devops.yaml: the 60 invented tools of a DevOps assistant, on ten servers.
//   - reference.json: the filesystem, everything and memory servers of the MCP project; README.md has the credit.
//   - time.json: the time server of the same project.
//
//go:embed *.yaml *.json
var FS embed.FS
