package safetext

import "testing"

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Clip(" a\r\n\tb\x1b[2J\u2028c ", 40), "a b [2J c"},
		{Clip("語語語語", 10), "語語…"},
		{Clip("a\xffb", 10), "a\uFFFDb"},
		{Line(" a\n\u202eb\u200b\xff ", 40), "a b\uFFFD"},
		{Line("abc def", 5), "abc d…"},
		{ForTerminal("a\x7f"), "a\uFFFD"},
		{ForTerminal("é\xff\u0085\u061c\u200d"), "é\uFFFD\uFFFD\uFFFD\u200d"},
		{SpellOut("é \u202e\n\U000E0041"), `é \u202e\n\udb40\udc41`},
		{SpellOut("a\ufe01\U000E0100\u3164"), `a\ufe01\udb40\udd00\u3164`}, // Unicode calls these printable
		{ForTerminal("a\r\n\tb\x1b]0;title\a\rc\u202e"), "a\n\tb\uFFFD]0;title\uFFFD\uFFFDc\uFFFD"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestCleanTextIsNotCopied(t *testing.T) {
	for _, text := range []string{"plain\n\ttext", "é 語\n"} {
		var got string
		allocations := testing.AllocsPerRun(10, func() { got = ForTerminal(text) })
		if got != text || allocations > 0 {
			t.Errorf("%q became %q, with %v allocations", text, got, allocations)
		}
	}
}
