// Package hook puts the output of a client's own shell and search tools through the firewall.
package hook
