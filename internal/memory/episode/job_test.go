package episode

import (
	"context"
	"testing"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
)

func TestAJobThatPanicsIsTriedAgain(t *testing.T) {
	g := open(t, t.TempDir())
	working := g.opts.Learn
	g.opts.Learn = func(context.Context, *identity.Principal, Episode, []audit.Event) error { panic("a bug") }
	g.ok(g.Complete(t.Context(), g.who, g.create("ship"), Success))
	g.after(lease)

	g.opts.Learn = working
	g.after(lease, "ship success 0")
}
