// Package credential finds credentials in text.
package credential

// A Match is a credential at text[Start:End].
type Match struct {
	Start, End int
	Kind       string
}

// Find returns them.
func Find([]byte) []Match { return nil }
