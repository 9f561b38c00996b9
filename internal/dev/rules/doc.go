// Package rules holds only tests: those of the module's shape and of its exported API.
package rules
