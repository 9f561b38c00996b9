package label

import (
	"fmt"
	"slices"
	"testing"
)

func TestASetKeepsEveryLabelAndAFewToolsOfEach(t *testing.T) {
	globs := Globs{"private": {"files.*"}, "private-too": {"files.t9"}, "untrusted": {"web.*", "files.t0"}}
	var all Set
	for n := range 10 {
		all = all.With(globs.Of(fmt.Sprint("files.t", n))).With(globs.Of("other.tool"))
	}
	if got := all.Names(); !slices.Equal(got, []string{"private", "private-too", "untrusted"}) {
		t.Errorf("the names are %q", got)
	}
	const want = "private data from files.t0, files.t1, files.t2; untrusted data from files.t0"
	if got := all.Describe(func(name string) bool { return name != "private-too" }); got != want {
		t.Errorf("got %q", got)
	}
	if got := globs.Of("web.a private=b").Names(); !slices.Equal(got, []string{"untrusted"}) {
		t.Errorf("a tool's name brought the labels %q", got)
	}
}

func TestWhatAStepNotesReachesItsBatch(t *testing.T) {
	globs := Globs{"untrusted": {"web.*"}}
	batch := Watch(t.Context(), globs, "private=files.read")
	Note(Watch(batch, globs, ""), "web.fetch", "")
	if Carried(batch) != "untrusted=web.fetch" || Seen(batch) != "private=files.read untrusted=web.fetch" {
		t.Errorf("it carries %q, and has seen %q", Carried(batch), Seen(batch))
	}
}
