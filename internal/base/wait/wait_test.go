package wait

import (
	"context"
	"testing"
	"time"
)

func TestWaitsEndWithTheirContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if !For(ctx, time.Millisecond) {
		t.Error("a live context was reported as ended")
	}
	cancel()
	if For(ctx, time.Hour) || For(ctx, 0) {
		t.Error("an ended context was reported as live")
	}
}

func TestEarlyWakesCountAsOne(t *testing.T) {
	c := make(chan struct{}, 1)
	Wake(c)
	Wake(c)
	if !Until(t.Context(), c) || len(c) != 0 {
		t.Error("two wakes did not end exactly one wait")
	}
}
