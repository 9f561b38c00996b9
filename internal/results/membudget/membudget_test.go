package membudget

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestLargeWorkWaitsInTurnAndSmallWorkPassesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		granted := make(chan func(), 1)
		ask := func(ctx context.Context, bytes int64) {
			go func() {
				release, err := Reserve(ctx, bytes)
				if err == nil {
					granted <- release
				} else if !errors.Is(err, context.Canceled) {
					t.Error(err)
				}
			}()
			synctest.Wait()
		}
		ask(t.Context(), Total/2)
		releaseHalf := <-granted

		cancelled, cancel := context.WithCancel(t.Context())
		ask(cancelled, Total)
		ask(t.Context(), 10*Total)
		ask(t.Context(), Total/4) // It would fit, but it is not its turn.
		cancel()
		synctest.Wait()
		if len(granted) > 0 {
			t.Fatal("large work did not wait")
		}
		ask(t.Context(), smallBytes)
		(<-granted)()

		releaseHalf()
		releaseOversized := <-granted
		synctest.Wait()
		if len(granted) > 0 {
			t.Fatal("work over the budget did not run alone")
		}
		releaseOversized()
		(<-granted)()
	})
}

func TestMuchSmallWorkWaitsButTinyWorkNever(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for range smallTotal / smallBytes {
			release, err := Reserve(t.Context(), smallBytes)
			if err != nil {
				t.Fatal(err)
			}
			defer release()
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if _, err := Reserve(ctx, tinyBytes); err != nil {
			t.Errorf("tiny work got %v", err)
		}
		if _, err := Reserve(ctx, smallBytes); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("small work past its share got %v", err)
		}
	})
}

func TestTreesWeighMore(t *testing.T) {
	const size = 1 << 20
	yaml := strings.Repeat("# a pod\n- name: web\n  ports:\n    - 80\n", 1000)
	for head, factor := range map[string]int64{
		"": textFactor,
		strings.Repeat("10:00:01 INFO served: ok\n", 1000): textFactor,
		strings.Repeat("{\n  \"id\": 1\n},\n", 1000):       textFactor,
		yaml:                                  textFactor + yamlFactor,
		strconv.Quote(yaml):                   textFactor + yamlFactor,
		strings.Repeat(`<row id="1"/>`, 1000): textFactor + xmlFactor,
	} {
		if got := Weigh(size, []byte(head)); got != factor*size {
			t.Errorf("%.30q weighs %d times its size, want %d", head, got/size, factor)
		}
	}
}
