package dashboard

import (
	"errors"
	"fmt"
	"slices"

	"contextweaver/internal/app/fleet"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/pin"
)

// pinsOf returns the pins of the servers whose every tool who may call, since a change may be to any.
func (d *dashboard) pinsOf(who *identity.Principal) []pin.Server {
	return slices.DeleteFunc(fleet.Pins(d.Config().Servers...), func(s pin.Server) bool { return !who.MayCall(s.ID + ".*any tool*") })
}

// changes returns the changes of tools that wait for a person, with secrets masked.
func (d *dashboard) changes(r request) ([]pin.Change, error) {
	changes, err := d.Pins.Waiting(r.Context(), d.pinsOf(r.who)...)
	for _, change := range changes {
		for i, difference := range change.Differences {
			change.Differences[i] = pin.Difference{Title: d.Hide(difference.Title), Diff: d.Hide(difference.Diff)}
		}
	}
	return changes, err
}

// mayTrust reports whether who may decide for all tenants, which share the servers and their pins.
func (d *dashboard) mayTrust(who *identity.Principal) bool {
	cfg := d.Config()
	isOnlyTenant := cfg.OIDC.TenantClaim == ""
	for _, other := range cfg.Principals {
		isOnlyTenant = isOnlyTenant && other.Tenant == who.Tenant
	}
	return who.Has(identity.AdminWrite) && (isOnlyTenant || who.Tenant == identity.DefaultTenant)
}

// toTrust returns the server that a request names, and its waiting change, if there is one.
// That must be the change which the visitor has read.
func (d *dashboard) toTrust(r request) (pin.Server, *pin.Change, error) {
	servers := d.pinsOf(r.who)
	i := slices.IndexFunc(servers, func(s pin.Server) bool { return s.ID == r.PathValue("name") })
	if i < 0 || !d.mayTrust(r.who) {
		return pin.Server{}, nil, missingError("There is no such server whose tools you may trust.")
	}
	changes, err := d.Pins.Waiting(r.Context(), servers[i])
	switch {
	case err != nil, len(changes) == 0:
		return servers[i], nil, err
	case changes[0].Hash != r.FormValue("hash"):
		return servers[i], nil, changedAgain(servers[i])
	}
	return servers[i], &changes[0], nil
}

func changedAgain(server pin.Server) error {
	return fault.New(fault.Conflict, "The tools of %s have changed again, so nothing was trusted. Read the new difference.", server.ID)
}

func (d *dashboard) askToTrust(r request) (question, error) {
	server, change, err := d.toTrust(r)
	if err != nil {
		return question{}, err
	}
	if change == nil {
		return question{}, missingError("No change of " + server.ID + " is waiting.")
	}
	return question{
		Title:       "Trust the tools of " + server.ID + "?",
		Subject:     d.Hide(change.Summary(false)),
		Consequence: "All agents get the new definitions, and may call these tools.",
		Button:      "Trust this change",
	}, nil
}

func (d *dashboard) trust(r request) (notice string, err error) {
	server, change, err := d.toTrust(r)
	if err == nil && change != nil {
		err = d.Pins.Trust(r.Context(), server, change.Hash, r.who.Name)
	}
	if errors.Is(err, pin.ErrSuperseded) { // Either it changed just now, or a double-click's other request won.
		_, _, err = d.toTrust(r)
	}
	return fmt.Sprintf("The tools of %s are trusted as they are now. Running gateways need no restart.", server.ID), err
}
