package sql

import (
	"bytes"
	"net/netip"
	"strconv"
	"unicode"
	"unicode/utf8"

	"contextweaver/internal/base/rawjson"
)

const maxNumberBytes = 64

// A notation is a way to write decimals.
type notation uint8

const (
	pointNotation notation = iota // 1,234.5
	commaNotation                 // 1.234,5
)

var decimalMarks = [...]rune{pointNotation: '.', commaNotation: ','}

// A number is a cell read as one.
type number struct {
	plain     []byte // as strconv reads it
	isInteger bool
	isPadded  bool // as 007 and +4930123456 are
	unit      rune // a currency's sign, a percent sign, or 0
}

// isCode reports whether storing the number would lose some of what was written.
func (n number) isCode() bool {
	const safeDigits = 18
	if !n.isInteger || len(n.plain) <= safeDigits {
		return n.isPadded
	}
	_, err := strconv.ParseInt(string(n.plain), 10, 64)
	return n.isPadded || err != nil
}

// parseNumber reads a number as a program or a spreadsheet writes it: -1.5e3,
// $1,234.50, 1 234,5 €, (12.00) or 16%. The result is built in the room of buffer.
func parseNumber(buffer, text []byte, in notation) (n number, ok bool) {
	if len(text) > maxNumberBytes {
		return number{}, false
	}
	const phoneDigits = 8
	digits, around, ok := cutAffixes(text)
	if !ok {
		return number{}, false
	}
	n.unit, n.plain = around.unit, buffer[:0]
	if around.sign == '-' {
		n.plain = append(n.plain, '-')
	}
	start := len(n.plain)
	var rest []byte
	n.plain, rest = appendWhole(n.plain, digits, in)
	whole := n.plain[start:]
	n.isInteger = len(rest) == 0
	isPhone := around.sign == '+' && n.isInteger && len(whole) >= phoneDigits && n.unit == 0
	n.isPadded = isPhone || (len(whole) > 1 && whole[0] == '0')
	if n.isInteger {
		return n, true
	}

	if rune(rest[0]) == decimalMarks[in] {
		decimals := leadingDigits(rest[1:])
		if decimals == 0 {
			return number{}, false
		}
		n.plain = append(append(n.plain, '.'), rest[1:1+decimals]...)
		rest = rest[1+decimals:]
	}
	if len(rest) > 0 && (len(n.plain) == start || !isExponent(rest)) {
		return number{}, false
	}
	n.plain = append(n.plain, rest...)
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
func appendWhole(plain, text []byte, in notation) (_, rest []byte) {
	first := leadingDigits(text)
	plain, rest = append(plain, text[:first]...), text[first:]
	mark, size := utf8.DecodeRune(rest)
	mayBeGrouped := first >= 1 && first <= 3 && text[0] != '0'
	if !mayBeGrouped || !isGroupMark(mark, in) {
		return plain, rest
	}
	grouped, after, last := plain, rest, 0
	for bytes.HasPrefix(after, rest[:size]) {
		group := leadingDigits(after[size:])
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

func isGroupMark(r rune, in notation) bool {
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

// isMissingMark reports whether a cell says that it has no value, as NA and a
// spreadsheet's errors do.
func isMissingMark(text []byte) bool {
	const longest = len("#GETTING_DATA")
	if len(text) > longest {
		return false
	}
	text = bytes.TrimSpace(text)
	switch string(text) {
	case "", "-", "–", "—", "--", "?", ".", `\N`, "NA", "N/A", "n/a", "#N/A", "NaN", "nan",
		"NULL", "null", "None", "none", "<none>", "<nil>", "<NA>":
		return true
	}
	last := text[len(text)-1]
	return text[0] == '#' && (last == '!' || last == '?')
}

func leadingDigits(text []byte) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
