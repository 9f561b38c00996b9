package credential

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	minPasswordBytes = 6
	minKeyBytes      = 16
	// maxSecretNameBytes is how much of a name is read on each side of its keyword.
	maxSecretNameBytes = 48
)

// secretWords are the keywords of secret names.
var secretWords = []string{"pass", "pwd", "secret", "token", "key", "auth", "credential", "signature", "sig=", "cookie"}

// A role is what a name says about its value.
type role uint8

const (
	ordinary role = iota
	// passwordRole is for a value that a person may have chosen.
	passwordRole
	// keyRole is for a value that must look random, since such names have other uses.
	keyRole
	// authorizationRole is for a scheme followed by credentials.
	authorizationRole
	cookieRole
)

// findNamedValue finds the value of a name that has one of secretWords at text[at].
func (s *scanner) findNamedValue(word string, at int) {
	if at < s.valueEnd-rereadBytes {
		return
	}
	word = strings.TrimSuffix(word, "=")
	end := at + len(word)
	end += keyBytes.span(s.text[end:], maxSecretNameBytes)
	valueWord := valueWordEnd(s.text, end)
	if valueWord == 0 && !mayBeAssigned(s.text, at, end) {
		return
	}
	start := at - nameBytes.spanBack(s.text[:at], maxSecretNameBytes)
	if escape := escapeStart(s.text, start); escape < start {
		_, size := escapeAt(s.text, escape)
		start = min(escape+size, at)
	}
	a, ok := parseAssignment(s.text, start, max(end, valueWord))
	if !ok {
		return
	}
	a.name = s.text[start:end]
	size := tokenBytes.span(s.text[a.start:], minKeyBytes)
	isShort := size < minKeyBytes && strings.IndexByte(`\:!|`, byteAt(s.text, a.start+size)) < 0
	if isShort && (word == "key" || word == "token") {
		return
	}
	switch roleOf(s.text[start:at], word, s.text[at+len(word):end]) {
	case passwordRole:
		s.addPassword(a)
	case keyRole:
		s.addKey(a)
	case authorizationRole:
		s.addAuthorization(a.start)
	case cookieRole:
		s.addCookies(a.start)
	}
}

// roleOf judges a name by its keyword and by what stands before and after that.
func roleOf(before []byte, word string, after []byte) role {
	isShortForPassword := word == "pass" && len(after) == 0 &&
		(!letters.has(byteAt(before, len(before)-1)) || endsWithAny(before, "db", "user", "admin", "smtp", "store", "key"))
	before = joiners.trimEnd(before)
	if len(after) > 0 {
		after = trimQualifier(after)
	}
	switch word {
	case "pass":
		if isAny(after, "word", "wd", "phrase") || isShortForPassword {
			return passwordRole
		}
	case "auth":
		if isAny(after, "orization") {
			return authorizationRole
		}
	}
	if len(after) > 0 && (word != "credential" || !isAny(after, "s")) {
		return ordinary
	}
	switch word {
	case "pwd", "secret":
		return passwordRole
	case "cookie":
		return cookieRole
	case "token":
		if containsFold(before, "page", "paging", "pagination", "next", "prev", "cursor", "continu", "sync", "resum", "delta", "skip",
			"scroll", "start", "change", "idempoten", "request", "cancel", "publickey", "progress", "lock") {
			return ordinary
		}
		return keyRole
	case "key":
		isVariable := len(before) > 0 && !lowerLetters.hasAny(before) &&
			!containsFold(before, "pub", "cache", "gpg", "idempoten", "partition", "sort", "primary", "site", "object", "s3")
		if isVariable || endsWithAny(before, "api", "access", "secret", "private", "account", "encryption", "signing", "master",
			"auth", "license", "client", "app", "application", "subscription", "admin", "service", "shared", "session", "hmac") {
			return keyRole
		}
	case "auth", "credential", "sig":
		if word != "sig" || len(before) == 0 {
			return keyRole
		}
	case "signature":
		if endsWithAny(before, "amz", "goog") {
			return keyRole
		}
	}
	return ordinary
}

// trimQualifier removes from the end of a name what does not change its meaning, as in API_KEY_PROD or PASSWORD2.
func trimQualifier(name []byte) []byte {
	name = joiners.trimEnd(digits.trimEnd(name))
	for _, word := range [...]string{"prod", "production", "staging", "dev", "test", "live", "old", "new", "base", "data", "value"} {
		if hasSuffixFold(name, word) {
			return joiners.trimEnd(name[:len(name)-len(word)])
		}
	}
	return name
}

func isAny(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return len(text) == len(word) && hasPrefixFold(text, word) })
}

func endsWithAny(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return hasSuffixFold(text, word) })
}

func isUpper(name []byte) bool { return !lowerLetters.hasAny(name) }

func (s *scanner) addPassword(a assignment) {
	isVariable := a.isSetting && isUpper(a.name)
	value := s.value(a, isVariable || hasSuffixFold(a.name, "phrase"))
	isTestResult := string(a.name) == "PASS" && !a.isSetting
	if len(value) < minPasswordBytes || isPath(value) || isTestResult {
		return
	}
	isLiteral := a.quote != 0 || (isVariable && nameBytes.hasAll(value) && !bytes.Contains(value, []byte(".")))
	if !isLiteral && a.isExpression(value) {
		return
	}
	// These names have other uses, so words without a digit are taken for no password.
	isVague := isAny(a.name, "pass", "pwd") || (hasSuffixFold(a.name, "secret") && !isUpper(a.name))
	if isVague && (!letters.hasAny(value) || (isWordy(value) && !digits.hasAny(value))) {
		return
	}
	isNumber := hasPrefixFold(value, "0x") && len(value) <= len("0x0000000000000000")
	isVersion := !letters.hasAny(value) && bytes.Count(value, []byte(".")) == 2
	if isNumber || isVersion || isLabel(value) || isStandIn(value) {
		return
	}
	kind := "password"
	if containsFold(a.name, "secret") {
		kind = "secret"
	}
	s.general = s.add(s.general, a.start, a.start+len(value), kind)
}

// isExpression reports whether a value without quotes is code.
func (a assignment) isExpression(value []byte) bool {
	isMinified := a.isTight && bytes.ContainsAny(value, ",(=?&")
	hasBrackets := a.isSpaced && bytes.ContainsAny(value, "([{")
	return isMinified || hasBrackets || isCode(value)
}

// isLabel reports whether a value is a word about a password: a caption, a type, or the name of a field or variable.
func isLabel(value []byte) bool {
	symbols := byteSet{^(nameBytes.low | 1<<':' | 1<<' ' | 1<<'/'), ^(nameBytes.high | 1<<('\\'-64))}
	hasSymbol := slices.ContainsFunc(value, func(b byte) bool { return b < utf8.RuneSelf && symbols.has(b) })
	if first, _ := charAt(value, 0); first >= utf8.RuneSelf && value[0] == '\\' {
		return true
	}
	if hasSymbol || digits.hasAny(value) {
		return false
	}
	isCaption := wordSize(value) == len(value) && upperLetters.has(value[0])
	isConstant := isUpper(value)
	isTranslated := slices.Max(value) >= utf8.RuneSelf || containsFold(value, `\u`)
	return isCaption || isConstant || isTranslated || containsFold(value, "pass", "pwd", "token", "key") ||
		isAny(value, "secret", "string", "required", "optional", "hidden", "undefined", "boolean", "object", "default", "inherit")
}

func (s *scanner) addKey(a assignment) {
	value := s.value(a, false)
	if !isRandomKey(value) {
		return
	}
	// A plain "token" is as often an id, or the address of a coin.
	if isAny(a.name, "token") && (isUUID(value) || hasPrefixFold(value, "0x")) {
		return
	}
	isMember := (!digits.hasAny(value) || isUpper(value)) && bytes.ContainsAny(value, ".")
	if a.quote == 0 && !a.isSetting && (isMember || endsWithAny(value, "key", "token")) {
		return
	}
	kind := "key"
	if containsFold(a.name, "token") {
		kind = "token"
	}
	s.general = s.add(s.general, a.start, a.start+len(value), kind)
}
