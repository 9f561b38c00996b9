package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The words by which a name says that its value is secret.
var (
	// clearWords count wherever they stand in a name.
	clearWords = []string{
		"password", "passwd", "passphrase", "secret", "credential", "authorization", "cookie",
		"apikey", "accesskey", "privatekey", "signingkey", "encryptionkey", "connectionstring",
		"accesstoken", "authtoken", "apitoken", "refreshtoken",
	}
	// finalWords also start harmless words, as in max_tokens and author.
	finalWords = []string{"token", "auth", "pwd", "jwt", "bearer", "dsn"}
	// settingWords count in settings alone. In data, a key is more often that of an issue or a row.
	settingWords = []string{"key", "pass", "pat", "sig", "signature"}
	// aboutWords turn a setting into one about a secret, as in TOKEN_FILE.
	aboutWords = strings.Fields(`file path dir url uri endpoint host port mode type method provider
		name user username id header limit ttl timeout enabled`)
)

var wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`) })

// IsField reports whether a key in data, such as a tool's arguments, is that of a secret.
// It ignores case and all but letters: X-API-Key is apikey.
func IsField(key []byte) bool {
	letters := make([]byte, 0, 32)
	for _, c := range key {
		lower := c | ('a' - 'A')
		if 'a' <= lower && lower <= 'z' {
			letters = append(letters, lower)
		}
	}
	name := string(letters)
	endsIn := func(word string) bool { return strings.HasSuffix(name, word) }
	return hasClearWord(name) || slices.ContainsFunc(finalWords, endsIn)
}

// IsSetting reports whether the name of a variable, header or flag, such as GITHUB_TOKEN, apiKey
// or --password, is that of a secret. The last word that says either way decides.
func IsSetting(name string) bool {
	for _, word := range slices.Backward(wordPattern().FindAllString(name, -1)) {
		word = strings.ToLower(word)
		listed := slices.Contains(finalWords, word) || slices.Contains(settingWords, word)
		if listed || hasClearWord(word) || strings.HasSuffix(word, "token") {
			return true
		}
		if slices.Contains(aboutWords, word) {
			return false
		}
	}
	return false
}

func hasClearWord(name string) bool {
	return slices.ContainsFunc(clearWords, func(word string) bool { return strings.Contains(name, word) })
}
