package records

import (
	"bytes"
	"html"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/xml"
)

// An xmlLexer gives the tokens of a text.
type xmlLexer struct {
	*xml.Lexer
	input *parse.Input
}

// newXMLLexer reads a copy, since the lexer writes to its input.
func newXMLLexer(text []byte) xmlLexer {
	input := parse.NewInputBytes(append(make([]byte, 0, len(text)+1), text...))
	return xmlLexer{xml.NewLexer(input), input}
}

// nextNode is Next outside a tag. It gives any declaration as one DOCTYPEToken, since Next may miss its end.
func (l xmlLexer) nextNode() (xml.TokenType, []byte) {
	rest := l.input.Bytes()[l.input.Offset():]
	var size int
	switch {
	case len(rest) < len("<?") || rest[0] != '<':
		return l.Next()
	case rest[1] == '?':
		size = sizeThrough(rest, "?>")
	case rest[1] == '!' && !startsAny(rest, "<!--", "<![CDATA["):
		size = declarationSize(rest)
	default:
		return l.Next()
	}
	if size == 0 {
		return xml.ErrorToken, nil
	}
	l.input.Move(size)
	return xml.DOCTYPEToken, l.input.Shift()
}

// declarationSize measures the likes of <!DOCTYPE>, with those nested in it. It is 0 for one that is cut.
func declarationSize(text []byte) int {
	depth := 0
	for i := 0; i < len(text); {
		size := 1
		switch rest := text[i:]; {
		case rest[0] == '"':
			size = sizeThrough(rest, `"`)
		case rest[0] == '\'':
			size = sizeThrough(rest, "'")
		case startsAny(rest, "<!--"):
			size = sizeThrough(rest, "-->")
		case startsAny(rest, "<?"):
			size = sizeThrough(rest, "?>")
		case rest[0] == '<':
			depth++
		case rest[0] == '>':
			depth--
		}
		if size == 0 {
			return 0
		}
		i += size
		if depth == 0 {
			return i
		}
	}
	return 0
}

// sizeThrough returns where the first closer after the opening byte ends, or 0.
func sizeThrough(text []byte, closer string) int {
	at := bytes.Index(text[1:], []byte(closer))
	if at < 0 {
		return 0
	}
	return 1 + at + len(closer)
}

func withLineFeeds(text []byte) []byte {
	if bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
}

// entity needs its semicolon, or the "&copy=" of a careless URL would be one.
var entity = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`&#?\w+;`) })

func unescapeXML(text []byte) []byte {
	text = withLineFeeds(text)
	if bytes.IndexByte(text, '&') < 0 {
		return text
	}
	return entity().ReplaceAllFunc(text, unescapeEntity)
}

// unescapeEntity leaves one that it does not know as it is.
func unescapeEntity(spelling []byte) []byte {
	digits, isNumber := strings.CutPrefix(string(spelling[1:len(spelling)-1]), "#")
	if !isNumber {
		value := html.UnescapeString(string(spelling))
		if len(value) > 1 && strings.HasSuffix(value, ";") { // HTML finds &not in &notes;
			return spelling
		}
		return []byte(value)
	}
	// HTML would take 128 to 159 for Windows-1252.
	digits, isHex := strings.CutPrefix(digits, "x")
	base := 10
	if isHex {
		base = 16
	}
	code, err := strconv.ParseInt(digits, base, 32)
	if err != nil || !utf8.ValidRune(rune(code)) {
		return spelling
	}
	return utf8.AppendRune(nil, rune(code))
}
