package summary

import (
	"bytes"
	"math"
	"strconv"
)

// numbers are the running statistics of a column's numbers.
type numbers struct {
	count          int
	mean, variance float64    // variance is not yet divided by count
	low, high      [2]float64 // the extreme, and the runner-up
	least, most    []byte     // as they are spelled
}

func (n *numbers) add(x float64, spelling []byte) {
	n.count++
	delta := x - n.mean
	n.mean += delta / float64(n.count)
	n.variance += delta * (x - n.mean)
	if n.count == 1 {
		n.low, n.high, n.least, n.most = [2]float64{x, x}, [2]float64{x, x}, spelling, spelling
		return
	}
	// Large integers can differ and still be the same float.
	order := func(other []byte) float64 { return x * float64(bytes.Compare(spelling, other)) }
	if x < n.low[0] || x == n.low[0] && order(n.least) < 0 {
		n.low, n.least = [2]float64{x, n.low[0]}, spelling
	} else if x < n.low[1] || n.count == 2 {
		n.low[1] = x
	}
	if x > n.high[0] || x == n.high[0] && order(n.most) > 0 {
		n.high, n.most = [2]float64{x, n.high[0]}, spelling
	} else if x > n.high[1] || n.count == 2 {
		n.high[1] = x
	}
}

// A valueKind is what a value looks like.
type valueKind uint8

const (
	otherValue valueKind = iota
	numberValue
	timeValue
	linkValue
	wordyValue // reads like a name
)

// kindOf also returns the worth of a number.
func kindOf(value []byte, isCPU bool) (valueKind, float64) {
	if x, ok := parseNumber(value); ok {
		return numberValue, x
	}
	if isTime(value) {
		return timeValue, 0
	}
	if x, ok := parseQuantity(value, isCPU); ok {
		return numberValue, x
	}
	switch {
	case isLink(value):
		return linkValue, 0
	case len(value) <= maxCategory && !hasDigit(value):
		return wordyValue, 0
	}
	return otherValue, 0
}

// parseNumber accepts a plain decimal number, but not a code such as 007.
func parseNumber(value []byte) (float64, bool) {
	const maxBytes, maxWholeDigits, maxExactDigits = 30, 18, 15
	digits, sign := value, 1.0
	if len(value) > 0 && value[0] == '-' {
		digits, sign = value[1:], -1
	}
	if len(digits) == 0 || len(digits) > maxBytes || !isDigit(digits[0]) || len(digits) > 1 && digits[0] == '0' && digits[1] != '.' {
		return 0, false
	}
	whole, rest := withDigits(0, digits)
	if len(rest) == 0 && len(digits) <= maxWholeDigits {
		return sign * float64(whole), true
	}
	if len(rest) > 0 && rest[0] == '.' {
		decimals := len(rest) - 1
		if whole, rest = withDigits(whole, rest[1:]); len(rest) == 0 && len(digits) <= maxExactDigits {
			return sign * float64(whole) / math.Pow10(decimals), true
		}
	}
	if len(rest) > 0 && rest[0]|0x20 != 'e' {
		return 0, false
	}
	x, err := strconv.ParseFloat(string(value), 64)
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

// isTime reports whether a value starts with a date that sorts as text.
func isTime(v []byte) bool {
	return len(v) >= 10 && len(v) <= 40 && (v[4] == '-' || v[4] == '/') && v[7] == v[4] && isDigit(v[0]) && isDigit(v[5]) && isDigit(v[9])
}

func isEmpty(value []byte) bool {
	return len(value) == 0 || string(value) == "null" || string(value) == "[]"
}
