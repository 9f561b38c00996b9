package recent

import "testing"

func TestAnEntryLastsWhileItIsUsed(t *testing.T) {
	var m Map[int, int]
	m.Put(-1, 7)
	for i := range 3 * capacity {
		m.Put(i, i)
		if got, _ := m.Get(-1); got != 7 {
			t.Fatalf("the entry in use was lost after %d others", i)
		}
	}
	if _, ok := m.Get(0); ok {
		t.Error("the oldest entry was kept")
	}
	if _, ok := m.Get(2*capacity + 1); !ok {
		t.Error("a recent entry was lost")
	}
}
