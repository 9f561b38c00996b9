package authn

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"contextweaver/internal/base/identity"
)

func TestLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Limiter
		expect := func(tenant string, perMinute, allowed int, wait time.Duration) {
			t.Helper()
			who := &identity.Principal{Name: "ada", Tenant: tenant, CallsPerMinute: perMinute}
			for i := range allowed {
				if l.Allow(who) != 0 {
					t.Fatalf("call %d of %d was refused", i+1, allowed)
				}
			}
			if got := l.Allow(who); got != wait {
				t.Fatalf("told to wait %v, want %v", got, wait)
			}
		}
		expect("acme", 0, 1000, 0)
		expect("acme", 6, 6, 10*time.Second)
		expect("globex", 6, 6, 10*time.Second)
		time.Sleep(10 * time.Second)
		expect("acme", 6, 1, 10*time.Second)
		expect("acme", 60, 0, time.Second) // a new rate refills nothing
		time.Sleep(30 * time.Second)
		expect("acme", 2, 2, 30*time.Second)
	})
}

func TestLimiterIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Limiter
		for i := range maxBuckets + 1 {
			if refused := l.Allow(&identity.Principal{Name: strconv.Itoa(i), CallsPerMinute: 1}) > 0; refused != (i == maxBuckets) {
				t.Fatalf("principal %d: refused is %v", i, refused)
			}
		}
		time.Sleep(61 * time.Second)
		if wait := l.Allow(&identity.Principal{Name: "late", CallsPerMinute: 1}); wait != 0 || len(l.buckets) != 1 {
			t.Errorf("told to wait %v, with %d buckets", wait, len(l.buckets))
		}
	})
}
