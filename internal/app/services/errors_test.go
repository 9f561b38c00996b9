package services

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestOnlyFailuresOfTheStoreAreBlamedOnIt(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, gaveUp := kv.Get(ended, "key")
	storetest.Must(t, kv.Close())
	_, closed := kv.Get(t.Context(), "key")

	for _, c := range []struct {
		err   error
		code  fault.Code
		retry bool
	}{
		{closed, fault.StoreUnavailable, true},
		{gaveUp, fault.StoreUnavailable, true},
		{fmt.Errorf("a row was %w", store.ErrNewerFormat), fault.StoreUnavailable, false},
		{errors.New("a bug"), fault.Internal, false},
	} {
		got := Fault(c.err)
		advisesRetry := strings.Contains(got.Error(), "Try again")
		if !fault.Is(got, c.code) || advisesRetry != c.retry {
			t.Errorf("got %q, want %s, with advice to retry: %t", got, c.code, c.retry)
		}
	}
}
