package process

import (
	"bytes"
	"strings"
	"sync"
)

const (
	tailLines    = 12
	maxLineBytes = 4 << 10
)

// A tail keeps the last lines written to it.
type tail struct {
	onLine func(string)

	mu      sync.Mutex
	lines   []string
	partial []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for part := range bytes.Lines(data) {
		t.partial = append(t.partial, part[:min(len(part), maxLineBytes-len(t.partial))]...)
		if part[len(part)-1] != '\n' {
			break
		}
		if line := t.pending(); line != "" {
			t.lines = append(t.lines[max(0, len(t.lines)+1-tailLines):], line)
			if t.onLine != nil {
				t.onLine(line)
			}
		}
		t.partial = t.partial[:0]
	}
	return len(data), nil
}

// pending returns the line being written. An overlong one is cut between
// words, because half a secret could no longer be recognized and masked.
func (t *tail) pending() string {
	line := t.partial
	if len(line) == maxLineBytes {
		line = line[:bytes.LastIndexAny(line, " \t")+1]
	}
	return string(bytes.TrimSpace(line))
}

// String returns the lines on one line.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.Join(t.lines, " | ")
	if last := t.pending(); last != "" {
		text = strings.TrimPrefix(text+" | "+last, " | ")
	}
	return text
}
