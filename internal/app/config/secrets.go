package config

import (
	"cmp"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// minSecretBytes keeps a short value from being masked wherever its letters happen to occur.
const minSecretBytes = 4

// secrets is the set of configured values that must never be shown.
type secrets map[string]bool

// longestFirst gives the secrets a fixed order.
func longestFirst(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }

type secretPatterns struct{ word, pair, bearer, password, address *regexp.Regexp }

var patterns = sync.OnceValue(func() secretPatterns {
	return secretPatterns{
		word:     regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`),
		pair:     regexp.MustCompile(`([\w-]+)["']?(?:=|:\s*["']|: +)["']?([^\s"'&;,?]+)`),
		bearer:   regexp.MustCompile(`(?i)\b(?:bearer|basic|token) +([\w.~+/=-]{8,})`),
		password: regexp.MustCompile(`://[^\s:/@]*:([^\s/]+)@`),
		address:  regexp.MustCompile(`://(?:([^\s:/@]+)@)?[^\s/]*([^\s?"']*)`),
	}
})

// consider adds a variable, header or flag's content if its name or its look says that it is secret.
func (s secrets) consider(name, content string) {
	content = strings.TrimSpace(content)
	switch named := secretName(name); {
	case isPath(content) && (!named || !isBase64Key(content)):
	case named && !isSwitch(content), looksRandom(content):
		s.add(content)
	}
}

// search adds the secrets inside a longer text: a URL, a connection string, a flag or a header.
func (s secrets) search(text string) {
	if !strings.ContainsAny(text, ":= ") {
		return
	}
	p := patterns()
	for _, m := range p.bearer.FindAllStringSubmatch(text, -1) {
		s.add(m[1])
	}
	for _, m := range p.pair.FindAllStringSubmatch(text, -1) {
		s.consider(m[1], m[2])
	}
	for _, m := range p.password.FindAllStringSubmatch(text, -1) {
		s.add(m[1])
	}
	for _, m := range p.address.FindAllStringSubmatch(text, -1) {
		s.consider("", m[1])
		for segment := range strings.SplitSeq(m[2], "/") {
			s.consider("", segment)
		}
	}
}

// add takes a secret both as written and as a URL's reader would decode it.
func (s secrets) add(secret string) {
	decoded, _ := url.PathUnescape(secret) // empty if it is not URL-encoded
	for _, form := range []string{secret, decoded} {
		if len(form) >= minSecretBytes {
			s[form] = true
		}
	}
}

// secretName reports whether a name such as GITHUB_TOKEN, apiKey or --password is that of a
// secret, rather than of something about one, such as TOKEN_FILE.
func secretName(name string) bool {
	const (
		about    = "file path dir url uri endpoint host port mode type method provider name user username id header limit ttl timeout enabled"
		words    = "key apikey pass pwd pat auth authorization cookie credential credentials dsn sig signature"
		suffixes = "token secret password passwd passphrase"
	)
	secret := false
	for _, word := range patterns().word.FindAllString(name, -1) {
		word = strings.ToLower(word)
		endsIn := func(suffix string) bool { return strings.HasSuffix(word, suffix) }
		if listed(word, words) || slices.ContainsFunc(strings.Fields(suffixes), endsIn) {
			secret = true
		} else if listed(word, about) {
			secret = false
		}
	}
	return secret
}

func listed(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// isSwitch reports whether content picks a behaviour, as in AUTH=none.
func isSwitch(content string) bool {
	return listed(strings.ToLower(content), "true false none null auto enabled disabled required optional bearer basic token oauth oauth2")
}

func isPath(content string) bool {
	content = strings.ReplaceAll(content, `\`, "/")
	root, _, nested := strings.Cut(content, "/")
	return nested && (root == "" || root == "~" || root == "." || root == ".." || len(root) == 2 && root[1] == ':')
}

// isBase64Key tells a key that happens to start with a slash from the path of a key file.
func isBase64Key(content string) bool {
	_, err := os.Stat(content)
	return err != nil && !strings.ContainsAny(content, `.\_- `) && changes(content) >= max(4, len(content)/8)
}

// looksRandom reports whether content is like a generated key, and unlike a name or a version.
func looksRandom(content string) bool {
	foreign := func(r rune) bool { return !isNameRune(r) && !strings.ContainsRune(".+/=", r) }
	if len(content) < 16 || strings.ContainsFunc(content, foreign) {
		return false
	}
	parts := strings.FieldsFunc(content, func(r rune) bool { return strings.ContainsRune("-_./", r) })
	return changes(content) >= 6 || slices.ContainsFunc(parts, func(part string) bool {
		return len(part) >= 16 && changes(part) > 0 || len(part) >= 32
	})
}

// changes counts the places where a letter meets a digit.
func changes(text string) int {
	count, last := 0, ' '
	for _, r := range text {
		if unicode.IsDigit(r) && unicode.IsLetter(last) || unicode.IsLetter(r) && unicode.IsDigit(last) {
			count++
		}
		last = r
	}
	return count
}
