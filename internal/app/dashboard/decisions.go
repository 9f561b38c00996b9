package dashboard

import (
	"slices"

	"contextweaver/internal/base/fault"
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

func (d *dashboard) decide(r request) error {
	held, err := d.Approvals.Get(r.Context(), r.who.Tenant, r.PathValue("id"))
	verb := r.PathValue("verb")
	switch {
	case err != nil:
		return err
	case !r.who.MayCall(held.ToolID):
		return approval.ErrNotFound
	case verb != "approve" && verb != "deny":
		return fault.New(fault.ArgsInvalid, "a held call takes approve or deny.")
	}
	return d.Approvals.Decide(r.Context(), r.who.Tenant, held.ID, verb == "approve", r.who.Name)
}

// reviewMemory verifies, blocks or redacts a memory.
func (d *dashboard) reviewMemory(r request) (err error) {
	switch id := r.PathValue("id"); r.PathValue("verb") {
	case "verify":
		_, err = d.Memories.Verify(r.Context(), r.who, id)
	case "block":
		_, err = d.Memories.Block(r.Context(), r.who, id)
	case "redact":
		_, err = d.Memories.Redact(r.Context(), r.who, id)
	default:
		err = fault.New(fault.ArgsInvalid, "a memory takes verify, block or redact.")
	}
	return err
}

// notice says what came of a change.
func notice(verb string) string {
	switch verb {
	case "approve":
		return "Approved. The agent can now repeat the call, once."
	case "deny":
		return "Denied. The call will not run."
	case "verify":
		return "Verified. The memory no longer expires."
	case "block":
		return "Blocked. Agents will not get this memory again."
	case "redact":
		return "Redacted. The memory's text is erased."
	}
	return ""
}
