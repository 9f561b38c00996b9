package artifacts

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func open(t *testing.T, opts Options) *Store {
	opts.StateDir = t.TempDir()
	s, err := Open(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func put(t *testing.T, s *Store, text string) string {
	handle, err := s.Put(t.Context(), []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return handle
}

func TestTheOldestMakesRoom(t *testing.T) {
	s := open(t, Options{MaxBytes: 10})
	older, newer := put(t, s, "older!"), put(t, s, "newer!")
	if _, err := s.View(t.Context(), older, Selector{}); !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "to make room") {
		t.Errorf("the older: %v", err)
	}
	if _, err := s.Put(t.Context(), []byte("more than ten bytes")); err == nil {
		t.Error("more than the quota was stored")
	}
	if page, err := s.View(t.Context(), newer, Selector{}); err != nil || page.Data != "newer!" {
		t.Errorf("the newer: %+v, %v", page, err)
	}
}

func TestAnArtifactExpires(t *testing.T) {
	s := open(t, Options{Retention: time.Millisecond})
	handle := put(t, s, "brief")
	time.Sleep(5 * time.Millisecond)
	if _, err := s.View(t.Context(), handle, Selector{}); !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "has expired") {
		t.Errorf("got %v", err)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, opts := range []Options{{}, {StateDir: t.TempDir(), Retention: -1}, {StateDir: t.TempDir(), MaxBytes: -1}} {
		if _, err := Open(t.Context(), opts); err == nil {
			t.Errorf("%+v was accepted", opts)
		}
	}
}
