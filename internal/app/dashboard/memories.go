package dashboard

import (
	"cmp"
	"fmt"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/memory"
)

func (d *dashboard) memories(r request) (any, error) {
	found, next, err := d.Memories.Find(r.Context(), r.who, memory.Query{
		Words:         r.FormValue("q"),
		Cursor:        r.FormValue("cursor"),
		Limit:         pageSize,
		AllWorkspaces: true,
		Statuses:      memory.Statuses(),
	})
	return newListing(r, found, next), err
}

// askToWithdraw asks before a memory is blocked or redacted.
func (d *dashboard) askToWithdraw(r request) (question, error) {
	m, err := d.Memories.Get(r.Context(), r.who, r.PathValue("id"))
	if err != nil {
		return question{}, err
	}
	q := question{Subject: cmp.Or(m.Text, "(erased)")}
	if m.Key != "" {
		q.Subject = m.Key + ": " + q.Subject
	}
	switch r.PathValue("verb") {
	case "block":
		q.Title, q.Button = "Block "+m.ID+"?", "Block for good"
		q.Consequence = "Agents will not get this text again, in any workspace, and cannot record it again."
	case "redact":
		q.Title, q.Button = "Redact "+m.ID+"?", "Redact for good"
		q.Consequence = "Its text and key are erased, as are those of every memory with the same text, which cannot be recorded again."
	default:
		return question{}, missingError("A memory is withdrawn by block or redact.")
	}
	return q, nil
}

// reviewMemory verifies, blocks or redacts a memory.
func (d *dashboard) reviewMemory(r request) (notice string, err error) {
	var m memory.Memory
	switch id := r.PathValue("id"); r.PathValue("verb") {
	case "verify":
		m, err = d.Memories.Verify(r.Context(), r.who, id)
	case "block":
		m, err = d.Memories.Block(r.Context(), r.who, id)
	case "redact":
		m, err = d.Memories.Redact(r.Context(), r.who, id)
	default:
		err = fault.New(fault.ArgsInvalid, "a memory takes verify, block or redact.")
	}
	switch {
	case err != nil:
		return "", err
	case m.Status == memory.Redacted:
		return fmt.Sprintf("Memory %s is redacted. Its text and key are erased.", m.ID), nil
	case m.Status == memory.Blocked:
		return fmt.Sprintf("Memory %s is blocked. Agents will not get it again.", m.ID), nil
	}
	return fmt.Sprintf("Memory %s is verified. It no longer expires.", m.ID), nil
}
