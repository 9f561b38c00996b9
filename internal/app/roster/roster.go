// Package roster keeps, in the store, how the servers are at each gateway that serves
// agents. A dashboard is another process, whose own copies of the servers may fare differently.
//
// A gateway runs [Roster.Publish], and the dashboard calls [Roster.List].
package roster

import (
	"context"
	"crypto/rand"
	"os"
	"slices"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/store"
)

const (
	// heartbeat is how often a gateway says that it is still there.
	heartbeat = time.Minute
	// missedBeats without a word mean that it has been killed.
	missedBeats = 3
	// settleTime lets servers that start together be reported together, and keeps the write off a gateway's start.
	settleTime = 500 * time.Millisecond
	// keepTime is how long a gateway that has ended stays on the list.
	keepTime = 24 * time.Hour
	// farewellTimeout bounds the wait to note the end.
	farewellTimeout = time.Second
)

// The states of a server.
const (
	Up       = "up"
	Starting = "starting"
	Down     = "down"
)

// A Gateway is one process that serves agents, or did.
type Gateway struct {
	Host    string    `json:"host"`
	PID     int       `json:"pid"`
	Config  string    `json:"config,omitempty"`
	Started time.Time `json:"started"`
	// Updated is when it was last heard of.
	Updated time.Time `json:"updated"`
	Ended   bool      `json:"ended,omitempty"`
	Servers []Server  `json:"servers"`
}

// A Server is how one server is at one gateway.
type Server struct {
	Name  string `json:"name"`
	State string `json:"state"`
	Tools int    `json:"tools"`
	// LastError is why it was last down, even if it is up now. It has none of the server's standard error.
	LastError   string    `json:"last_error,omitempty"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
}

// A Roster is safe for concurrent use.
type Roster struct {
	kv      store.KV
	rows    *store.Table[Gateway]
	changed chan struct{}
}

// New returns the roster in kv.
func New(kv store.KV) *Roster {
	return &Roster{
		kv:      kv,
		rows:    store.NewTable(kv, store.TableOptions[Gateway]{Name: "gateways", Format: 1}),
		changed: make(chan struct{}, 1),
	}
}

// NoteChange makes Publish look at the servers again.
func (r *Roster) NoteChange() { wait.Wake(r.changed) }

// Publish keeps this process on the roster until ctx ends. look returns the
// servers as they are now, with LastError set for those that are down.
func (r *Roster) Publish(ctx context.Context, config string, look func() []Server) {
	host, _ := os.Hostname()
	self := Gateway{Host: host, PID: os.Getpid(), Config: config, Started: time.Now().UTC()}
	key := rand.Text()
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for timer := time.After(settleTime); ; {
		select {
		case <-r.changed:
			self.Servers = withHistory(look(), self.Servers) // now, since a crash may be over by the next write
			if timer == nil {
				timer = time.After(settleTime)
			}
			continue
		case <-timer:
			timer = nil
		case <-beat.C:
		case <-ctx.Done():
			if !self.Updated.IsZero() {
				self.Ended = true
				last, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTimeout)
				defer cancel()
				r.save(last, key, &self)
			}
			return
		}
		if self.Updated.IsZero() {
			r.sweep(ctx)
		}
		self.Servers = withHistory(look(), self.Servers)
		r.save(ctx, key, &self)
	}
}

// withHistory lets each server keep its last error, and the time at which that began.
func withHistory(now, before []Server) []Server {
	earlier := map[string]Server{}
	for _, s := range before {
		earlier[s.Name] = s
	}
	for i := range now {
		s, was := &now[i], earlier[now[i].Name]
		isSameOutage := was.State == Down && was.LastError == s.LastError
		if s.LastError == "" || isSameOutage {
			s.LastError, s.LastErrorAt = was.LastError, was.LastErrorAt
		} else {
			s.LastErrorAt = time.Now().UTC()
		}
	}
	return now
}

// save reports no failure: the next heartbeat tries again, and meanwhile the row says how old it is.
func (r *Roster) save(ctx context.Context, key string, self *Gateway) {
	self.Updated = time.Now().UTC()
	var b store.Batch
	if r.rows.Append(&b, identity.DefaultTenant, key, *self) == nil {
		_ = r.kv.Commit(ctx, b)
	}
}

// sweep removes the gateways that are long gone. What it fails to is left for the next one that starts.
func (r *Roster) sweep(ctx context.Context) {
	for row, err := range r.rows.Scan(ctx, identity.DefaultTenant, store.Query{}) {
		var b store.Batch
		if err == nil && time.Since(row.Value.Updated) > keepTime && r.rows.Delete(&b, row) == nil {
			_ = r.kv.Commit(ctx, b)
		}
	}
}

// List returns the gateways that are running, the newest first. If none is, it returns the one that ended last, if any.
func (r *Roster) List(ctx context.Context) (running []Gateway, err error) {
	var last []Gateway
	for row, err := range r.rows.Scan(ctx, identity.DefaultTenant, store.Query{}) {
		if err != nil {
			return nil, err
		}
		g := row.Value
		g.Ended = g.Ended || time.Since(g.Updated) > missedBeats*heartbeat
		switch {
		case !g.Ended:
			running = append(running, g)
		case last == nil || g.Updated.After(last[0].Updated):
			last = []Gateway{g}
		}
	}
	if running == nil {
		return last, nil
	}
	slices.SortFunc(running, func(a, b Gateway) int { return b.Started.Compare(a.Started) })
	return running, nil
}
