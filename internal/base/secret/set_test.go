package secret

import (
	"net/url"
	"slices"
	"testing"
)

func TestNames(t *testing.T) {
	for _, c := range []struct {
		name           string
		field, setting bool
	}{
		{"GITHUB_TOKEN", true, true},
		{"X-API-Key", true, true},
		{"--password", true, true},
		{"jwt", true, true},
		{"issue_key", false, true},
		{"PASSWORD_FILE", true, false},
		{"max_tokens", false, false},
		{"author", false, false},
		{"OAUTH_SCOPES", false, false},
	} {
		if got := IsField([]byte(c.name)); got != c.field {
			t.Errorf("IsField(%q) = %v", c.name, got)
		}
		if got := IsSetting(c.name); got != c.setting {
			t.Errorf("IsSetting(%q) = %v", c.name, got)
		}
	}
}

func TestSettingsAreJudgedByNameAndLook(t *testing.T) {
	found := Set{}
	found.AddSetting("TOKEN", " abcd ")
	found.AddSetting("TOKEN", "abc")
	found.AddSetting("AUTH", "none")
	found.AddSetting("KEY", "/etc/server.pem")
	found.AddSetting("LEVEL", "debug")
	found.AddSetting("", "a1b2c3d4e5f6g7h8")
	found.Search("postgres://me:p%40ss@db/app")
	want := []string{"a1b2c3d4e5f6g7h8", "p%40ss", "abcd", "p@ss"}
	if got := found.Values(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAllButTheShortPartsOfARequestAreSuspect(t *testing.T) {
	address, err := url.Parse("https://me:pass@example.com/v1/mcp/tenant?k=a%2Bb+cde&debug=true")
	if err != nil {
		t.Fatal(err)
	}
	found := Set{}
	found.SuspectURL(address)
	found.Suspect(WithoutScheme("Bearer opaque"))
	secrets := New(found.Values())
	for _, text := range []string{"pass", "bWU6cGFzcw==", "tenant", "a+b cde", "a%2Bb+cde", "opaque"} {
		if got := secrets.Hide(text); got != mask {
			t.Errorf("%q is shown as %q", text, got)
		}
	}
	const harmless = "example.com/v1/mcp is true"
	if got := secrets.Hide(harmless); got != harmless {
		t.Errorf("got %q", got)
	}
}

func FuzzSearch(f *testing.F) {
	f.Add(`https://me:pass@host/a1b2c3d4e5f6g7h8?token=abcd Authorization: "Bearer 12345678"`)
	f.Fuzz(func(t *testing.T, text string) {
		found := Set{}
		found.Search(text)
		for value := range found {
			if len(value) < minBytes {
				t.Errorf("%q is too short to mask", value)
			}
		}
	})
}
