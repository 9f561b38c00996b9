package records

import (
	"strings"
	"testing"
)

func TestANumberedPassageIsNotPutUnderTheSectionBeforeIt(t *testing.T) {
	const words = "The parties agree to all of what follows here, and to nothing else at all.\n\n"
	for text, want := range map[string]string{
		words + "2. Liability. " + words:         "",
		words + "  2. Liability. " + words:       "",
		"1. " + words + "2. Liability. " + words: "1. Terms",
	} {
		got := "no such passage"
		for r := range Split([]byte("# Deed\n\n" + words + "## 1. Terms\n\n" + text)).Records {
			if strings.Contains(string(r.Text), "Liability") {
				got = strings.TrimPrefix(string(r.Context), "Deed")
			}
		}
		if got != want {
			t.Errorf("in %q it stands under %q", text, got)
		}
	}
}
