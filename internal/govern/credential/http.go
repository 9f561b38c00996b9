package credential

import (
	"bytes"
	"encoding/base64"
	"unicode/utf8"
)

// maxUserinfoBytes bounds a user name with its password, and the part of a command that is searched for them.
const maxUserinfoBytes = 512

// findURLPassword finds the password of a URL whose scheme ends before text[i].
func (s *scanner) findURLPassword(i int) {
	for range len("//") {
		c, size := charAt(s.text, i)
		if c != '/' {
			return
		}
		i += size
	}
	start, end := 0, 0
	hasDelimiter := false
	for limit := i + maxUserinfoBytes; i < limit; {
		i += nameBytes.span(s.text[i:], maxUserinfoBytes)
		c, size := charAt(s.text, i)
		if c <= ' ' || c == '\\' || quotes.has(c) || (c == '[' && start == 0) {
			break
		}
		if c == '/' || c == '?' || c == '#' || c == ',' {
			// People do not escape these in passwords, so they end the search only after a host or port.
			isNextURL := c == '/' && s.text[i-1] == ':'
			if start == 0 || end > 0 || isNextURL || (!hasDelimiter && isPort(s.text[start:i])) {
				break
			}
			hasDelimiter = true
		}
		if c == ':' && start == 0 {
			start = i + size
		}
		if c == '@' && start > 0 {
			end = i
		}
		i += size
	}
	s.addUserPassword(start, end)
}

func isPort(text []byte) bool {
	return digits.hasAll(text) || bytes.ContainsAny(text, "{*") || containsFold(text, "port", "%d", "%s")
}

// findDSNPassword finds the password in user:password@tcp(host), given the place of the @.
func (s *scanner) findDSNPassword(end int) {
	userinfo := byteSet{^(whitespace.low | quotes.low | 1<<'('), ^(quotes.high | 1<<('\\'-64))}
	start := end - userinfo.spanBack(s.text[:end], maxUserinfoBytes)
	if colon := bytes.LastIndexByte(s.text[start:end], ':'); colon >= 0 {
		s.addUserPassword(start+colon+1, end)
	}
}

// findUserOption finds the password in the -u user:password of a curl command.
func (s *scanner) findUserOption(i int) {
	line := s.text[i:min(i+maxUserinfoBytes, len(s.text))]
	line, _, _ = bytes.Cut(line, []byte("curl "))
	for _, option := range [...]string{"-u ", "--user "} {
		at := bytes.Index(line, []byte(option))
		if at < 0 {
			continue
		}
		user := i + at + len(option)
		if c, size := charAt(s.text, user); quotes.has(c) {
			user += size
		}
		colon := user + byteSet{nameBytes.low, nameBytes.high | 1<<('@'-64)}.span(s.text[user:], maxUserinfoBytes)
		if colon > user && colon >= s.valueEnd && byteAt(s.text, colon) == ':' {
			s.valueEnd = unquotedEnd(s.text, colon+1)
			s.addUserPassword(colon+1, s.valueEnd)
		}
	}
}

func (s *scanner) addUserPassword(start, end int) {
	const minBytes = 3
	if end-start < minBytes {
		return
	}
	password := s.text[start:end]
	isWord := isAny(password, "password", "passwd", "pass", "pwd", "secret", "token", "bar", "x-oauth-basic")
	if !isWord && !isStandIn(password) {
		s.general = s.add(s.general, start, end, "password")
	}
}

// findBearer finds the token that follows the word Bearer.
func (s *scanner) findBearer(start int) {
	if len(s.general) > 0 && s.general[len(s.general)-1].Start == start {
		return // It is in a header.
	}
	end := tokenEnd(s.text, start)
	if isRandomKey(s.text[start:end]) {
		s.general = s.add(s.general, start, end, "authorization")
	}
}

// addAuthorization adds the credentials in the value of an Authorization header.
func (s *scanner) addAuthorization(start int) {
	const maxSchemeBytes = 16
	scheme := s.text[start : start+keyBytes.span(s.text[start:], maxSchemeBytes)]
	if byteAt(s.text, start+len(scheme)) == ' ' {
		start += len(scheme) + 1
	}
	s.valueEnd = tokenEnd(s.text, start)
	value := s.text[start:s.valueEnd]
	isShortToken := isAny(scheme, "bearer", "token") && len(value) >= 8 && digits.hasAny(value) && isVaried(value)
	if isShortToken || isRandomKey(value) || (isAny(scheme, "basic") && isUserAndPassword(value)) {
		s.general = s.add(s.general, start, s.valueEnd, "authorization")
	}
}

func isUserAndPassword(encoded []byte) bool {
	encoded, _, _ = bytes.Cut(encoded, []byte(`\`))
	decoded, _ := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(encoded, "="))
	return bytes.Contains(decoded, []byte(":")) && utf8.Valid(decoded)
}

// addCookies adds the values in a Cookie or Set-Cookie header that look like those of a session.
func (s *scanner) addCookies(i int) {
	for {
		name := s.text[i : i+nameBytes.span(s.text[i:], maxSecretNameBytes)]
		c, size := charAt(s.text, i+len(name))
		if c != '=' {
			return
		}
		start := i + len(name) + size
		s.valueEnd = tokenEnd(s.text, start)
		if containsFold(name, "sess", "sid", "auth", "token", "jwt") && isRandomKey(s.text[start:s.valueEnd]) {
			s.general = s.add(s.general, start, s.valueEnd, "cookie")
		}
		if byteAt(s.text, s.valueEnd) != ';' {
			return
		}
		i = blanks.skip(s.text, s.valueEnd+1)
	}
}

// tokenEnd returns the end of the token at text[start], without the full stop of a sentence.
func tokenEnd(text []byte, start int) int {
	end := byteSet{tokenBytes.low | 1<<':', tokenBytes.high | 1<<('|'-64)}.skip(text, start)
	return start + len(bytes.TrimRight(text[start:end], ".:"))
}
