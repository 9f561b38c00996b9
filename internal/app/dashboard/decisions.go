package dashboard

import (
	"errors"
	"fmt"
	"slices"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/govern/approval"
)

func (d *dashboard) approvals(r request) (any, error) { return d.pending(r) }

// pending returns the calls that wait for a person, of the tools that the visitor may call.
func (d *dashboard) pending(r request) ([]approval.Approval, error) {
	all, err := d.Approvals.List(r.Context(), r.who.Tenant)
	return slices.DeleteFunc(all, func(a approval.Approval) bool {
		return a.State != approval.Pending || !r.who.MayCall(a.ToolID)
	}), err
}

// decide approves or denies a held call.
func (d *dashboard) decide(r request) (notice string, err error) {
	wanted, known := map[string]approval.State{"approve": approval.Approved, "deny": approval.Denied}[r.PathValue("verb")]
	if !known {
		return "", fault.New(fault.ArgsInvalid, "a held call takes approve or deny.")
	}
	ctx, id := r.Context(), r.PathValue("id")
	held, err := d.Approvals.Get(ctx, r.who.Tenant, id)
	if err == nil && !r.who.MayCall(held.ToolID) {
		return "", approval.ErrNotFound
	}
	if err == nil {
		held.State, held.DecidedBy = wanted, r.who.Name
		err = d.Approvals.Decide(ctx, r.who.Tenant, id, wanted == approval.Approved, r.who.Name)
	}
	if errors.Is(err, approval.ErrDecided) || errors.Is(err, approval.ErrNotFound) {
		held, err = d.Approvals.Answer(ctx, r.who, id)
	}
	if err != nil {
		return "", err
	}

	outcome := fmt.Sprintf("Call %s of %s was %s by %s.", id, safetext.SpellOut(held.ToolID), held.State, held.DecidedBy)
	switch {
	case held.State != wanted:
		return "", fault.New(fault.Conflict, "%s That answer came first, and stands.", outcome)
	case wanted == approval.Approved:
		return outcome + " The agent may run it once.", nil
	}
	return outcome + " It will not run.", nil
}
