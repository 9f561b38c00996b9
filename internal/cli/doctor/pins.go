package doctor

import (
	"context"

	"contextweaver/internal/app/config"
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/pin"
	"contextweaver/internal/store/backend"
)

// checkPins returns a finding for each server whose tools wait for a person. It is a problem only
// if they are held. Call it once the gateway is closed, and so has compared all that it saw.
func (c *checker) checkPins(ctx context.Context) []Finding {
	if c.config.Guard.ChangedTools == config.ChangedToolsOff || len(c.config.Servers) == 0 {
		return nil
	}
	holding := c.config.Guard.ChangedTools == config.ChangedToolsHold
	changes, err := c.waitingChanges(ctx)
	if err != nil {
		const fix = "mend the store; until then, no change to a server's tools can be found"
		return []Finding{c.printable(Finding{Check: "tools", OK: !holding, Warning: !holding, Detail: err.Error(), Fix: fix})}
	}
	var findings []Finding
	for _, change := range changes {
		held := holding && change.HasChanges()
		findings = append(findings, c.printable(Finding{
			Check:   "tools",
			Name:    change.Server,
			OK:      !held,
			Warning: !held,
			Detail:  change.Summary(holding),
			Fix:     "read the difference with `contextweaver trust " + change.Server + "`",
		}))
	}
	return findings
}

func (c *checker) waitingChanges(ctx context.Context) ([]pin.Change, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	dir, err := config.StateDir(c.Gateway.StateDir)
	if err != nil {
		return nil, err
	}
	kv, err := backend.Open(ctx, c.config.Store.URL, dir, c.secrets.Logger(c.Gateway.Logger))
	if err != nil {
		return nil, err
	}
	defer kv.Close()
	return pin.New(kv, audit.NewLog(kv, audit.Options{})).Waiting(ctx, fleet.Pins(c.config.Servers...)...)
}
