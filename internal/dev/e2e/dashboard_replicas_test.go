package e2e

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/store/postgres/pgtest"
)

var approvalID = regexp.MustCompile(`approve ([\w-]+)`)

// startReplicas returns two gateways on one PostgreSQL, which hold each deployment.
func startReplicas(t *testing.T) []*testbed.HTTPServer {
	config := testbed.With(teamConfig(t), "store", object{"url": pgtest.Start(t).URL})
	config["policies"] = []object{{"name": "Second look", "tools": []string{"mock.deploy"}, "decision": "review"}}
	return []*testbed.HTTPServer{testbed.ServeHTTP(t, t.TempDir(), config), testbed.ServeHTTP(t, t.TempDir(), config)}
}

func TestASessionSpansReplicasBehindATLSProxyAndEndsOnAll(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	replicas := startReplicas(t)
	var turn atomic.Int64
	var issued atomic.Pointer[http.Cookie]
	proxy := httptest.NewTLSServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			if !strings.HasSuffix(r.In.URL.Path, ".css") && !strings.HasSuffix(r.In.URL.Path, ".ico") {
				turn.Add(1) // so that each page comes from the other replica
			}
			target, _ := url.Parse(replicas[turn.Load()%2].Base)
			r.SetURL(target)
			r.SetXForwarded()
			r.Out.Host = r.In.Host
		},
		ModifyResponse: func(response *http.Response) error {
			for _, cookie := range response.Cookies() {
				issued.CompareAndSwap(nil, cookie)
			}
			return nil
		},
	})
	defer proxy.Close()
	ada := connectAs(t, replicas[0], "ada")
	id := approvalID.FindStringSubmatch(ada.Execute("mock.deploy", nil).Refused("APPROVAL_REQUIRED"))[1]

	b.signIn(proxy.URL+"/dashboard/approvals?from=mail", "ada")
	b.want(pageText, id)
	b.press(200, "Approve once")
	b.want(pageText, "Call "+id+" of mock.deploy was approved by ada")
	ada.Execute("mock.deploy", nil).OK("deploy got")

	cookie := issued.Load()
	if !cookie.Secure || strings.Contains(cookie.Value, token("ada")) {
		t.Errorf("the cookie is %v", cookie)
	}
	wantOfCopy := func(want int) {
		t.Helper()
		for range replicas {
			if status, _ := get(t, proxy.Client(), proxy.URL+"/dashboard/calls", "Cookie", cookie.Name+"="+cookie.Value); status != want {
				t.Errorf("a copy of the cookie got %d, want %d", status, want)
			}
		}
	}
	wantOfCopy(http.StatusOK)
	b.visit(200, "calls")
	b.press(401, "Sign out")
	wantOfCopy(http.StatusUnauthorized)
}

func TestOfTwoAnswersAtOnceOnlyTheWinnerIsOnRecord(t *testing.T) {
	t.Parallel()
	replicas := startReplicas(t)
	ada := connectAs(t, replicas[0], "ada")
	for cost := range 10 {
		id := approvalID.FindStringSubmatch(ada.Execute("mock.deploy", object{"monthly_cost": cost}).Refused("APPROVAL_REQUIRED"))[1]
		statuses := make([]int, 2)
		var racing sync.WaitGroup
		for i, verb := range []string{"approve", "deny"} {
			racing.Go(func() { statuses[i] = post(t.Context(), replicas[i].Base+"/dashboard/approvals/"+id+"/"+verb, "ada") })
		}
		racing.Wait()
		winner := slices.Index(statuses, http.StatusSeeOther)
		if winner < 0 || statuses[1-winner] != http.StatusConflict {
			t.Fatalf("the answers got %v", statuses)
		}
		_, page := get(t, http.DefaultClient, replicas[1].Base+"/dashboard/audit?q="+id, "Authorization", "Bearer "+token("ada"))
		recorded := []int{strings.Count(page, "ada approved a call"), strings.Count(page, "ada denied a call")}
		if recorded[winner] != 1 || recorded[1-winner] != 0 {
			t.Errorf("the answers got %v, and are on record %v times", statuses, recorded)
		}
	}
}

// post returns the status of a principal's POST, or 0. It follows no redirect.
func post(ctx context.Context, link, name string) int {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, link, nil)
	request.Header.Set("Authorization", "Bearer "+token(name))
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}
