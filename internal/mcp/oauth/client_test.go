package oauth

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"contextweaver/internal/mcp/oauth/oauthtest"
	"contextweaver/internal/mcp/outbound"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv("OAUTH_TEST_RACER"); dir != "" {
		race(Options{StateDir: dir, URL: os.Args[1]})
		return
	}
	m.Run()
}

// race makes eight calls at once for each line of input, and prints how they went.
func race(opts Options) {
	client := Client(opts)
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		var calls sync.WaitGroup
		errs := make([]error, 8)
		for i := range errs {
			calls.Go(func() { _, errs[i] = post(context.Background(), client, opts.URL) })
		}
		calls.Wait()
		fmt.Println(errors.Join(errs...))
	}
}

func post(ctx context.Context, client *http.Client, url string) (string, error) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader("payload"))
	req.Header.Set("X-Key", "configured")
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return "", errors.New(resp.Status)
	}
	return string(body), err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), oauthtest.Secret) {
		t.Fatalf("want an error with %q and no secret, got %v", part, err)
	}
}

type rig struct {
	*oauthtest.Server
	t      *testing.T
	opts   Options
	client *http.Client
}

func newRig(t *testing.T, opts oauthtest.Options) *rig {
	r := &rig{t: t, Server: oauthtest.Start(t, opts)}
	r.opts = Options{StateDir: t.TempDir(), Server: "crm", URL: r.URL, Headers: map[string]string{"x-key": "configured"}}
	r.client = Client(r.opts)
	return r
}

func (r *rig) login(opts LoginOptions) error {
	if opts.Visit == nil {
		opts.Visit = func(page string) { go oauthtest.Browse(page) }
	}
	return Login(r.t.Context(), r.opts, opts)
}

func signedIn(t *testing.T, opts oauthtest.Options) *rig {
	r := newRig(t, opts)
	must(t, r.login(LoginOptions{}))
	return r
}

func (r *rig) call() error {
	_, err := post(r.t.Context(), r.client, r.URL)
	return err
}

// age leaves the stored token ten seconds of its hour.
func (r *rig) age() {
	g, err := fileOf(r.opts).read()
	must(r.t, err)
	g.Obtained, g.Expiry = time.Now().Add(-time.Hour), time.Now().Add(10*time.Second)
	must(r.t, fileOf(r.opts).write(g))
}

func (r *rig) wantRefreshes(want int) {
	r.t.Helper()
	if got := r.Refreshes(); got != want {
		r.t.Fatalf("%d refreshes, want %d", got, want)
	}
}

func TestSignedOutUntilLoginAndAfterRevocation(t *testing.T) {
	r := newRig(t, oauthtest.Options{})
	for round := range 2 {
		for range 3 {
			err := r.call()
			wantError(t, err, "`contextweaver login crm`")
			if !errors.Is(err, outbound.ErrNotSent) {
				t.Errorf("%v is not ErrNotSent", err)
			}
		}
		r.wantRefreshes(round)
		must(t, r.login(LoginOptions{}))
		must(t, r.call())
		r.Expire(true)
	}
}

func TestResendsTheBodyOnce(t *testing.T) {
	var arrivals atomic.Int32
	r := signedIn(t, oauthtest.Options{Resource: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if arrivals.Add(1) > 1 {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.Copy(w, r.Body)
	})})
	r.Expire(false)
	if body, err := post(t.Context(), r.client, r.URL); body != "payload" {
		t.Fatalf("got %q, %v", body, err)
	}
	wantError(t, r.call(), "login crm")
	if arrivals.Load() != 3 {
		t.Errorf("%d requests arrived, want 3", arrivals.Load())
	}
}

func TestProcessesShareOneRefresh(t *testing.T) {
	r := signedIn(t, oauthtest.Options{OnToken: func(http.ResponseWriter, *http.Request) bool {
		time.Sleep(20 * time.Millisecond) // so that all racers arrive meanwhile
		return false
	}})
	var inputs []io.Writer
	var outputs []*bufio.Scanner
	for range 4 {
		racer := exec.CommandContext(t.Context(), os.Args[0], r.URL)
		racer.Env = append(os.Environ(), "OAUTH_TEST_RACER="+r.opts.StateDir, "GORACE=halt_on_error=1")
		input, _ := racer.StdinPipe()
		output, _ := racer.StdoutPipe()
		must(t, racer.Start())
		t.Cleanup(func() { _ = racer.Wait() })
		inputs, outputs = append(inputs, input), append(outputs, bufio.NewScanner(output))
	}
	for round := 1; round <= 10; round++ {
		if round%2 == 0 {
			r.age()
		} else {
			r.Expire(false)
		}
		for _, input := range inputs {
			fmt.Fprintln(input)
		}
		for _, output := range outputs {
			output.Scan()
			if output.Text() != "<nil>" {
				t.Fatalf("round %d: %q", round, output.Text())
			}
		}
		r.wantRefreshes(round)
	}
}

func TestCancelledCallKeepsTheRotatedToken(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	returned := make(chan struct{})
	r := signedIn(t, oauthtest.Options{OnToken: func(_ http.ResponseWriter, r *http.Request) bool {
		if r.FormValue("grant_type") == "refresh_token" {
			cancel()
			<-returned
		}
		return false
	}})
	r.Expire(false)
	_, err := post(ctx, r.client, r.URL)
	close(returned)
	wantError(t, err, context.Canceled.Error())
	r.client = Client(r.opts)
	must(t, r.call())
	r.wantRefreshes(1)
}

func TestOutageOfTheAuthorizationServerLosesNothing(t *testing.T) {
	var down atomic.Bool
	r := signedIn(t, oauthtest.Options{OnToken: func(w http.ResponseWriter, _ *http.Request) bool {
		if down.Load() {
			http.Error(w, oauthtest.Secret, http.StatusServiceUnavailable)
		}
		return down.Load()
	}})
	down.Store(true)
	r.age()
	must(t, r.call())
	r.Expire(false)
	wantError(t, r.call(), "HTTP 503")
	down.Store(false)
	r.client = Client(r.opts)
	must(t, r.call())
}

func TestCredentialsStayAtTheirOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if back := r.FormValue("back"); back != "" {
			http.Redirect(w, r, back, http.StatusTemporaryRedirect)
		}
		fmt.Fprint(w, r.Header.Get("Authorization"), r.Header.Get("X-Key"))
	}))
	defer other.Close()
	r := signedIn(t, oauthtest.Options{Resource: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		}
	})})
	for url, want := range map[string]string{other.URL: "configured", r.URL + "?to=" + other.URL: "", r.URL + "?to=/mcp/": ""} {
		if seen, err := post(t.Context(), r.client, url); seen != want || err != nil {
			t.Errorf("%s saw %q, %v", url, seen, err)
		}
	}
	_, err := post(t.Context(), r.client, r.URL+"?to="+other.URL+"?back="+r.URL)
	wantError(t, err, "401")
}

func TestTokenIsNotUsedForOtherCredentialsOrURLs(t *testing.T) {
	r := signedIn(t, oauthtest.Options{})
	r.client = Client(Options{StateDir: r.opts.StateDir, URL: r.URL, Headers: map[string]string{"authorization": "Bearer mine"}})
	wantError(t, r.call(), "401")
	r.client = Client(Options{StateDir: r.opts.StateDir, Server: "crm", URL: r.URL + "/"})
	wantError(t, r.call(), "not signed in")
}

func TestErrorPageDoesNotEchoTheToken(t *testing.T) {
	r := signedIn(t, oauthtest.Options{Resource: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "no: "+r.Header.Get("Authorization"), http.StatusForbidden)
	})})
	resp, err := r.client.Get(r.URL)
	must(t, err)
	defer resp.Body.Close()
	if page, _ := io.ReadAll(resp.Body); string(page) != "no: Bearer ***\n" {
		t.Errorf("the page is %q", page)
	}
}

func TestStoredFile(t *testing.T) {
	r := signedIn(t, oauthtest.Options{})
	path := string(fileOf(r.opts))
	for _, name := range []string{path, filepath.Dir(path)} {
		info, err := os.Stat(name)
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %s", name, info.Mode())
		}
	}
	must(t, os.WriteFile(path, []byte(`{"access_token": "s3cret`), 0o600))
	wantError(t, r.call(), "damaged")
	must(t, r.login(LoginOptions{}))

	const newer = `{"version": 2, "access_token": {"value": "s3cret"}}`
	must(t, os.WriteFile(path, []byte(newer), 0o600))
	wantError(t, r.call(), "newer")
	wantError(t, r.login(LoginOptions{}), "newer")
	if data, _ := os.ReadFile(path); string(data) != newer {
		t.Errorf("the file became %s", data)
	}
}

func TestShortLivedTokenIsNotDueAtOnce(t *testing.T) {
	if g := (grant{RefreshToken: "r", Obtained: time.Now(), Expiry: time.Now().Add(45 * time.Second)}); g.due() {
		t.Error("it would be renewed for every call")
	}
}
