package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"contextweaver/internal/base/version"
	"contextweaver/internal/search/embedding/bert"
)

const (
	maxWeightsBytes = 4 << 30
	maxRedirects    = 10
)

var (
	errNotFound = errors.New("not found on the hub; check the model's name")
	hashPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// A client reads the files of one revision of one model.
type client struct {
	endpoint       *url.URL
	token          string
	name, revision string
	transport      *http.Transport
}

func newClient(name string) (*client, error) {
	if isOn("HF_HUB_OFFLINE") {
		return nil, errors.New("HF_HUB_OFFLINE forbids a download; unset it")
	}
	endpoint, err := url.Parse(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"))
	if err != nil || endpoint.Host == "" {
		return nil, errors.New("HF_ENDPOINT is not an http or https URL")
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true}
	c := &client{endpoint: endpoint, token: token(), name: name, revision: "main", transport: transport}
	if name == Default {
		c.revision = defaultRevision
	}
	return c, nil
}

// RoundTrip gives the token to the hub alone. Large files come by a redirect from another host.
func (c *client) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", version.Name+"/"+version.Number)
	request.Header.Del("Referer")
	if c.token != "" && request.URL.Scheme == c.endpoint.Scheme && request.URL.Host == c.endpoint.Host {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	return c.transport.RoundTrip(request)
}

func (c *client) request(ctx context.Context, method, name string) (*http.Response, error) {
	address := c.endpoint.JoinPath(c.name, "resolve", c.revision, name)
	request, err := http.NewRequestWithContext(ctx, method, address.String(), nil)
	if err != nil {
		return nil, err
	}
	redirect := func(next *http.Request, via []*http.Request) error {
		// The hub states a large file's hash on the redirect. The storage behind it has tags of its own.
		described := method == http.MethodHead && next.Response.Header.Get("X-Linked-Size") != ""
		if described {
			return http.ErrUseLastResponse
		}
		if len(via) > maxRedirects {
			return errors.New("too many redirects")
		}
		return nil
	}
	response, err := (&http.Client{Transport: c, CheckRedirect: redirect}).Do(request)
	if failure, hasURL := errors.AsType[*url.Error](err); hasURL { // which may be signed
		return nil, fmt.Errorf("no answer from %s: %w", c.endpoint.Host, failure.Err)
	}
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	response.Body.Close()
	switch response.StatusCode {
	case http.StatusNotFound:
		return nil, fmt.Errorf("%s: %w", name, errNotFound)
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, fmt.Errorf("the hub refuses %s (status %d); check the model's name, and HF_TOKEN", name, response.StatusCode)
	}
	return nil, fmt.Errorf("the hub answers %s with status %d; try again later", name, response.StatusCode)
}

// describe asks for a file's size and hash. The first answer fixes the revision for all later requests.
func (c *client) describe(ctx context.Context, name string) (file, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout("HF_HUB_ETAG_TIMEOUT"))
	defer cancel()
	response, err := c.request(ctx, http.MethodHead, name)
	if err != nil {
		return file{}, err
	}
	defer response.Body.Close()
	header := response.Header
	if commit := header.Get("X-Repo-Commit"); hashPattern.MatchString(commit) {
		c.revision = commit
	}
	tag := cmp.Or(header.Get("X-Linked-Etag"), header.Get("Etag"))
	f := file{Name: name, Hash: strings.Trim(strings.TrimPrefix(tag, "W/"), `"`)}
	f.Size, err = strconv.ParseInt(cmp.Or(header.Get("X-Linked-Size"), header.Get("Content-Length")), 10, 64)
	if err != nil || !hashPattern.MatchString(f.Hash) {
		return f, fmt.Errorf("the hub gives no size and hash for %s; check HF_ENDPOINT and your proxy", name)
	}
	limit := int64(bert.MaxSettingsBytes)
	if name == bert.WeightsFile {
		limit = maxWeightsBytes
	}
	if f.Size > limit {
		return f, fmt.Errorf("%s is over %d MiB", name, limit>>20)
	}
	return f, nil
}

// download saves a file in dir. It gives up when the hub falls silent, however long the whole takes.
func (c *client) download(ctx context.Context, f file, dir string, progress io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience := timeout("HF_HUB_DOWNLOAD_TIMEOUT")
	stall := time.AfterFunc(patience, func() {
		cancel(fmt.Errorf("nothing came for %s; try again, or raise HF_HUB_DOWNLOAD_TIMEOUT", patience))
	})
	defer stall.Stop()
	response, err := c.request(ctx, http.MethodGet, f.Name)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	meter := newMeter(progress, f)
	defer meter.finish()
	return f.save(dir, io.TeeReader(response.Body, counter(func(bytes int) {
		stall.Reset(patience)
		meter.add(bytes)
	})))
}

// A counter is a writer that is told only how much was written.
type counter func(bytes int)

func (count counter) Write(p []byte) (int, error) {
	count(len(p))
	return len(p), nil
}
