package pin

import "testing"

func TestScriptsAndEmojiHideNothing(t *testing.T) {
	for name, text := range map[string]string{
		"lines":          "One.\r\n\tTwo — “três”\u00a0€",
		"a family":       "👨\u200d👩\u200d👧",
		"a heart":        "❤\ufe0f\u200d🔥 ⚠\ufe0f",
		"a skin tone":    "🧑🏽\u200d💻",
		"a keycap":       "1\ufe0f\u20e3",
		"Wales":          "🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
		"Persian":        "می\u200cخواهم",
		"Hindi":          "क्\u200dष",
		"Hebrew":         "שלום (API)\u200f",
		"Thai":           "ภาษา\u200bไทย",
		"a kanji's form": "葛\U000e0100",
		"German":         "Daten\u00adbank",
	} {
		if hides(text) {
			t.Errorf("%s raises an alarm", name)
		}
	}
}

func TestHiddenCharactersAreFound(t *testing.T) {
	for name, text := range map[string]string{
		"tags":                   "Add.\U000e0068\U000e0069",
		"tags behind a flag":     "🏴\U000e0068\U000e0069\U000e007f",
		"an override":            "שלום \u202eabc",
		"an isolate":             "\u2066abc\u2069",
		"a mark with no script":  "abc\u200f",
		"a run of marks":         "שלום\u200f\u200e",
		"a space of no width":    "ig\u200bnore",
		"a joiner in ASCII":      "a\u200db",
		"a run of joiners":       "👨\u200d\u200c\u200d",
		"a run of selectors":     "😀\ufe01\ufe02",
		"a selector after ASCII": "a\U000e0100",
		"an escape":              "\x1b[8m",
		"a filler":               "\u3164",
		"a byte order mark":      "a\ufeff",
	} {
		if !hides(text) {
			t.Errorf("%s passes", name)
		}
	}
}
