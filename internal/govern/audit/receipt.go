package audit

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"strconv"
	"time"
	"unicode/utf8"

	"contextweaver/internal/store"
)

// A sum is the first half of a SHA-256.
type sum [16]byte

func sumOf(data []byte) sum {
	whole := sha256.Sum256(data)
	return sum(whole[:len(sum{})])
}

// A phase says how far a call has come. An event is only ever rewritten to the same phase or a
// later one, so its last version is known whatever the order in which batches were applied.
type phase byte

const (
	phaseStarted phase = iota
	phaseTask
	phaseDone
)

func (e *Event) phase() phase {
	switch {
	case e.Status != Started:
		return phaseDone
	case e.Task.ID != "":
		return phaseTask
	}
	return phaseStarted
}

// A version is one write of an event.
type version struct {
	tenant, id string
	phase      phase
	row        sum
	isUpdate   bool // of a row that was stored before
	// start is the startSum of an event that has no outcome yet, and otherwise zero. Without it,
	// an outcome would vouch for whatever had been done to its start.
	start sum
}

// startSum covers what an outcome leaves as it is. Stored chains depend on this list and its order.
func (e *Event) startSum() sum {
	var data []byte
	for _, text := range []string{
		e.ID, e.Time.UTC().Format(time.RFC3339Nano), e.Type, e.Tenant, e.Workspace, e.Principal, e.ActorType,
		strconv.FormatBool(e.Reported), e.Episode, e.ToolID, e.Owner, e.Args, e.Intent, string(e.Seen),
		e.Decision, e.Policy, strconv.Itoa(e.PolicyVersion), e.Reason, e.ApprovalID,
	} {
		if !utf8.ValidString(text) {
			text = string([]rune(text)) // as it comes back from JSON
		}
		data = binary.AppendUvarint(data, uint64(len(text)))
		data = append(data, text...)
	}
	return sumOf(data)
}

// A receipt lists the versions that one batch wrote, and is committed with them. It depends on
// nothing stored, so writers never wait for each other, and may use the store's journal.
//
// A version takes the length of its tenant's name in two bytes, the name, and fixedBytes.
type receipt []byte

const (
	fixedBytes = idDigits/2 + 1 + 2*len(sum{}) // id, phase, row, start
	updateFlag = 0x80                          // in the byte of the phase
)

func (r receipt) add(v version) receipt {
	r = binary.BigEndian.AppendUint16(r, uint16(len(v.tenant))) // at most maxTenantBytes
	r = append(r, v.tenant...)
	r, _ = hex.AppendDecode(r, []byte(v.id)) // The id is valid.
	r = append(r, byte(v.phase))
	if v.isUpdate {
		r[len(r)-1] |= updateFlag
	}
	r = append(r, v.row[:]...)
	return append(r, v.start[:]...)
}

// cut returns the first version and the rest, if r starts with a whole one.
func (r receipt) cut() (v version, rest receipt, ok bool) {
	if len(r) < 2 {
		return v, r, false
	}
	nameEnd := 2 + int(binary.BigEndian.Uint16(r))
	if len(r) < nameEnd+fixedBytes {
		return v, r, false
	}
	id, tail := r[nameEnd:nameEnd+idDigits/2], r[nameEnd+idDigits/2:]
	return version{
		tenant:   string(r[2:nameEnd]),
		id:       hex.EncodeToString(id),
		phase:    phase(tail[0] &^ updateFlag),
		isUpdate: tail[0]&updateFlag != 0,
		row:      sum(tail[1:]),
		start:    sum(tail[1+len(sum{}):]),
	}, r[nameEnd+fixedBytes:], true
}

// versions yields the versions of r, as far as they are whole.
func (r receipt) versions() iter.Seq[version] {
	return func(yield func(version) bool) {
		v, rest, ok := r.cut()
		for ok && yield(v) {
			v, rest, ok = rest.cut()
		}
	}
}

// key sorts by time. It follows from the content, so a batch that is applied twice leaves one
// receipt, and an edited receipt does not fit its key.
func (r receipt) key() string {
	first, _, _ := r.cut()
	hash := sumOf(r)
	return first.id + hex.EncodeToString(hash[:8])
}

// noteVersion adds to the receipt the row that was last put in b.
func (b *batch) noteVersion(e *Event, isUpdate bool) {
	last := len(b.Ops) - 1
	for b.Ops[last].Kind != store.OpPut {
		last--
	}
	v := version{tenant: e.Tenant, id: e.ID, phase: e.phase(), row: sumOf(b.Ops[last].Value), isUpdate: isUpdate}
	if v.phase < phaseDone {
		v.start = e.startSum()
	}
	b.receipt = b.receipt.add(v)
}
