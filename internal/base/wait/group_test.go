package wait

import "testing"

func TestAPanicReachesTheWaiter(t *testing.T) {
	finished := false
	defer func() {
		if cause := recover(); cause != "a bug" || !finished {
			t.Errorf("recovered %v; the other goroutine finished: %v", cause, finished)
		}
	}()
	var group Group
	group.Go(func() { panic("a bug") })
	group.Go(func() { finished = true })
	group.Wait()
}
