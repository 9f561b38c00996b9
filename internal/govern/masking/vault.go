package masking

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"contextweaver/internal/base/fault"
)

const (
	keyFile  = "placeholder.key"
	keyBytes = 32
	idBytes  = 10

	// generationBytes is how much of the latest secrets a vault is sure to keep. It holds at most twice that.
	generationBytes = 8 << 20
	// entryOverhead is about the memory that a secret takes beside its value.
	entryOverhead = 300
	// maxRestored bounds the values that are looked for in every result because they have been restored.
	maxRestored = 32
)

// A Vault keeps masked values, in memory only. It is safe for concurrent use.
type Vault struct {
	key func() []byte

	mu         sync.Mutex
	young, old map[holder]*entry
	youngBytes int

	// restored are the values that were last sent to a server, which may now return them without their context.
	restored atomic.Pointer[[]literal]
}

// A holder is a principal who was given a placeholder.
type holder struct{ tenant, principal, placeholder string }

type entry struct {
	literal
	servers []string // that have returned it
}

// NewVault returns an empty vault. Ids are keyed with a file in stateDir, so
// that all processes there agree on them, and no export can be searched for a guess.
// If stateDir is "", the key is this process's alone.
func NewVault(stateDir string) *Vault {
	if stateDir == "" {
		return &Vault{key: sync.OnceValue(newKey)}
	}
	return &Vault{key: sync.OnceValue(func() []byte { return loadKey(filepath.Join(stateDir, keyFile)) })}
}

func newKey() []byte {
	key := make([]byte, keyBytes)
	_, _ = rand.Read(key) // never fails
	return key
}

// loadKey returns the key in a file, which it makes if need be. Failing that, a key for this process alone will do.
func loadKey(path string) []byte {
	if key, err := os.ReadFile(path); err == nil && len(key) == keyBytes {
		return key
	}
	fresh := newKey()
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	draft := path + "." + rand.Text()
	defer os.Remove(draft)
	if os.WriteFile(draft, fresh, 0o600) == nil {
		_ = os.Link(draft, path) // Unlike a rename, it leaves alone the key of a process that came first.
	}
	if key, err := os.ReadFile(path); err == nil && len(key) == keyBytes {
		return key
	}
	return fresh
}

// keep returns the placeholder of a value, and remembers where it may be restored.
func (v *Vault) keep(scope Scope, kind string, value []byte) (placeholder string) {
	mac := hmac.New(sha256.New, v.key())
	mac.Write(value)
	id := strings.ToLower(base32.StdEncoding.EncodeToString(mac.Sum(nil)[:idBytes]))
	placeholder = placeholderStart + kind + ":" + id + "]"
	if scope == (Scope{}) {
		return placeholder
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	h := holder{scope.Tenant, scope.Principal, placeholder}
	e := v.use(h)
	if e == nil {
		e = &entry{literal: literal{bytes.Clone(value), kind}}
		v.put(h, e)
	}
	if !slices.Contains(e.servers, scope.Server) {
		e.servers = append(e.servers, scope.Server)
	}
	return placeholder
}

// use returns an entry, or nil, and makes it one of the latest. The caller holds mu.
func (v *Vault) use(h holder) *entry {
	e := v.young[h]
	if e == nil && v.old[h] != nil {
		e = v.old[h]
		v.put(h, e)
	}
	return e
}

func (v *Vault) put(h holder, e *entry) {
	if v.young == nil || v.youngBytes >= generationBytes {
		v.old, v.young, v.youngBytes = v.young, map[holder]*entry{}, 0
	}
	v.young[h] = e
	v.youngBytes += len(e.value) + entryOverhead
}

func (v *Vault) restore(scope Scope, placeholder string) ([]byte, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	e := v.use(holder{scope.Tenant, scope.Principal, placeholder})
	switch {
	case e == nil:
		return nil, fault.New(fault.ArgsInvalid, "%s stands for a secret whose value this gateway does not hold: it has "+
			"restarted or forgotten it, or gave the placeholder to someone else. The tool did not run. "+
			"Read the secret from the server %s again, and then repeat the call.", placeholder, scope.Server)
	case !slices.Contains(e.servers, scope.Server):
		return nil, fault.New(fault.PermissionDenied, "%s stands for a secret from the server %s, and goes to no other. "+
			"The tool did not run. Leave the placeholder out, or ask the user to give %s the secret.",
			placeholder, e.servers[0], scope.Server)
	}
	others := slices.DeleteFunc(slices.Clone(v.restoredValues()), func(l literal) bool { return bytes.Equal(l.value, e.value) })
	restored := others[max(len(others)+1-maxRestored, 0):]
	restored = append(restored, e.literal)
	v.restored.Store(&restored)
	return e.value, nil
}

func (v *Vault) restoredValues() []literal {
	if restored := v.restored.Load(); restored != nil {
		return *restored
	}
	return nil
}
