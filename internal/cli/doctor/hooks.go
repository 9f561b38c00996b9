package doctor

import (
	"slices"

	"contextweaver/internal/cli/install"
)

// checkHooks returns a finding for each client that can have hooks. To have none is no problem.
func (c *checker) checkHooks() (findings []Finding) {
	for _, status := range c.Hooks {
		findings = append(findings, Finding{Check: "hooks", Name: status.Client, OK: status.Fix == "", Detail: status.Detail, Fix: status.Fix})
	}
	return findings
}

func (c *checker) hasHooks() bool {
	return slices.ContainsFunc(c.Hooks, func(status install.HookStatus) bool { return status.Installed })
}
