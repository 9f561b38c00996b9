package toolname

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestNamesThatFitAreKept(t *testing.T) {
	long := strings.Repeat("x", 60)
	got := Aliases([]Item{{"a", "a__", "get.user"}, {"a", "a__", "get_user"}, {"b", "", long}, {"b", "", "tool_view"}, {"c", "c__", "list.all"}}, "tool_view")
	if !strings.HasPrefix(got[0], "a__get_user_") || got[1] != "a__get_user" || got[2] != long || !strings.HasPrefix(got[3], "tool_view_") || got[4] != "c__list_all" {
		t.Errorf("got %q", got)
	}
}

func TestNamesAreLegalDistinctAndStable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a", ".", "_", "語", " ", "report_by_region_and_"}
	text := func(n int) (text string) {
		for range 1 + random.IntN(n) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	items := make([]Item, 2000)
	for i := range items {
		items[i] = Item{Server: text(2), Prefix: text(4), Name: text(6)}
	}
	names := Aliases(items)
	legal := regexp.MustCompile(`^[A-Za-z0-9_-]{1,48}$`)
	if i := slices.IndexFunc(names, func(name string) bool { return !legal.MatchString(name) }); i >= 0 {
		t.Errorf("%v is named %q", items[i], names[i])
	}
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(items) {
		t.Error("two items share a name")
	}
	tooLong := Item{"s", "warehouse__", strings.Repeat("quarterly_", 6)}
	if alone, crowded := Aliases([]Item{tooLong})[0], Aliases(append(items, tooLong))[len(items)]; alone != crowded {
		t.Errorf("%q became %q in company", alone, crowded)
	}
}
