// Package session keeps the dashboard's sign-ins in the store, where any replica can find and end them.
//
// A session stands for a token, which is still checked at every request. The token is stored
// encrypted under the session's secret, and only the browser has that. Start with [New].
package session

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
)

// lifetime is how long a session lasts, however much it is used.
const lifetime = 12 * time.Hour

// ErrEnded is returned for a session that has expired, was signed out, or never was.
var ErrEnded = errors.New("the session has ended")

type session struct {
	SealedToken []byte    `json:"sealed_token"`
	Expires     time.Time `json:"expires"`
}

// A Store is safe for concurrent use.
type Store struct {
	kv   store.KV
	rows *store.Table[session] // all under one tenant, since a secret does not say whose it is
	now  func() time.Time
}

// New returns the sessions in kv.
func New(kv store.KV, now func() time.Time) *Store {
	return &Store{kv, store.NewTable(kv, store.TableOptions[session]{Name: "sessions", Format: 1}), now}
}

// Begin returns the secret of a new session for a token.
func (s *Store) Begin(ctx context.Context, token string) (secret string, err error) {
	s.sweep(ctx)
	secret = rand.Text()
	row := session{SealedToken: cipherOf(secret).Seal(nil, nil, []byte(token), nil), Expires: s.now().Add(lifetime).UTC()}
	var b store.Batch
	if err := s.rows.Append(&b, identity.DefaultTenant, keyOf(secret), row); err != nil {
		return "", err
	}
	return secret, s.kv.Commit(ctx, b)
}

// Token returns the token that a session stands for.
func (s *Store) Token(ctx context.Context, secret string) (string, error) {
	row, err := s.rows.Get(ctx, identity.DefaultTenant, keyOf(secret))
	switch {
	case errors.Is(err, store.ErrNotFound), store.IsLost(err):
		return "", ErrEnded
	case err != nil:
		return "", err
	}
	token, err := cipherOf(secret).Open(nil, nil, row.Value.SealedToken, nil)
	if err != nil || !s.now().Before(row.Value.Expires) {
		return "", ErrEnded
	}
	return string(token), nil
}

// End ends a session, if it has not ended. Anyone may ask, so a secret that is not known costs no write.
func (s *Store) End(ctx context.Context, secret string) error {
	if _, err := s.Token(ctx, secret); errors.Is(err, ErrEnded) {
		return nil
	}
	var b store.Batch
	b.Delete(s.rows.StoreKey(identity.DefaultTenant, keyOf(secret)))
	return s.kv.Commit(ctx, b)
}

// sweep removes the sessions that have expired. What it fails to is left for the next sign-in.
func (s *Store) sweep(ctx context.Context) {
	for row, err := range s.rows.Scan(ctx, identity.DefaultTenant, store.Query{}) {
		var b store.Batch
		if err == nil && !s.now().Before(row.Value.Expires) && s.rows.Delete(&b, row) == nil {
			_ = s.kv.Commit(ctx, b)
		}
	}
}

func keyOf(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte("row "+secret))) }

func cipherOf(secret string) cipher.AEAD {
	key := sha256.Sum256([]byte("cipher " + secret))
	block, _ := aes.NewCipher(key[:])                // fails only for a key of another size
	sealer, _ := cipher.NewGCMWithRandomNonce(block) // fails only for a block that is not AES
	return sealer
}
