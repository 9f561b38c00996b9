package changes

import (
	"fmt"
	"strings"

	"contextweaver/internal/base/tokens"
)

// maxDrifts is how many drifts are named. The others are counted.
const maxDrifts = 4

var (
	verbs    = [kinds]string{altered: "altered", added: "added", removed: "removed"}
	headings = [kinds]string{altered: "Altered", added: "Added", removed: "Removed"}
)

// Unchanged returns what to say of a payload that has the very bytes of an earlier one.
func Unchanged(since string) string { return "Unchanged since " + since + "." }

// Text states the changes since the payload with that handle, in at most budget
// tokens. It never says less than that there are changes, even if that is more.
func (r *Report) Text(since string, budget int) string {
	opening := "Changed since " + since
	if r.isEmpty() {
		return opening + "."
	}
	head := opening + ": " + r.overview() + "."
	if cost(head) > budget {
		return opening + "."
	}
	for _, d := range r.drifts[:min(len(r.drifts), maxDrifts)] {
		longer := fmt.Sprintf("%s\nNot listed: %s changed in %s, as in %s.", head, d.name, d.extent, d.example)
		leavesRoom := !r.hasLists() || cost(longer) <= budget/2
		if cost(longer) <= budget && leavesRoom {
			head = longer
		}
	}
	return head + r.listsWithin(budget-cost(head))
}

// overview counts the changes that can be listed, and names the others.
func (r *Report) overview() string {
	if r.growth != nil {
		return r.growth.describe(r.lines[added])
	}
	var counts []string
	for k, verb := range verbs {
		if r.rows[k] > 0 {
			counts = append(counts, count(r.rows[k], "row")+" "+verb)
		}
		if r.lines[k] > 0 {
			counts = append(counts, count(r.lines[k], "line")+" "+verb)
		}
	}
	var others []string
	for _, d := range r.drifts[:min(len(r.drifts), maxDrifts)] {
		others = append(others, d.name)
	}
	if len(r.drifts) > maxDrifts {
		others = append(others, count(len(r.drifts)-maxDrifts, "more column"))
	}
	if r.reordered {
		others = append(others, "the order")
	}
	switch {
	case len(counts) == 0:
		return "only " + enumerate(others) + " changed"
	case len(others) == 0:
		return strings.Join(counts, ", ")
	}
	return strings.Join(counts, ", ") + "; " + enumerate(others) + " changed too"
}

func (g *growth) describe(newLines int) string {
	text := count(newLines, "line") + " added at the end"
	if g.firstNew > 0 {
		text += fmt.Sprintf(", from line %d", g.firstNew)
	}
	if g.dropped > 0 {
		text += "; " + count(g.dropped, "line") + " removed from the start"
	}
	return text
}

// listsWithin returns as much of the lists as fits. They take turns, so that a
// long one does not crowd out the others.
func (r *Report) listsWithin(room int) string {
	var shown [kinds]int
	for grew := true; grew; {
		grew = false
		for k, list := range r.lists {
			if shown[k] == len(list) {
				continue
			}
			price := cost("\n" + list[shown[k]])
			if shown[k] == 0 {
				price += cost(heading(kind(k), len(list), len(list)))
			}
			if price <= room {
				room -= price
				shown[k]++
				grew = true
			}
		}
	}
	var text strings.Builder
	for k, list := range r.lists {
		if shown[k] > 0 {
			text.WriteString(heading(kind(k), shown[k], len(list)) + "\n")
			text.WriteString(strings.Join(list[:shown[k]], "\n"))
		}
	}
	return text.String()
}

func heading(k kind, shown, total int) string {
	return fmt.Sprintf("\n%s (%d of %d):", headings[k], shown, total)
}

// cost returns the tokens of a text. Like a summary, it counts one for each 4.8
// bytes at least, for the sake of clients that count characters.
func cost(text string) int { return max(tokens.Count(text), (len(text)*5+23)/24) }

// enumerate joins words as in "a, b and c".
func enumerate(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}
