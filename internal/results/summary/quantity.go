package summary

import (
	"bytes"
	"strconv"
)

// parseQuantity accepts a number as people write it: "$1,234.50", "1.234,5",
// "16%", "977Mi", "1.5 s". It serves to order the values of a column, which are
// still shown as they are spelled. In a column of CPU, "m" is no minute.
func parseQuantity(value []byte, isCPU bool) (float64, bool) {
	const maxBytes = 24
	if len(value) < 2 || len(value) > maxBytes || !isDigit(value[0]) && value[0] != '-' && value[0] != '$' && value[0] < 0x80 {
		return 0, false
	}
	text, isNegative := bytes.CutPrefix(value, []byte("-"))
	if len(text) > 0 && !isDigit(text[0]) {
		text = bytes.TrimLeft(text, "$€£¥ ")
	}
	n := 0
	for n < len(text) && (isDigit(text[n]) || text[n] == '.' || text[n] == ',') {
		n++
	}
	scale := scaleOf(bytes.TrimPrefix(text[n:], []byte(" ")), isCPU)
	if n == 0 || scale == 0 || !isDigit(text[0]) || n > 1 && text[0] == '0' && isDigit(text[1]) {
		return 0, false
	}
	if isNegative {
		scale = -scale
	}
	x, ok := parseGrouped(text[:n], ',', '.')
	// "1.234.567" alone may be a version, and "10.100.200.250" is an address.
	if !ok && (len(text[:n]) < len(value) || bytes.IndexByte(text, ',') >= 0) {
		x, ok = parseGrouped(text[:n], '.', ',')
	}
	return x * scale, ok
}

// parseGrouped reads digits whose whole part may be grouped in threes.
func parseGrouped(text []byte, group, point byte) (float64, bool) {
	digits := make([]byte, 0, 32)
	whole := bytes.IndexByte(text, point)
	if whole < 0 {
		whole = len(text)
	}
	for i, c := range text {
		switch {
		case isDigit(c):
			digits = append(digits, c)
		case i == whole && i < len(text)-1:
			digits = append(digits, '.')
		case c != group || i > whole || (whole-i)%4 != 0 || text[0] == '0':
			return 0, false
		}
	}
	x, err := strconv.ParseFloat(string(digits), 64)
	return x, err == nil
}

// scaleOf returns a unit's worth in bytes or seconds, or 0 if it is unknown.
func scaleOf(unit []byte, isCPU bool) float64 {
	switch string(unit) {
	case "", "%", "€", "B", "s":
		return 1
	case "k", "K", "kB", "KB", "Ki", "KiB":
		return 1 << 10
	case "M", "MB", "Mi", "MiB":
		return 1 << 20
	case "G", "GB", "Gi", "GiB":
		return 1 << 30
	case "T", "TB", "Ti", "TiB":
		return 1 << 40
	case "ns":
		return 1e-9
	case "us", "µs":
		return 1e-6
	case "ms":
		return 1e-3
	case "m", "min":
		if isCPU {
			return 1e-3
		}
		return 60
	case "h":
		return 60 * 60
	case "d":
		return 24 * 60 * 60
	}
	return 0
}
