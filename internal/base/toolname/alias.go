package toolname

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// maxPrefixed leaves clients room for a prefix of their own within their limit of 64.
const maxPrefixed = 48

// An Item is something that a server calls Name, to be listed after Prefix.
type Item struct {
	Server, Prefix, Name string
}

// Aliases returns a name for each item: of letters, digits, "_" and "-", distinct, and
// none of reserved. A name that had to be cut or is taken ends in a hash of its
// item, so it stays the same when others come and go.
func Aliases(items []Item, reserved ...string) []string {
	taken := map[string]bool{}
	for _, name := range reserved {
		taken[name] = true
	}
	names := make([]string, len(items))
	claim := func(i int, name string) {
		fits := items[i].Prefix == "" || len(name) <= maxPrefixed
		if names[i] == "" && !taken[name] && fits {
			names[i], taken[name] = name, true
		}
	}
	// A name that needs no change has the first claim.
	for i, item := range items {
		if name := item.Prefix + item.Name; name == Clean(name) {
			claim(i, name)
		}
	}
	for i, item := range items {
		claim(i, Clean(item.Prefix+item.Name))
		for salt := ""; names[i] == ""; salt += "+" {
			claim(i, hashed(item, salt))
		}
	}
	return names
}

// Clean spells a name as clients do, with "_" for each character that they do not allow.
func Clean(name string) string {
	return strings.Map(func(r rune) rune {
		if IsNameRune(r) {
			return r
		}
		return '_'
	}, name)
}

// hashed returns a name that fits and ends in a hash. It shortens the prefix first,
// since the name tells a model more.
func hashed(item Item, salt string) string {
	const hashLen, leastPrefix = 6, 12
	sum := sha256.Sum256([]byte(item.Server + "." + item.Name + salt))
	room, prefix, name := maxPrefixed-hashLen-1, Clean(item.Prefix), Clean(item.Name)
	if keep := max(leastPrefix, room-len(name)); len(prefix) > keep {
		prefix = prefix[:keep-2] + "__"
	}
	whole := prefix + name
	return whole[:min(len(whole), room)] + "_" + hex.EncodeToString(sum[:])[:hashLen]
}
