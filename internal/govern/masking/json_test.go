package masking

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
)

func TestStringsWithAndWithoutEscapes(t *testing.T) {
	token := madeUpToken(1)
	password := token[len(token)-12:] + "7!"
	rows := []any{
		token, "a\n" + token, token + "\n", "clean", token,
		map[string]string{"name": "DB_PASSWORD", "value": password},
		map[string]string{"a\tpassword": password, token: "as a key"},
	}
	masked := New(NewVault(t.TempDir()), nil).JSON(files, marshal(rows))
	if !json.Valid(masked) || strings.Count(string(masked), placeholderStart) != 7 || strings.Contains(string(masked), password[:12]) {
		t.Errorf("got %s", masked)
	}
}

func TestSecretAfterCleanRows(t *testing.T) {
	token := madeUpToken(1)
	for _, last := range []any{
		"\n" + token,
		map[string]string{"password": token[len(token)-12:] + `7\x`},
		map[string][]byte{"blob": []byte(token)},
	} {
		rows := []any{map[string]string{"a": "b", "c": "d"}, 1, "e", last, "f"}
		masked := New(NewVault(t.TempDir()), nil).JSON(files, marshal(rows))
		if !json.Valid(masked) || string(masked) == string(marshal(rows)) {
			t.Errorf("got %s", masked)
		}
	}
}

func TestAPasswordIsMaskedWholeWhateverItEscapes(t *testing.T) {
	m := New(NewVault(t.TempDir()), nil)
	token := madeUpToken(1)
	for _, odd := range []string{`"`, `\`, `\"`, "&", `é"`} {
		for _, password := range []string{"7a" + odd + token[4:14], "7a" + token[4:14] + odd} {
			for _, row := range []map[string]string{{"password": password}, {"name": "DB_PASSWORD", "value": password}} {
				want := strings.Replace(string(marshal(row)), string(marshal(password)), `"#"`, 1)
				masked := m.JSON(files, marshal(row))
				if got := placeholderPattern().ReplaceAllString(string(masked), "#"); got != want {
					t.Errorf("%s became %s", marshal(row), masked)
				}
				var restored map[string]string
				data, _ := m.Restore(files, masked)
				if err := json.Unmarshal(data, &restored); err != nil || !maps.Equal(restored, row) {
					t.Errorf("%s came back as %s", marshal(row), data)
				}
			}
		}
	}
}
