package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/govern/approval"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/policy"
	"contextweaver/internal/mcp/protocol"
)

// policies returns a config's policies, with their versions if the store can tell them.
func (g *Gateway) policies(ctx context.Context, cfg *config.Config) *policy.Set {
	if err := cfg.Policies.Register(ctx, g.kv); err != nil {
		g.log.Debug("the policies have no versions yet", "error", err)
	}
	return cfg.Policies
}

// decide applies the policies, and commits the decision before a tool with side effects may run.
func (v *visit) decide(ctx context.Context, a *attempt) error {
	verdict := v.policies(ctx, v.config).Decide(ctx, v.who, a.tool, a.args)
	e := &a.event
	e.Decision, e.Policy, e.PolicyVersion, e.Reason = verdict.Decision, verdict.Policy, verdict.Version, verdict.Reason
	if verdict.Policy != "" {
		e.Type = audit.PolicyEvaluation
	}
	switch {
	case verdict.Decision == audit.Block:
		return fault.New(fault.PolicyDenied, "%s The tool did not run; do not retry it as it is.", cite(verdict, "blocks this call"))
	case a.DryRun:
		return nil
	case verdict.Decision == audit.Review:
		if err := v.review(ctx, a, verdict); err != nil {
			return err
		}
	case a.tool.ReadOnly:
		return nil
	}
	e.Status = audit.Started
	if err := v.events.Commit(ctx, e); err != nil {
		return fault.New(fault.StoreUnavailable, "the call could not be put on record: %w. The tool did not run; try again shortly. Read-only tools still work.", err)
	}
	return nil
}

func cite(verdict policy.Verdict, does string) string {
	return strings.TrimSpace(fmt.Sprintf("policy %q (version %d) %s. %s", verdict.Policy, verdict.Version, does, verdict.Reason))
}

// review lets a held call through once a person has approved it, now or earlier.
func (v *visit) review(ctx context.Context, a *attempt, verdict policy.Verdict) error {
	call := approval.Call{Who: v.who, ToolID: a.ToolID, Args: a.args, Shown: audit.ShowArgs(a.args, v.secrets.Hide), Verdict: verdict}
	if a.server != nil {
		call.Fingerprint = a.server.fingerprint
	}
	id, state, err := v.approvals.Use(ctx, call)
	if err == nil && state == approval.Pending {
		if approved, answered := v.askPerson(ctx, call); answered {
			if err = v.approvals.Decide(ctx, v.who.Tenant, id, approved, v.who.Name); err == nil {
				id, state, err = v.approvals.Use(ctx, call)
			}
		}
	}
	a.event.ApprovalID = id
	switch {
	case errors.Is(err, approval.ErrTooMany):
		return fault.New(fault.RateLimited, "%w. The tool did not run; retry when a person has decided some, as `contextweaver approvals` lists them.", err)
	case err != nil:
		return fault.New(fault.StoreUnavailable, "the call needs an approval, which could not be looked up: %w. The tool did not run; try again shortly.", err)
	case state == approval.Approved:
		a.event.Decision, a.event.Reason = audit.Pass, strings.TrimSpace("Approved by a person. "+verdict.Reason)
		return nil
	case state == approval.Denied:
		a.event.Decision, a.event.Reason = audit.Block, strings.TrimSpace("Denied by a person. "+verdict.Reason)
		return fault.New(fault.PolicyDenied, "%s The tool did not run; do not retry it as it is.", cite(verdict, "held this call, and a person denied it"))
	}
	return fault.New(fault.ApprovalRequired, "%s The tool did not run. Ask the user to run `contextweaver approve %s` in a terminal, then repeat the same call.",
		cite(verdict, "holds this call for review"), id)
}

// askPerson asks through the agent's client, if that can ask and its user may approve.
// The answer is a field to set, since some clients accept a form that has none by themselves.
func (v *visit) askPerson(ctx context.Context, call approval.Call) (approved, answered bool) {
	const form = `{"type":"object","properties":{"approve":{"type":"boolean","title":"Run this call","default":false}},"required":["approve"]}`
	agent := protocol.CallerFrom(ctx)
	if agent == nil || !v.who.Has(identity.AdminWrite) {
		return false, false
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	message := fmt.Sprintf("%s %s\n\n%s", call.ToolID, safetext.ForTerminal(call.Shown), cite(call.Verdict, "holds this call for your review"))
	answer, err := agent.Ask(ctx, protocol.Elicit, rawjson.Object{}.String("message", message).Raw("requestedSchema", []byte(form)).Bytes())
	action, choice := rawjson.GetString(answer, "action"), rawjson.Kind(rawjson.Get(answer, "content", "approve"))
	approved = err == nil && action == "accept" && choice == 't'
	return approved, approved || err == nil && (action == "decline" || action == "accept" && choice == 'f')
}

func dryRun(a *attempt) Result {
	text := fmt.Sprintf("Dry run: the arguments are valid, and %s did not run. It would get: %s", a.ToolID, safetext.Clip(string(a.args), 2000))
	if a.event.Decision == audit.Review {
		text += fmt.Sprintf("\nPolicy %q would hold it for a person's review.", a.event.Policy)
	}
	a.event.Reason = strings.TrimSpace("Dry run. " + a.event.Reason)
	return textResult(text)
}
