package config

import (
	"math"
	"strings"
)

func (s *Store) read(v value) {
	v.section(keys{
		"url":             func(v value) { s.URL = storeURL(v) },
		"retention":       func(v value) { s.Retention = v.duration() },
		"event_retention": func(v value) { s.EventRetention = v.duration() },
		"max_bytes":       func(v value) { s.MaxBytes = v.integer(1, math.MaxInt64) },
	})
}

func storeURL(v value) string {
	url := v.private().text()
	if url != "" && !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		v.fail("must start with postgres://, or be empty for the state directory")
	}
	return url
}
