//go:build unix

package gateway

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/store/storetest"
)

// crasher is a server that dies of its first call. It prints that call then, and at each later start.
const crasher = `
if [ -s "$0" ]; then cat "$0" >&2; exit 1; fi
while read -r line; do
	id=${line#*\"id\":}
	case $line in
	*'"initialize"'*) result='{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"db"}}' ;;
	*tools/list*) result='{"tools":[{"name":"query","inputSchema":{"type":"object"}}]}' ;;
	*tools/call*) echo "${line#*arguments}" | tee "$0" >&2; exit 1 ;;
	*) continue ;;
	esac
	echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%,*},\"result\":$result}"
done`

func TestOnlyTheOwnerReadsAServersStandardError(t *testing.T) {
	const private = "merger"
	args, err := json.Marshal([]string{"-c", crasher, filepath.Join(t.TempDir(), "call")})
	storetest.Must(t, err)
	args = []byte(strings.ReplaceAll(string(args), "${", "$${")) // not variables of the config
	f := newFixture(t, fmt.Sprintf(`mcpServers: {db: {command: sh, args: %s, protocol_version: "2025-11-25"}}`, args))
	owner := f.current.Load().owner
	guest := &identity.Principal{Name: "guest", Tenant: identity.DefaultTenant, Permissions: owner.Permissions}

	crash := f.Execute(identity.With(t.Context(), guest), Call{ToolID: "db.query", Args: []byte(`{"q":"merger"}`)})
	wantFault(t, crash, "UPSTREAM_UNAVAILABLE", "(exit status 1); the gateway's log has its last output. The tool may")

	for _, who := range []*identity.Principal{guest, owner} {
		ctx := identity.With(t.Context(), who)
		for place, text := range map[string]string{
			"call":    f.Execute(ctx, Call{ToolID: "db.query"}).Text(),
			"hydrate": f.Hydrate(ctx, "db.query").Text(),
			"browse":  f.Browse(ctx, Query{Text: "query"}).Text(),
			"health":  fmt.Sprint(f.health(ctx, who)),
		} {
			if !strings.Contains(text, "exit status 1") || strings.Contains(text, private) != (who == owner) {
				t.Errorf("%s, for %s: %s", place, who.Name, text)
			}
		}
	}
	for _, event := range f.events() {
		event.Args = ""
		if text := fmt.Sprint(event); strings.Contains(text, private) {
			t.Errorf("an event has it: %s", text)
		}
	}
}
