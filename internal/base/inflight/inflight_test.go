package inflight

import (
	"context"
	"testing"
	"testing/synctest"
)

func TestWaitEndsWithTheLastOperationOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c Counter
		c.Wait(t.Context()) // nothing is running

		c.Start()
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		c.Wait(ended)

		countAtReturn := make(chan int, 1)
		go func() {
			c.Wait(t.Context())
			countAtReturn <- c.Count()
		}()
		synctest.Wait()
		c.Start() // during the wait
		c.Done()
		synctest.Wait()
		c.Done()
		if count := <-countAtReturn; count != 0 {
			t.Errorf("Wait returned with %d running", count)
		}
	})
}
