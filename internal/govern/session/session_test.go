package session

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestASessionEndsByTimeOrSignOutAndHidesItsToken(t *testing.T) {
	const token = "a-principals-token"
	ctx, kv, now := t.Context(), storetest.Open(t, t.TempDir()), time.Now()
	sessions := New(kv, func() time.Time { return now })
	begin := func() string {
		secret, err := sessions.Begin(ctx, token)
		storetest.Must(t, err)
		return secret
	}
	left, kept := begin(), begin()
	storetest.Must(t, sessions.End(ctx, left))
	if _, err := sessions.Token(ctx, left); !errors.Is(err, ErrEnded) {
		t.Errorf("after signing out: %v", err)
	}
	if got, err := sessions.Token(ctx, kept); got != token {
		t.Errorf("another session gives %q, %v", got, err)
	}
	now = now.Add(lifetime)
	if _, err := sessions.Token(ctx, kept); !errors.Is(err, ErrEnded) {
		t.Errorf("after its lifetime: %v", err)
	}

	secret := begin()
	rows, err := kv.Scan(ctx, store.Range{Prefix: store.Key("row", "sessions"), Limit: 10})
	if err != nil || len(rows) != 1 {
		t.Fatalf("%d sessions are left: %v", len(rows), err)
	}
	for _, private := range []string{secret, token, base64.StdEncoding.EncodeToString([]byte(token))} {
		if strings.Contains(rows[0].Key+string(rows[0].Value), private) {
			t.Errorf("the store has %q", private)
		}
	}
}

// readOnly is a store that refuses to be written.
type readOnly struct{ store.KV }

func (readOnly) Commit(context.Context, store.Batch) error {
	return errors.New("the store was written")
}

func TestAStrangerWhoSignsOutWritesNothing(t *testing.T) {
	sessions := New(readOnly{storetest.Open(t, t.TempDir())}, time.Now)
	if err := sessions.End(t.Context(), "made-up"); err != nil {
		t.Error(err)
	}
}
