package summary

import (
	"strconv"
	"strings"
	"testing"
)

func TestParseNumber(t *testing.T) {
	for text := range strings.FieldsSeq("0 -7 0.1 -12.30 5. 1234567.8901234 0.12345678901234567 9007199254740993 123456789012345678901 1e3 1.5E-7") {
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := parseNumber([]byte(text)); !ok || got != want {
			t.Errorf("parseNumber(%s) = %v, %t", text, got, ok)
		}
	}
	for text := range strings.FieldsSeq("- 007 .5 1.2.3 12ms 1e 1e999 1_000 0x10") {
		if got, ok := parseNumber([]byte(text)); ok {
			t.Errorf("parseNumber(%s) = %v, want no number", text, got)
		}
	}
}
