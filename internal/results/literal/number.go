package literal

import (
	"bytes"
	"net/netip"
	"strconv"
	"unicode"
	"unicode/utf8"

	"contextweaver/internal/base/rawjson"
)

// MaxNumberBytes is the length of the longest text that [ParseNumber] reads.
const MaxNumberBytes = 64

// A Notation is a way to write decimals.
type Notation uint8

// The notations.
const (
	Point Notation = iota // 1,234.5
	Comma                 // 1.234,5

	// Notations is how many there are.
	Notations = iota
)

var decimalMarks = [...]rune{Point: '.', Comma: ','}

// A Number is a text read as one.
type Number struct {
	Plain     []byte // as strconv reads it
	IsInteger bool
	isPadded  bool // as 007 and +4930123456 are
	Unit      rune // a currency's sign, a percent sign, or 0
}

// IsCode reports whether storing the number would lose some of what was written.
func (n Number) IsCode() bool {
	const safeDigits = 18
	if !n.IsInteger || len(n.Plain) <= safeDigits {
		return n.isPadded
	}
	_, err := strconv.ParseInt(string(n.Plain), 10, 64)
	return n.isPadded || err != nil
}

// ParseNumber reads a number as a program or a spreadsheet writes it: -1.5e3,
// $1,234.50, 1 234,5 €, (12.00) or 16%. The result is built in the room of buffer.
func ParseNumber(buffer, text []byte, in Notation) (n Number, ok bool) {
	if len(text) > MaxNumberBytes {
		return Number{}, false
	}
	const phoneDigits = 8
	digits, around, ok := cutAffixes(text)
	if !ok {
		return Number{}, false
	}
	n.Unit, n.Plain = around.unit, buffer[:0]
	if around.sign == '-' {
		n.Plain = append(n.Plain, '-')
	}
	start := len(n.Plain)
	var rest []byte
	n.Plain, rest = appendWhole(n.Plain, digits, in)
	whole := n.Plain[start:]
	n.IsInteger = len(rest) == 0
	isPhone := around.sign == '+' && n.IsInteger && len(whole) >= phoneDigits && n.Unit == 0
	n.isPadded = isPhone || (len(whole) > 1 && whole[0] == '0')
	if n.IsInteger {
		return n, true
	}

	if rune(rest[0]) == decimalMarks[in] {
		decimals := LeadingDigits(rest[1:])
		if decimals == 0 {
			return Number{}, false
		}
		n.Plain = append(append(n.Plain, '.'), rest[1:1+decimals]...)
		rest = rest[1+decimals:]
	}
	if len(rest) > 0 && (len(n.Plain) == start || !isExponent(rest)) {
		return Number{}, false
	}
	n.Plain = append(n.Plain, rest...)
	return n, true
}

// affixes are what stands around the digits of a number.
type affixes struct{ sign, unit rune }

// cutAffixes takes a sign, a unit and spaces from the ends of a number. An
// accountant's brackets are a minus sign.
func cutAffixes(text []byte) (digits []byte, a affixes, ok bool) {
	isBracketed := false
	for len(text) > 0 && !isDigit(text[0]) && text[0] != '.' && text[0] != ',' {
		r, size := utf8.DecodeRune(text)
		if r == '(' {
			isBracketed, r = true, '-'
		}
		if r == '%' || !a.take(r) {
			return nil, a, false
		}
		text = text[size:]
	}
	for len(text) > 0 && !isDigit(text[len(text)-1]) {
		r, size := utf8.DecodeLastRune(text)
		switch {
		case r == ')' && isBracketed:
			isBracketed = false
		case r == '+' || !a.take(r): // 65+ is a range.
			return nil, a, false
		}
		text = text[:len(text)-size]
	}
	return text, a, len(text) > 0 && !isBracketed
}

// take notes a character beside a number, and reports whether it may stand there.
func (a *affixes) take(r rune) bool {
	if r == '−' {
		r = '-'
	}
	switch {
	case a.sign == 0 && (r == '-' || r == '+'):
		a.sign = r
	case a.unit == 0 && (r == '%' || unicode.Is(unicode.Sc, r)):
		a.unit = r
	default:
		return unicode.IsSpace(r)
	}
	return true
}

// appendWhole appends the digits before the decimal mark, without the marks that
// group them: in threes, or in twos before a last three as in India.
func appendWhole(plain, text []byte, in Notation) (_, rest []byte) {
	first := LeadingDigits(text)
	plain, rest = append(plain, text[:first]...), text[first:]
	mark, size := utf8.DecodeRune(rest)
	mayBeGrouped := first >= 1 && first <= 3 && text[0] != '0'
	if !mayBeGrouped || !isGroupMark(mark, in) {
		return plain, rest
	}
	grouped, after, last := plain, rest, 0
	for bytes.HasPrefix(after, rest[:size]) {
		group := LeadingDigits(after[size:])
		isIndian := group == 2 && mark == ',' && last != 3 && first < 3
		if group != 3 && !isIndian {
			return plain, rest
		}
		grouped = append(grouped, after[size:size+group]...)
		after, last = after[size+group:], group
	}
	// Four groups parted by points are far more often an IP address.
	isAddress := mark == '.' && isIPv4(text)
	if last != 3 || isAddress {
		return plain, rest
	}
	return grouped, after
}

func isIPv4(text []byte) bool {
	_, err := netip.ParseAddr(string(text))
	return err == nil
}

func isGroupMark(r rune, in Notation) bool {
	switch r {
	case '.', ',':
		return r != decimalMarks[in]
	case ' ', '\u00a0', '\u202f', '\'', '’':
		return true
	}
	return false
}

// isExponent reports whether text is such as e-7. A longer one is more likely
// the end of a hash.
func isExponent(text []byte) bool {
	isMarked := text[0] == 'e' || text[0] == 'E'
	return isMarked && len(text) <= len("e-308") && rawjson.Valid(append([]byte("1"), text...))
}

// LeadingDigits counts the digits that text starts with.
func LeadingDigits(text []byte) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
