package secret

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A short value would be masked wherever its letters happen to occur.
const (
	// minBytes is the least length of a secret.
	minBytes = 4
	// minSuspectBytes is that of a value which nothing marks as a secret. It spares
	// "true", "debug" and "8080".
	minSuspectBytes = 6
)

// A Set gathers the secrets in settings. Pass its [Set.Values] to [New].
type Set map[string]bool

// Values returns the secrets, longest first.
func (s Set) Values() []string { return slices.SortedFunc(maps.Keys(s), longestFirst) }

func longestFirst(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }

// Add adds a value that is known to be secret, both as written and as a URL's reader would decode it.
func (s Set) Add(value string) {
	decoded, _ := url.PathUnescape(value) // empty if it is not URL-encoded
	for _, form := range []string{value, decoded} {
		if len(form) >= minBytes {
			s[form] = true
		}
	}
}

// AddSetting adds the value of a variable, header or flag if its name or its look says that it is
// secret. The name may be empty.
func (s Set) AddSetting(name, value string) {
	value = strings.TrimSpace(value)
	if isSecret(name, value) {
		s.Add(value)
	}
}

type textPatterns struct{ pair, bearer, password, address *regexp.Regexp }

var patterns = sync.OnceValue(func() textPatterns {
	return textPatterns{
		pair:     regexp.MustCompile(`([\w-]+)["']?(?:=|:\s*["']|: +)["']?([^\s"'&;,?]+)`),
		bearer:   regexp.MustCompile(`(?i)\b(?:bearer|basic|token) +([\w.~+/=-]{8,})`),
		password: regexp.MustCompile(`://[^\s:/@]*:([^\s/]+)@`),
		address:  regexp.MustCompile(`://(?:([^\s:/@]+)@)?[^\s/]*([^\s?"']*)`),
	}
})

// Search adds the secrets inside a longer text: a URL, a connection string, a flag or a header.
func (s Set) Search(text string) {
	if !strings.ContainsAny(text, ":= ") {
		return
	}
	p := patterns()
	for _, match := range p.bearer.FindAllStringSubmatch(text, -1) {
		s.Add(match[1])
	}
	for _, match := range p.pair.FindAllStringSubmatch(text, -1) {
		s.AddSetting(match[1], match[2])
	}
	for _, match := range p.password.FindAllStringSubmatch(text, -1) {
		s.Add(match[1])
	}
	for _, match := range p.address.FindAllStringSubmatch(text, -1) {
		user, path := match[1], match[2]
		s.AddSetting("", user)
		for segment := range strings.SplitSeq(path, "/") {
			s.AddSetting("", segment)
		}
	}
}

// Suspect adds values whatever they look like, unless they are short. It is for masking what one
// peer says, since a peer may echo anything that it was given.
func (s Set) Suspect(values ...string) {
	for _, value := range values {
		if len(value) >= minSuspectBytes {
			s[value] = true
		}
	}
}

// WithoutScheme returns the credential in a header's value: its last word, after any "Bearer".
func WithoutScheme(value string) string { return value[strings.LastIndex(value, " ")+1:] }

// SuspectURL is [Set.Suspect] for each part of a URL that can carry a credential.
func (s Set) SuspectURL(address *url.URL) {
	if user := address.User; user != nil {
		password, _ := user.Password()
		basicAuth := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		s.Add(password)
		s.Suspect(user.String(), user.Username(), basicAuth)
	}
	s.Suspect(strings.Split(address.Path, "/")...)
	s.Suspect(strings.Split(address.EscapedPath(), "/")...)
	s.Suspect(address.RawQuery)
	for pair := range strings.SplitSeq(address.RawQuery, "&") {
		value := pair[strings.Index(pair, "=")+1:]
		decoded, _ := url.QueryUnescape(value) // empty if it is not URL-encoded
		s.Suspect(value, decoded)
	}
}
