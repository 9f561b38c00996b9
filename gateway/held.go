package gateway

import (
	"errors"

	"contextweaver/internal/app/fleet"
	"contextweaver/internal/govern/audit"
)

// noteIfHeld reports whether err refuses a tool that waits to be trusted, and puts that in the call's event.
func (call *invocation) noteIfHeld(err error) bool {
	held := errors.Is(err, fleet.ErrHeld)
	if held {
		call.Event.Decision = audit.Block
		call.Event.Reason = "The tool is new or has changed, or its pin cannot be read."
	}
	return held
}

// heldNotes returns a line for each server that has something held, so that the agent does not think it gone.
func (r *request) heldNotes() []string {
	var notes []string
	for _, s := range r.fleet.Servers {
		if note := s.HeldNote(r.who.MayCall); note != "" && r.who.MaySeeServer(s.ID) {
			notes = append(notes, note)
		}
	}
	return notes
}
