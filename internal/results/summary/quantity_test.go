package summary

import "testing"

func TestParseQuantity(t *testing.T) {
	for text, want := range map[string]float64{
		"$1,234.50": 1234.5, "-€3": -3, "1.234,5": 1234.5, "20,25": 20.25, "1,234": 1234, "0,125": 0.125, "1.234.567 €": 1234567,
		"16%": 16, "2Ki": 2048, "1.5 MB": 1.5 * (1 << 20), "250ms": 0.25, "2m": 120, "3d": 259200,
	} {
		if got, ok := parseQuantity([]byte(text), false); !ok || got != want {
			t.Errorf("%q is %v, %v; want %v", text, got, ok, want)
		}
	}
	if got, _ := parseQuantity([]byte("500m"), true); got != 0.5 {
		t.Errorf("500m of CPU is %v, want 0.5", got)
	}
	for _, text := range []string{"007", "1.2.3", "10.100.200.250", "2024-01-15", "12ab", "1,2,3", "$", "-", "--", "1/1", "1."} {
		if got, ok := parseQuantity([]byte(text), false); ok {
			t.Errorf("%q is %v, want no quantity", text, got)
		}
	}
}
