package secret

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestSecretsAreMaskedHoweverTheyAreLogged(t *testing.T) {
	const secret = `hunter"2/x`
	var out strings.Builder
	log := New([]string{secret}).Logger(slog.New(slog.NewTextHandler(&out, nil)))
	log.With("early", secret).WithGroup("g").Info("saw "+secret,
		"error", errors.New("GET /?key=hunter%222%2Fx"), "json", `{"k":"hunter\"2/x"}`, "count", 3)
	if got := out.String(); strings.Contains(got, "hunter") || strings.Count(got, mask) != 4 || !strings.Contains(got, "g.count=3") {
		t.Errorf("logged %s", got)
	}
}

func TestNoPartOfASecretIsLeft(t *testing.T) {
	secrets := New([]string{"", "abcd", "abcd-efgh", "two words\x7f", "{\n  MIIEvQIBADANBgkqhkiG\r\n}"})
	for text, want := range map[string]string{
		"abcd-efgh abcd":               mask + " " + mask,
		"/two%20words%7F/":             "/" + mask + "/",
		`"two words\x7f"`:              `"` + mask + `"`,
		"{ | MIIEvQIBADANBgkqhkiG | }": "{ | " + mask + " | }",
	} {
		if got := secrets.Hide(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
