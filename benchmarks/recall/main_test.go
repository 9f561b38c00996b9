package main

import (
	"strings"
	"testing"

	"contextweaver/internal/dev/testbed"
)

func TestRecallIsTheShareOfTheEvidenceThatIsFound(t *testing.T) {
	file := testbed.WriteFile(t, "dialogue.json", `[{
		"conversation": {
			"session_1_date_time": "noon",
			"session_1": [{"speaker": "A", "dia_id": "D1:1", "text": "I keep bees"}],
			"session_2": [{"speaker": "B", "dia_id": "D2:1", "text": "Honey sells well"}]
		},
		"qa": [
			{"question": "bees", "evidence": ["D1:1; D2:1", "D9:9"], "category": 1},
			{"question": "honey", "evidence": ["D2:1"], "category": 4},
			{"question": "wasps", "evidence": ["D1:1"], "category": 5}
		]
	}]`)
	var out strings.Builder
	if err := run(t.Context(), &out, file, ""); err != nil || !strings.Contains(out.String(), "| words | 2 | 75.0% |") {
		t.Errorf("got %s, %v", &out, err)
	}
}
