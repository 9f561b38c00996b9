package masking

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"sync"
)

const (
	placeholderStart    = "[secret:"
	maxPlaceholderBytes = 100
)

var placeholderPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[secret:[\w.-]{1,64}:[a-z2-7]{16}\]`)
})

// isInPlaceholder reports whether text[i] is part of one.
func isInPlaceholder(text []byte, i int) bool {
	from := max(i-maxPlaceholderBytes, 0)
	near := text[from:min(i+maxPlaceholderBytes, len(text))]
	if !bytes.Contains(near, []byte(placeholderStart)) {
		return false
	}
	for _, span := range placeholderPattern().FindAllIndex(near, -1) {
		if from+span[0] <= i && i < from+span[1] {
			return true
		}
	}
	return false
}

// Count returns the number of placeholders in a masked text.
func (m *Masker) Count(text []byte) int {
	if m == nil {
		return 0
	}
	return bytes.Count(text, []byte(placeholderStart))
}

// Restore returns a call's arguments with the value of each placeholder. It fails
// for one that scope's server did not give its principal, or that has been forgotten.
func (m *Masker) Restore(scope Scope, args json.RawMessage) (restored json.RawMessage, err error) {
	if m == nil || !bytes.Contains(args, []byte(placeholderStart)) {
		return args, nil
	}
	restored = mapStrings(args, skipNothing, func(_, text []byte, _ place) []byte {
		return placeholderPattern().ReplaceAllFunc(text, func(placeholder []byte) []byte {
			value, refusal := m.vault.restore(scope, string(placeholder))
			err = cmp.Or(err, refusal)
			return value
		})
	})
	if err != nil {
		return nil, err
	}
	return restored, nil
}

func skipNothing(from int) int { return from }
