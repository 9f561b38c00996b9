package secret

import (
	"os"
	"slices"
	"strings"
	"unicode"
)

// switches are the values that pick a behaviour, as in AUTH=none.
var switches = strings.Fields("true false none null auto enabled disabled required optional bearer basic token oauth oauth2")

// isSecret judges a setting by its name, which may be empty, and by the look of its value.
func isSecret(name, value string) bool {
	named := IsSetting(name)
	if isPath(value) {
		keyWithSlash := named && isBase64Key(value)
		if !keyWithSlash {
			return false
		}
	}
	isSwitch := slices.Contains(switches, strings.ToLower(value))
	return (named && !isSwitch) || looksRandom(value)
}

func isPath(value string) bool {
	root, _, nested := strings.Cut(strings.ReplaceAll(value, `\`, "/"), "/")
	isDrive := len(root) == 2 && root[1] == ':'
	return nested && (root == "" || root == "~" || root == "." || root == ".." || isDrive)
}

// isBase64Key tells a key that happens to start with a slash from the path of a key file.
func isBase64Key(value string) bool {
	if _, err := os.Stat(value); err == nil {
		return false
	}
	return !strings.ContainsAny(value, `.\_- `) && alternations(value) >= max(4, len(value)/8)
}

// looksRandom reports whether a value is like a generated key, and unlike a name or a version.
func looksRandom(value string) bool {
	const (
		keyBytes     = 16 // the shortest generated key
		longKeyBytes = 32 // no word is this long, so it needs no digit
		wellMixed    = 6  // alternations
	)
	if len(value) < keyBytes || strings.ContainsFunc(value, isForeignToKeys) {
		return false
	}
	if alternations(value) >= wellMixed {
		return true
	}
	parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("-_./", r) })
	return slices.ContainsFunc(parts, func(part string) bool {
		mixed := len(part) >= keyBytes && alternations(part) > 0
		return mixed || len(part) >= longKeyBytes
	})
}

func isForeignToKeys(r rune) bool {
	alphanumeric := r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
	return !alphanumeric && !strings.ContainsRune("_-.+/=", r)
}

// alternations counts the places where a letter meets a digit.
func alternations(text string) int {
	count, last := 0, ' '
	for _, r := range text {
		digitAfterLetter := unicode.IsDigit(r) && unicode.IsLetter(last)
		letterAfterDigit := unicode.IsLetter(r) && unicode.IsDigit(last)
		if digitAfterLetter || letterAfterDigit {
			count++
		}
		last = r
	}
	return count
}
