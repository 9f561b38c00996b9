package authn

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"contextweaver/internal/base/identity"
)

const (
	// maxBuckets bounds the limited principals that have called in the last minute.
	maxBuckets = 100_000
	sweepPause = 10 * time.Second
)

// A Limiter keeps a token bucket for each principal, which holds a minute's
// calls. It knows principals by tenant and name, so it outlives a config.
// Its zero value is ready, and it is safe for concurrent use.
type Limiter struct {
	mu      sync.Mutex
	buckets map[bucketKey]*rate.Limiter
	swept   time.Time
}

type bucketKey struct{ tenant, name string }

// Allow counts a call and returns 0, or else says how long to wait. A refused call costs nothing.
func (l *Limiter) Allow(who *identity.Principal) (retryAfter time.Duration) {
	if who.CallsPerMinute <= 0 {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	l.sweep(now)
	key := bucketKey{who.Tenant, who.Name}
	perSecond := rate.Limit(who.CallsPerMinute) / 60
	bucket := l.buckets[key]
	switch {
	case bucket == nil && len(l.buckets) >= maxBuckets:
		return sweepPause // evicting a bucket would lift its limit
	case bucket == nil:
		bucket = rate.NewLimiter(perSecond, who.CallsPerMinute)
		l.buckets[key] = bucket
	case bucket.Burst() != who.CallsPerMinute: // the config has changed
		bucket.SetLimitAt(now, perSecond)
		bucket.SetBurstAt(now, who.CallsPerMinute)
	}
	if bucket.AllowN(now, 1) {
		return 0
	}
	wait := time.Duration((1 - bucket.TokensAt(now)) / float64(perSecond) * float64(time.Second))
	return (wait + time.Millisecond - 1).Truncate(time.Millisecond)
}

// sweep forgets the full buckets, which are as good as new.
func (l *Limiter) sweep(now time.Time) {
	if l.buckets == nil {
		l.buckets = map[bucketKey]*rate.Limiter{}
	}
	if now.Sub(l.swept) >= sweepPause {
		l.swept = now
		maps.DeleteFunc(l.buckets, func(_ bucketKey, b *rate.Limiter) bool {
			return b.TokensAt(now) >= float64(b.Burst())
		})
	}
}
