package summary

import (
	"bytes"
	"math"
	"strconv"

	"contextweaver/internal/results/literal"
)

// A dimension is a kind of quantity. Values can be ordered only within one.
type dimension uint16

const (
	plain   dimension = 1 << iota
	scaled            // 4.0K, 12M: thousands or bytes, in the same order either way
	bareB             // bytes beside kB, and billions beside M
	size              // 977Mi, 3 GB
	elapsed           // 250ms, 5d3h
	percent
	dollars
	euros
	pounds
	yen

	// These only say how a plain number is spelled.
	threeDecimals // 12.500, whose point may group thousands
	otherDecimals
)

// isOrdered reports whether values of these dimensions can be compared without a guess.
func (d dimension) isOrdered() bool {
	if d == plain|threeDecimals {
		return false // Only some have a point, and always with three digits after it.
	}
	if d&(threeDecimals|otherDecimals) != 0 {
		d = d&^(threeDecimals|otherDecimals) | plain
	}
	return d&(d-1) == 0 || d&^(plain|scaled|size) == 0 || d&^(size|bareB) == 0
}

// A quantity is a number as people write it. Zero has no dimension, since it is the same in all.
type quantity struct {
	value     float64
	dimension dimension
}

var currencies = map[string]dimension{"$": dollars, "€": euros, "£": pounds, "¥": yen}

var units = map[string]quantity{
	"": {1, plain}, "%": {1, percent}, "€": {1, euros}, "B": {1, bareB},
	"k": {1e3, scaled}, "K": {1e3, scaled}, "M": {1e6, scaled}, "G": {1e9, scaled}, "T": {1e12, scaled},
	"kB": {1e3, size}, "KB": {1e3, size}, "MB": {1e6, size}, "GB": {1e9, size}, "TB": {1e12, size}, "bytes": {1, size},
	"Ki": {1 << 10, size}, "Mi": {1 << 20, size}, "Gi": {1 << 30, size}, "Ti": {1 << 40, size},
	"KiB": {1 << 10, size}, "MiB": {1 << 20, size}, "GiB": {1 << 30, size}, "TiB": {1 << 40, size},
	"ns": {1e-9, elapsed}, "us": {1e-6, elapsed}, "µs": {1e-6, elapsed}, "ms": {1e-3, elapsed}, "s": {1, elapsed},
	"m": {60, elapsed}, "min": {60, elapsed}, "h": {3600, elapsed}, "d": {86400, elapsed}, "y": {365 * 86400, elapsed},
}

// moneyScales are the suffixes of an amount that has a currency's sign.
var moneyScales = map[string]float64{"": 1, "k": 1e3, "K": 1e3, "m": 1e6, "M": 1e6, "B": 1e9, "bn": 1e9, "T": 1e12}

// parseQuantity accepts "-12.5", "$1,234.50", "$2.5B", "1.234,5", "16%", "977Mi"
// and "5d3h", but not a code such as 007. It serves to order the values of a
// column, which are still shown as they are spelled.
func parseQuantity(value []byte) (q quantity, ok bool) {
	const maxBytes = 30
	if len(value) == 0 || len(value) > maxBytes || byteKinds[value[0]]&(lowerBytes|upperBytes) != 0 {
		return q, false
	}
	text, isNegative := bytes.CutPrefix(value, []byte("-"))
	switch point := bytes.IndexByte(text, '.'); {
	case point < 0:
		q.dimension = plain
	case point <= 3 && len(text)-point == len(".500") && text[0] != '0':
		q.dimension = threeDecimals
	default:
		q.dimension = otherDecimals
	}
	if q.value, ok = parseDecimal(text); !ok {
		q, ok = parseWithUnit(text)
	}
	if isNegative {
		q.value = -q.value
	}
	if q.value == 0 {
		q.dimension = 0
	}
	return q, ok
}

// parseDecimal reads a number as JSON writes it, without its sign.
func parseDecimal(text []byte) (float64, bool) {
	const maxWholeDigits, maxExactDigits = 18, 15
	if len(text) == 0 || !isDigit(text[0]) || (len(text) > 1 && text[0] == '0' && text[1] != '.') {
		return 0, false
	}
	whole, rest := withDigits(0, text)
	if len(rest) == 0 && len(text) <= maxWholeDigits {
		return float64(whole), true
	}
	if len(rest) > 0 && rest[0] == '.' {
		decimals := len(rest) - 1
		whole, rest = withDigits(whole, rest[1:])
		if len(rest) == 0 && len(text) <= maxExactDigits {
			return float64(whole) / math.Pow10(decimals), true
		}
	}
	if len(rest) > 0 && rest[0]|0x20 != 'e' {
		return 0, false
	}
	x, err := strconv.ParseFloat(string(text), 64)
	return x, err == nil
}

// withDigits appends to n the digits that start text, and returns what follows them.
func withDigits(n int64, text []byte) (_ int64, rest []byte) {
	for i, c := range text {
		if !isDigit(c) {
			return n, text[i:]
		}
		n = n*10 + int64(c-'0')
	}
	return n, nil
}

func parseWithUnit(text []byte) (quantity, bool) {
	sign, text := cutAtDigit(text)
	suffix := bytes.TrimLeft(text, "0123456789.,")
	number := text[:len(text)-len(suffix)]
	suffix, rest := cutAtDigit(suffix)
	suffix = bytes.TrimSpace(suffix)

	unit := units[string(suffix)]
	if len(sign) > 0 {
		unit = quantity{moneyScales[string(suffix)], currencies[string(bytes.TrimSpace(sign))]}
	}
	if unit.value == 0 || unit.dimension == 0 {
		return quantity{}, false
	}
	x, ok := parseGrouped(number, literal.Point)
	// "1.234.567" alone may be a version, and "10.100.200.250" is an address.
	if !ok && (unit.dimension != plain || bytes.IndexByte(number, ',') >= 0) {
		x, ok = parseGrouped(number, literal.Comma)
	}
	unit.value *= x
	if len(rest) == 0 || !ok {
		return unit, ok
	}
	more, ok := parseWithUnit(rest) // the 3h of 5d3h
	unit.value += more.value
	return unit, ok && unit.dimension == elapsed && more.dimension == elapsed
}

func cutAtDigit(text []byte) (before, rest []byte) {
	i := 0
	for i < len(text) && !isDigit(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

func parseGrouped(text []byte, in literal.Notation) (float64, bool) {
	n, ok := literal.ParseNumber(make([]byte, 0, literal.MaxNumberBytes), text, in)
	if !ok {
		return 0, false
	}
	return parseDecimal(n.Plain)
}
