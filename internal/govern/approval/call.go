package approval

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/govern/policy"
)

// maxDepth is how deep arguments are put in order. Below it they must match byte for byte.
const maxDepth = 128

// A Call is one that a policy holds for review.
type Call struct {
	Who         *identity.Principal
	ToolID      string
	Fingerprint string          // of the config of the tool's server
	Args        json.RawMessage // exact; only their hash is stored
	Shown       string          // the arguments for a person: masked, and at most 64 KiB
	Cut         bool            // Shown leaves out a part of the arguments
	Intent      string          // masked; a repeat of the call may give another
	Verdict     policy.Verdict
}

func (c Call) pending(id string, now time.Time) Approval {
	return Approval{
		ID:            id,
		State:         Pending,
		Tenant:        c.Who.Tenant,
		Workspace:     c.Who.Workspace,
		Principal:     c.Who.Name,
		ToolID:        c.ToolID,
		Args:          c.Shown,
		Cut:           c.Cut,
		Intent:        c.Intent,
		Policy:        c.Verdict.Policy,
		PolicyVersion: c.Verdict.Version,
		Reason:        c.Verdict.Reason,
		Created:       now.UTC(),
		Expires:       now.Add(pendingTTL).UTC(),
	}
}

// digest identifies a call among its principal's. It covers all that an approval is bound to, so a
// change to the arguments, the server's config or the policy needs a new approval.
func (c Call) digest() string {
	text := fmt.Appendf(nil, "%q%q%q%q%d ", c.Who.Workspace, c.ToolID, c.Fingerprint, c.Verdict.Policy, c.Verdict.Version)
	switch {
	case len(c.Args) == 0:
		text = append(text, "{}"...)
	case rawjson.Valid(c.Args):
		text = appendCanonical(text, bytes.TrimSpace(c.Args), 0)
	default:
		text = append(append(text, '!'), c.Args...)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// appendCanonical writes a value without regard to key order, white space and escapes. Numbers keep
// their spelling and repeated keys their order, since a server may tell those apart.
func appendCanonical(dst, value []byte, depth int) []byte {
	switch kind := rawjson.Kind(value); {
	case depth > maxDepth:
		return append(dst, value...)
	case kind == '{':
		return appendObject(dst, value, depth)
	case kind == '[':
		dst = append(dst, '[')
		for element := range rawjson.Elements(value) {
			dst = append(appendCanonical(dst, element, depth+1), ',')
		}
		return append(dst, ']')
	case kind == '"':
		if text := rawjson.Unquote(value); !lossy(text) {
			return rawjson.AppendString(dst, text)
		}
	}
	return append(dst, value...)
}

func appendObject(dst, object []byte, depth int) []byte {
	type member struct{ key, value []byte }
	var members []member
	for key, value := range rawjson.Members(object) {
		if lossy(key) {
			return append(dst, object...)
		}
		members = append(members, member{bytes.Clone(key), value})
	}
	slices.SortStableFunc(members, func(a, b member) int { return bytes.Compare(a.key, b.key) })
	dst = append(dst, '{')
	for _, m := range members {
		dst = append(rawjson.AppendString(dst, m.key), ':')
		dst = append(appendCanonical(dst, m.value, depth+1), ',')
	}
	return append(dst, '}')
}

// lossy reports whether different strings could have been decoded to text.
func lossy(text []byte) bool { return bytes.ContainsRune(text, utf8.RuneError) }
