package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"contextweaver/internal/app/postcall"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/govern/approval"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/policy"
	"contextweaver/internal/mcp/protocol"
)

// approvalTimeout bounds the wait for a person to answer in the agent's client.
const approvalTimeout = 10 * time.Minute

// approvalForm has a field to set, since some clients accept a form without fields by themselves.
const approvalForm = `{"type":"object",` +
	`"properties":{"approve":{"type":"boolean","title":"Run this call","default":false}},"required":["approve"]}`

// decide applies the policies, and commits the decision before a tool with side effects may run.
func (r *request) decide(ctx context.Context, call *invocation) error {
	event := &call.Event
	event.Seen = label.Seen(ctx) // now with the data of references
	verdict := r.services.Policies(ctx, r.config).Decide(ctx, policy.Call{
		Who:           r.who,
		Tool:          call.tool,
		Args:          call.sentArgs,
		Labels:        r.config.Guard.Labels.Of(call.ToolID),
		Seen:          event.Seen,
		SeenIsUnknown: call.seenIsUnknown,
	})
	event.Decision = verdict.Decision
	event.Policy = verdict.Policy
	event.PolicyVersion = verdict.Version
	event.Reason = verdict.Reason
	if verdict.Policy != "" {
		event.Type = audit.PolicyEvaluation
	}
	switch {
	case verdict.Decision == audit.Block:
		return policyDenied(verdict, "blocks this call")
	case call.DryRun:
		return nil
	case verdict.Decision == audit.Review:
		if err := r.review(ctx, call, verdict); err != nil {
			return err
		}
	case call.tool.ReadOnly:
		return nil
	}
	event.Status = audit.Started
	if err := r.services.Events.Commit(ctx, event); err != nil {
		return fault.New(fault.StoreUnavailable, "the call could not be put on record: %w. "+
			"The tool did not run; try again shortly. Read-only tools still work.", err)
	}
	return nil
}

func policyDenied(verdict policy.Verdict, action string) error {
	return fault.New(fault.PolicyDenied, "%s The tool did not run; do not retry it as it is.", cite(verdict, action))
}

// cite names a verdict's policy, what it does to the call, and its reason.
func cite(verdict policy.Verdict, action string) string {
	text := fmt.Sprintf("policy %q (version %d) %s. %s", verdict.Policy, verdict.Version, action, verdict.Reason)
	return strings.TrimSpace(text)
}

// review lets a held call through once a person has approved it, now or earlier.
func (r *request) review(ctx context.Context, call *invocation, verdict policy.Verdict) error {
	held := approval.Call{
		Who:     r.who,
		ToolID:  call.ToolID,
		Args:    call.finalArgs,
		Intent:  call.Event.Intent,
		Verdict: verdict,
	}
	held.Shown, held.Cut = audit.ShowArgs(call.finalArgs, r.secrets.Hide)
	if call.server != nil {
		held.Fingerprint = call.server.Fingerprint
	}
	approvals := r.services.Approvals
	id, state, err := approvals.Use(ctx, held)
	if err == nil && state == approval.Pending {
		if approved, answered := r.askPerson(ctx, held); answered {
			err = approvals.Decide(ctx, r.who.Tenant, id, approved, r.who.Name)
			if err == nil {
				id, state, err = approvals.Use(ctx, held)
			}
		}
	}

	event := &call.Event
	event.ApprovalID = id
	switch {
	case errors.Is(err, approval.ErrTooMany):
		return fault.New(fault.RateLimited, "%w. The tool did not run; "+
			"retry when a person has decided some, as `contextweaver approvals` lists them.", err)
	case err != nil:
		return fault.New(fault.StoreUnavailable, "the call needs an approval, which could not be looked up: %w. "+
			"The tool did not run; try again shortly.", err)
	case state == approval.Approved:
		event.Decision = audit.Pass
		event.Reason = strings.TrimSpace("Approved by a person. " + verdict.Reason)
		return nil
	case state == approval.Denied:
		event.Decision = audit.Block
		event.Reason = strings.TrimSpace("Denied by a person. " + verdict.Reason)
		return policyDenied(verdict, "held this call, and a person denied it")
	}
	return fault.New(fault.ApprovalRequired, "%s The tool did not run. "+
		"Ask the user to run `contextweaver approve %s` in a terminal, then repeat the same call.",
		cite(verdict, "holds this call for review"), id)
}

// askPerson asks for approval through the agent's client, if that can show a form and its user may approve.
func (r *request) askPerson(ctx context.Context, held approval.Call) (approved, answered bool) {
	agent := protocol.CallerFrom(ctx)
	if agent == nil || !r.who.Has(identity.AdminWrite) {
		return false, false
	}
	ctx, cancel := context.WithTimeout(ctx, approvalTimeout)
	defer cancel()
	message := fmt.Sprintf("%s %s\n\n%s",
		held.ToolID, safetext.ForTerminal(held.Shown), cite(held.Verdict, "holds this call for your review"))
	question := rawjson.Object{}.String("message", message).Raw("requestedSchema", []byte(approvalForm))
	answer, err := agent.Ask(ctx, protocol.Elicit, question.Bytes())
	if err != nil {
		return false, false
	}
	switch rawjson.GetString(answer, "action") {
	case "decline":
		return false, true
	case "accept":
		choice := rawjson.Kind(rawjson.Get(answer, "content", "approve"))
		return choice == 't', choice == 't' || choice == 'f'
	}
	return false, false
}

// dryRun tells what a call that has passed every check would do.
func dryRun(call *invocation) postcall.Reply {
	text := fmt.Sprintf("Dry run: the arguments are valid, and %s did not run. It would get: %s",
		call.ToolID, safetext.Clip(string(call.finalArgs), 2000))
	if call.Event.Decision == audit.Review {
		text += fmt.Sprintf("\nPolicy %q would hold it for a person's review.", call.Event.Policy)
	}
	call.Event.Reason = strings.TrimSpace("Dry run. " + call.Event.Reason)
	return postcall.TextReply(text)
}
