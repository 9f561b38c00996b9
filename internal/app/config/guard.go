package config

import (
	"regexp"
	"strings"

	"contextweaver/internal/base/label"
)

// The values of [Guard.ChangedTools].
const (
	ChangedToolsOff  = "off"
	ChangedToolsWarn = "warn"
	ChangedToolsHold = "hold"
)

const (
	maxLabels         = 100
	maxLabelNameBytes = 64
)

// Guard switches on the defences that are not a server's own.
type Guard struct {
	MaskSecrets  bool
	ChangedTools string // ChangedToolsOff, ChangedToolsWarn or ChangedToolsHold
	Labels       label.Globs
}

func (g *Guard) read(v value) {
	v.section(keys{
		"secrets":       func(v value) { g.MaskSecrets = v.oneOf("off", "mask") == "mask" },
		"changed_tools": func(v value) { g.ChangedTools = v.oneOf(ChangedToolsOff, ChangedToolsWarn, ChangedToolsHold) },
		"labels":        g.readLabels,
	})
}

func (g *Guard) readLabels(v value) {
	const nameLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:"
	labels := v.members()
	if len(labels) > maxLabels {
		v.fail("has more than %d labels", maxLabels)
		return
	}
	g.Labels = label.Globs{}
	for _, l := range labels {
		if l.key == "" || len(l.key) > maxLabelNameBytes || strings.Trim(l.key, nameLetters) != "" {
			l.fail("must be named with up to %d letters, digits and the signs _-.:", maxLabelNameBytes)
		}
		g.Labels[l.key] = listOf(l, value.text)
	}
}

// MayWantMasking reports whether a config that cannot be loaded seems to ask for
// secrets to be masked, so that a typing mistake elsewhere in it does not reveal them.
func MayWantMasking(flag string) bool {
	path, _ := File(flag)
	data, _ := read(path) // What cannot be read asks for nothing.
	return regexp.MustCompile(`(?i)secrets\W+mask`).Match(toUTF8(data))
}
