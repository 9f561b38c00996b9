package outbound

import (
	"testing"
	"testing/synctest"

	"contextweaver/internal/mcp/protocol"
)

// expectPing skips cancellations, and returns the request with that method.
func (p *peer) expectPing(method string) protocol.Message {
	p.t.Helper()
	m := p.expect()
	for m.Method == protocol.Cancelled {
		m = p.expect()
	}
	wantContains(p.t, m.Method, method)
	return m
}

func TestTimeoutsDoNotEndAServerThatAnswersAPing(t *testing.T) {
	for name, test := range map[string]struct{ version, method, answer string }{
		"answered": {protocol.LastLegacy, protocol.Ping, `"result":{}`},
		"refused":  {protocol.LastLegacy, protocol.Ping, `"error":{"code":-32601,"message":"no"}`},
		"modern":   {protocol.FirstModern, protocol.Discover, `"result":{}`},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				conn, p := openPeer(t, test.version)
				var calls []<-chan outcome
				for range maxTimeouts {
					calls = append(calls, startCall(t.Context(), conn, "slow"))
					p.expect("slow")
				}
				ping := p.expectPing(test.method)
				p.send(`{"jsonrpc":"2.0","id":%s,%s}`, ping.ID, test.answer)
				for _, done := range calls {
					wantError(t, receive(t, done).err, ErrTimeout)
				}
				must(t, conn.Err())
			})
		})
	}
}
