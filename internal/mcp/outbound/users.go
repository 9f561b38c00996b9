package outbound

import (
	"sync/atomic"

	"contextweaver/internal/base/identity"
)

// users notes whether a connection has carried the calls of more than one principal.
type users struct {
	first   atomic.Pointer[user]
	several atomic.Bool
}

// A user is a principal. The zero value is the local owner.
type user struct{ tenant, name string }

// add notes a call by who, which is nil for the local owner.
func (u *users) add(who *identity.Principal) {
	var caller user
	if who != nil {
		caller = user{who.Tenant, who.Name}
	}
	u.first.CompareAndSwap(nil, &caller)
	if *u.first.Load() != caller {
		u.several.Store(true)
	}
}
