package fleet

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/store/storetest"
)

// noAgents is a gateway that nobody has connected to.
type noAgents struct{}

func (noAgents) Broadcast(string) {}

func (noAgents) Standing() *protocol.Caller {
	return &protocol.Caller{
		Capabilities: func() json.RawMessage { return nil },
		Notify:       func(string, json.RawMessage) {},
	}
}

func newManager(t *testing.T) *Manager {
	return NewManager(t.Context(), Options{
		KV: storetest.Open(t, t.TempDir()),
		InProcess: map[string]*mcp.Server{
			"bank": mcp.NewServer(&mcp.Implementation{Name: "bank"}, nil),
			"shop": mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil),
		},
		Agents: noAgents{},
		Logger: slog.New(slog.DiscardHandler),
	})
}

// start activates a fleet, and waits for its servers.
func start(t *testing.T, m *Manager, settings string) *Fleet {
	t.Helper()
	cfg, err := config.Parse(settings)
	storetest.Must(t, err)
	f := m.Start(cfg, nil)
	m.Activate(f)
	t.Cleanup(f.Close)
	for _, s := range f.Servers {
		storetest.Must(t, s.Wait(t.Context()))
	}
	return f
}

func TestRetireEndsOnlyTheServersThatWereReplaced(t *testing.T) {
	m := newManager(t)
	first := start(t, m, "{}")
	same := start(t, m, "{}")
	first.Retire(t.Context())
	storetest.Must(t, same.Server("shop").Err())

	changed := start(t, m, "firewall: {max_result_bytes: 1000000}")
	same.Retain() // a request that never ends does not outlast the context
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	same.Retire(ended)
	if err := same.Server("shop").Wait(t.Context()); !fault.Is(err, fault.UpstreamUnavailable) {
		t.Errorf("a replaced server: %v", err)
	}
	storetest.Must(t, changed.Server("shop").Err())
}

func TestAServerOutlivesTwoReloadsForARequestOnTheFirstConfig(t *testing.T) {
	m := newManager(t)
	first := start(t, m, "{}")
	first.Retain()
	same := start(t, m, "{}")
	retired := make(chan struct{})
	go func() {
		defer close(retired)
		first.Retire(t.Context())
	}()
	start(t, m, "firewall: {max_result_bytes: 1000000}")
	same.Retire(t.Context())
	storetest.Must(t, first.Server("shop").Wait(t.Context()))

	first.Release()
	<-retired
	if err := first.Server("shop").Wait(t.Context()); !fault.Is(err, fault.UpstreamUnavailable) {
		t.Errorf("after the last request: %v", err)
	}
}

func TestAPrincipalHasItsOwnConnectionUntilItIsIdle(t *testing.T) {
	f := start(t, newManager(t), "{}")
	s := f.Server("shop")
	s.PerPrincipal = true
	connect := func(principal string) (*Connection, func()) {
		conn, release, err := s.Connect(principal)
		storetest.Must(t, err)
		return conn, release
	}

	first, releaseFirst := connect("ann")
	if other, _ := connect("bob"); other == first {
		t.Error("two principals share a connection")
	}
	s.pool.closeIfIdle("ann", first)
	second, releaseSecond := connect("ann")
	if second != first {
		t.Error("a connection in use was closed")
	}
	releaseFirst()
	releaseSecond()
	s.pool.closeIfIdle("ann", first)
	if third, _ := connect("ann"); third == first {
		t.Error("an idle connection was kept")
	}

	f.Close()
	if _, _, err := s.Connect("ann"); err == nil {
		t.Error("a closed fleet opened a connection")
	}
}

func TestAPanicForOneServerSparesTheOthers(t *testing.T) {
	var finished atomic.Int32
	start(t, newManager(t), "{}").Each(func(_ int, s *Server) {
		if s.ID == "bank" {
			panic("a bug")
		}
		finished.Add(1)
	})
	if got := finished.Load(); got != 1 {
		t.Errorf("the work finished for %d servers, want 1", got)
	}
}
