package summary

import (
	"bytes"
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

// parseNumber accepts a plain decimal number, but not a code such as 007.
func parseNumber(value []byte) (float64, bool) {
	digits := bytes.TrimPrefix(value, []byte{'-'})
	if len(digits) == 0 || len(digits) > 30 || len(digits) > 1 && digits[0] == '0' && digits[1] != '.' {
		return 0, false
	}
	whole, isWhole := int64(0), len(digits) <= 18
	for i, c := range digits {
		switch {
		case isDigit(c):
			whole = whole*10 + int64(c-'0')
		case i > 0 && (c == '.' || c|0x20 == 'e' || digits[i-1]|0x20 == 'e'):
			isWhole = false
		default:
			return 0, false
		}
	}
	switch {
	case !isWhole:
		x, err := strconv.ParseFloat(string(value), 64)
		return x, err == nil
	case len(digits) < len(value):
		return -float64(whole), true
	}
	return float64(whole), true
}

// isTime reports whether a value starts with a date that sorts as text.
func isTime(v []byte) bool {
	return len(v) >= 10 && len(v) <= 40 && (v[4] == '-' || v[4] == '/') && v[7] == v[4] && isDigit(v[0]) && isDigit(v[5]) && isDigit(v[9])
}

func isEmpty(value []byte) bool {
	return len(value) == 0 || string(value) == "null" || string(value) == "[]"
}
