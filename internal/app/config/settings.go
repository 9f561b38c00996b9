package config

import "time"

// A Setting is a part of any file of a client, as it is written. One that is absent is empty.
type Setting struct{ n *node }

// ParseSettings reads a file in any of the formats.
func ParseSettings(path string, data []byte) (Setting, error) {
	root, mistake := parse(path, data)
	if mistake != nil {
		return Setting{&node{}}, report(path, mistake)
	}
	return Setting{root}, nil
}

// Format returns the usual extension of a file's format: .yaml, .toml or .json.
func Format(path string, data []byte) string { return format(path, toUTF8(data)) }

// At follows keys down from s.
func (s Setting) At(keys ...string) Setting {
	for _, key := range keys {
		s.n = s.n.member(key)
	}
	return s
}

// Key returns the name that s has in its map.
func (s Setting) Key() string { return s.n.key }

// Text returns a text, number or boolean as it is spelt.
func (s Setting) Text() string { return s.n.scalar }

// Present reports whether s is there, and is not null.
func (s Setting) Present() bool { return s.n.kind != kindNull }

// Parts returns the members of a map, or the items of a list.
func (s Setting) Parts() []Setting {
	parts := make([]Setting, len(s.n.children))
	for i, n := range s.n.children {
		parts[i] = Setting{n}
	}
	return parts
}

// Texts returns the items of a list, or a single text as a list of one.
func (s Setting) Texts() (texts []string) {
	if s.n.kind == kindText {
		return []string{s.n.scalar}
	}
	for _, n := range s.n.children {
		texts = append(texts, n.scalar)
	}
	return texts
}

// Servers returns the names in a list of servers.
func (s Setting) Servers() (names []string) {
	for _, n := range s.n.children {
		if s.n.kind == kindMap && isServer(s.n, n) {
			names = append(names, n.key)
		}
	}
	return names
}

// Client names the client whose file s is the whole of. It is "" for a config of ours.
func (s Setting) Client(path string) string { return clientOf(path, s.n) }

// Timeout returns how long a client lets a call take when the server's entry does not say.
// files are its settings, of which later ones win.
func Timeout(client string, files []Setting) time.Duration {
	return sharedBy(dialects[client], files...).timeout
}
