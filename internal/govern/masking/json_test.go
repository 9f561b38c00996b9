package masking

import (
	"encoding/json"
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
