// Package recent has a map that forgets the entries which were used longest ago.
package recent

import "sync"

// capacity is how many of the latest entries a [Map] is sure to keep. It holds at most twice as many.
const capacity = 10_000

// A Map is safe for concurrent use, and its zero value is empty.
type Map[K comparable, V any] struct {
	mu         sync.Mutex
	young, old map[K]V
}

// Get returns the value of a key, and counts that as a use.
func (m *Map[K, V]) Get(key K) (value V, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, ok = m.young[key]; ok {
		return value, true
	}
	if value, ok = m.old[key]; ok {
		m.put(key, value)
	}
	return value, ok
}

// Put sets the value of a key.
func (m *Map[K, V]) Put(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.put(key, value)
}

func (m *Map[K, V]) put(key K, value V) {
	if m.young == nil || len(m.young) >= capacity {
		m.old, m.young = m.young, map[K]V{}
	}
	m.young[key] = value
}
