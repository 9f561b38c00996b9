package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"contextweaver/internal/base/atomicfile"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"
)

const (
	formatVersion = 1
	maxMargin     = time.Minute // a token is renewed at most this long before it expires
	lockPoll      = 10 * time.Millisecond
	lockTimeout   = tokenTimeout + 5*time.Second // outlasts the holder's refresh
)

var (
	errSignedOut   = errors.New("not signed in")
	errNewerFormat = errors.New("was written by a newer contextweaver; upgrade to use it")
)

// A grant is a server's tokens, and all that it takes to renew them.
type grant struct {
	Version int `json:"version"`

	Resource     string           `json:"resource"`
	TokenURL     string           `json:"token_url"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	// OmitResource is set for a server without metadata, whose provider may refuse that parameter.
	OmitResource bool `json:"omit_resource,omitempty"`
	// AddedScopes are those of LoginOptions.AddScopes.
	AddedScopes []string `json:"added_scopes,omitempty"`

	AccessToken  string    `json:"access_token"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Obtained     time.Time `json:"obtained"`
	Expiry       time.Time `json:"expiry,omitzero"` // zero: not known
}

// with returns the grant with new tokens. A server that does not rotate refresh tokens sends none.
func (g grant) with(token *oauth2.Token) *grant {
	g.Version = formatVersion
	g.AccessToken, g.RefreshToken = token.AccessToken, cmp.Or(token.RefreshToken, g.RefreshToken)
	// UTC drops the monotonic reading, which stands still while a laptop sleeps.
	g.Obtained, g.Expiry = time.Now().UTC(), token.Expiry.UTC()
	return &g
}

// due reports whether it is time to renew. The margin shrinks with the token's life, or else a
// short-lived one would be renewed for every call.
func (g *grant) due() bool {
	margin := min(maxMargin, g.Expiry.Sub(g.Obtained)/4)
	return g.RefreshToken != "" && !g.Expiry.IsZero() && time.Until(g.Expiry) <= margin
}

// A grantFile is the path of one server's grant. It is replaced whole, so only writers lock.
type grantFile string

// fileOf names the file after the server's URL and not its id, so that
// pointing an id at another URL does not send the token there.
func fileOf(opts Options) grantFile {
	sum := sha256.Sum256([]byte(opts.URL))
	return grantFile(filepath.Join(opts.StateDir, "oauth", hex.EncodeToString(sum[:16])+".json"))
}

func (f grantFile) read() (*grant, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errSignedOut
	} else if err != nil {
		return nil, err
	}
	var g grant
	err = json.Unmarshal(data, &g) // not shown, since it may quote a token
	switch {
	case g.Version > formatVersion:
		return nil, fmt.Errorf("%s %w", f, errNewerFormat)
	case err != nil || g.AccessToken == "":
		return nil, fmt.Errorf("%w (%s is damaged)", errSignedOut, f)
	}
	return &g, nil
}

// lock keeps out the writers of every process until unlock is called.
func (f grantFile) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(string(f) + ".lock")
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// write replaces the grant. The caller holds the lock.
func (f grantFile) write(g *grant) error {
	return atomicfile.Fill(string(f), atomicfile.OwnerOnly, func(w io.Writer) error { return json.NewEncoder(w).Encode(g) })
}
