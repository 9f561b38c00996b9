package summary

import (
	"strconv"
	"strings"
	"testing"
)

func TestParseQuantity(t *testing.T) {
	wants := map[string]float64{
		"$1,234.50": 1234.5, "-€3": -3, "1.234,5": 1234.5, "20,25": 20.25, "1,234": 1234, "0,125": 0.125, "1.234.567 €": 1234567,
		"16%": 16, "2Ki": 2048, "1.5 MB": 1.5e6, "250ms": 0.25, "2m": 120, "3d": 259200, "1h30m": 5400, "$2.5B": 2.5e9, "$300M": 3e8,
	}
	for text := range strings.FieldsSeq("0 -7 0.1 -12.30 1234567.8901234 0.12345678901234567 123456789012345678901 1e3 1.5E-7") {
		wants[text], _ = strconv.ParseFloat(text, 64)
	}
	for text, want := range wants {
		if got, ok := parseQuantity([]byte(text)); !ok || got.value != want {
			t.Errorf("%q is %v, %v; want %v", text, got, ok, want)
		}
	}
	for text := range strings.FieldsSeq("007 1.2.3 10.100.200.250 2024-01-15 12ab 1,2,3 $ - -- 1/1 1e 1e999 1_000 0x10 #12 5M3") {
		if got, ok := parseQuantity([]byte(text)); ok {
			t.Errorf("%q is %v, want no quantity", text, got)
		}
	}
}

func TestOnlyLikeQuantitiesAreOrdered(t *testing.T) {
	for values, want := range map[string]bool{
		"512 4.0K 12M":   true,
		"0B 512B 1.2GB":  true,
		"$300M $2.5B":    true,
		"45s 3m 2d4h 0":  true,
		"300M 2.5B":      false, // bytes, or billions?
		"250m 2":         false, // minutes, or thousandths?
		"950 12.500":     false, // twelve, or twelve thousand?
		"950 12.500 0.5": true,
		"$5 €5":          false,
	} {
		var all dimension
		for value := range strings.FieldsSeq(values) {
			q, _ := parseQuantity([]byte(value))
			all |= q.dimension
		}
		if all.isOrdered() != want {
			t.Errorf("%s: ordered is %t", values, !want)
		}
	}
}

func FuzzParseQuantity(f *testing.F) {
	f.Add("-$1,234.5k")
	f.Add("1d2h3m")
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := parseQuantity([]byte(text))
		if want, err := strconv.ParseFloat(text, 64); ok && err == nil && got.value != want {
			t.Errorf("%q is %v, want %v", text, got.value, want)
		}
	})
}
