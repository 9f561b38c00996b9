package rawjson

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// Unquote returns the text of a raw JSON string, or nil for any other value.
// It copies only if the string has escapes. A lone surrogate becomes U+FFFD.
func Unquote(value []byte) []byte {
	if len(value) < 2 || value[0] != '"' {
		return nil
	}
	text := value[1 : len(value)-1]
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	return AppendUnquoted(make([]byte, 0, len(text)), value)
}

// AppendUnquoted appends what [Unquote] would return.
func AppendUnquoted(dst, value []byte) []byte {
	if len(value) < 2 || value[0] != '"' {
		return dst
	}
	text := value[1 : len(value)-1]
	dst = slices.Grow(dst, len(text))
	for len(text) > 0 {
		// In JSON within JSON the escapes are close together, and to copy eight bytes and give some back is quickest.
		if len(text) > 8 {
			word := binary.LittleEndian.Uint64(text)
			plain := plainBytes(word)
			dst = binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+plain]
			text = text[plain:]
			if plain == 8 {
				continue
			}
		}
		switch {
		case len(text) < 2 || text[0] != '\\':
			dst, text = append(dst, text[0]), text[1:]
		case text[1] == 'u':
			r, n := unescapeUnicode(text)
			dst, text = utf8.AppendRune(dst, r), text[n:]
		default:
			dst, text = append(dst, cmp.Or(escaped[text[1]], text[1])), text[2:]
		}
	}
	return dst
}

// escaped has what each letter stands for after a backslash.
var escaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func unescapeUnicode(text []byte) (rune, int) {
	first, ok := hexEscape(text)
	if !ok {
		return utf8.RuneError, 2
	}
	if !utf16.IsSurrogate(first) {
		return first, 6
	}
	second, _ := hexEscape(text[6:])
	if r := utf16.DecodeRune(first, second); r != utf8.RuneError {
		return r, 12
	}
	return utf8.RuneError, 6
}

// hexEscape decodes the \uXXXX that opens text.
func hexEscape(text []byte) (r rune, ok bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	for _, c := range text[2:6] {
		switch {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case c|0x20-'a' <= 5:
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return 0, false
		}
	}
	return r, true
}

// AppendString appends text as a JSON string, escaping only what JSON requires.
// Invalid UTF-8 becomes U+FFFD.
func AppendString[Text string | []byte](dst []byte, text Text) []byte {
	const hex = "0123456789abcdef"
	data := []byte(text)
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\uFFFD"))
	}
	dst = append(dst, '"')
	for i := 0; ; {
		end := skipPlain(data, i)
		dst = append(dst, data[i:end]...)
		if end == len(data) {
			return append(dst, '"')
		}
		switch c := data[end]; c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		case '\t':
			dst = append(dst, `\t`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
		i = end + 1
	}
}

// Quote returns text as a JSON string.
func Quote(text string) []byte {
	return AppendString(make([]byte, 0, len(text)+2), text)
}
