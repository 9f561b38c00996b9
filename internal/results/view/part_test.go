package view

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"contextweaver/internal/store/storetest"
)

func TestAPartIsWholeInViewsAndReferences(t *testing.T) {
	const short = "func short() {\n}\n"
	long := "// long is.\nfunc long() {\n" + strings.Repeat("\tstep(\"é}\")\n", 400) + "}\n"
	a := newStore(t)(t, "package a\n\n"+long+"\n"+short+"\nfunc cut() {\n\tstep()\n")

	if page, _ := render(t, a, Selector{Part: "short"}); page != (Page{Data: short}) {
		t.Errorf("got %+v, want the function and no note", page)
	}
	if got := follow(t, a, Selector{Part: "long"}); got != long {
		t.Errorf("the pages join to %q", got)
	}
	value, err := Extract(t.Context(), a, Selector{Part: "long"}, nil, 1<<20)
	storetest.Must(t, err)
	var got string
	storetest.Must(t, json.Unmarshal(value, &got))
	if got != long {
		t.Errorf("the reference is %q", got)
	}

	if page, _ := render(t, a, Selector{Part: "cut"}); !strings.Contains(page.Note, "uncertain") {
		t.Errorf("half a function has the note %q", page.Note)
	}
	if _, err := Extract(t.Context(), a, Selector{Part: "cut"}, nil, 1<<20); !errors.Is(err, ErrBadSelector) {
		t.Errorf("a reference to half a function: got %v", err)
	}
}
