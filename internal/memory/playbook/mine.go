package playbook

import (
	"cmp"
	"slices"
	"strings"
)

// essentialShare is the share of a sequence's episodes that a further step must be in to count as part of it.
const essentialShare = 0.75

// sequences returns the tool sequences that recur in episodes, allowing gaps between their steps.
// A sequence that nearly always occurs as part of a longer one is left out.
func sequences(episodes []*digest) [][]string {
	found := grow(nil, episodes)
	slices.SortFunc(found, slices.Compare)
	found = slices.CompactFunc(found, slices.Equal)
	support := make([]float64, len(found))
	for i, tools := range found {
		support[i] = float64(len(filter(episodes, func(d *digest) bool { return isSubsequence(tools, d.Tools) })))
	}
	var whole [][]string
	for i, tools := range found {
		isPart := false
		for j, longer := range found {
			nearlyAsCommon := support[j] >= essentialShare*support[i]
			if i != j && nearlyAsCommon && isSubsequence(tools, longer) {
				isPart = true
				break
			}
		}
		if !isPart {
			whole = append(whole, tools)
		}
	}
	return whole
}

// grow extends a sequence that all the episodes have by the step that most of
// them share, and then does the same for those left over. Splitting the episodes
// so keeps the cost polynomial, where listing every common subsequence is not.
func grow(tools []string, episodes []*digest) (found [][]string) {
	for len(episodes) >= minSupport {
		longer, support := extend(tools, episodes)
		complete := float64(support) < max(minSupport, essentialShare*float64(len(episodes)))
		if len(tools) > 0 && complete {
			found = append(found, tools)
		}
		if support < minSupport {
			break
		}
		has := func(d *digest) bool { return isSubsequence(longer, d.Tools) }
		found = append(found, grow(longer, filter(episodes, has))...)
		episodes = filter(episodes, func(d *digest) bool { return !has(d) })
	}
	return found
}

// An insertion is a tool put at a place in a sequence.
type insertion struct {
	at   int
	tool string
}

// extend returns the sequence with one more step, anywhere, that the most episodes have, and how many do.
func extend(tools []string, episodes []*digest) (longer []string, support int) {
	type votes struct{ count, lastVoter int } // voters are episodes, numbered from 1
	tally := map[insertion]votes{}
	var best insertion
	for i, d := range episodes {
		for at := range len(tools) + 1 {
			for _, tool := range between(tools[:at], tools[at:], d.Tools) {
				step := insertion{at, tool}
				v := tally[step]
				repeatsPrevious := at > 0 && tools[at-1] == tool
				repeatsNext := at < len(tools) && tools[at] == tool
				if v.lastVoter == i+1 || repeatsPrevious || repeatsNext {
					continue
				}
				v = votes{count: v.count + 1, lastVoter: i + 1}
				tally[step] = v
				// Ties go to the first tool by name and then the earliest place, so the result is stable.
				if cmp.Or(v.count-support, strings.Compare(best.tool, tool), best.at-at) > 0 {
					best, support = step, v.count
				}
			}
		}
	}
	return slices.Insert(slices.Clone(tools), best.at, best.tool), support
}

// between returns the steps after the earliest match of head and before the latest of tail. Steps must have both.
func between(head, tail, steps []string) []string {
	for _, tool := range head {
		steps = steps[slices.Index(steps, tool)+1:]
	}
	for ; len(tail) > 0; steps = steps[:len(steps)-1] {
		if steps[len(steps)-1] == tail[len(tail)-1] {
			tail = tail[:len(tail)-1]
		}
	}
	return steps
}

// isSubsequence reports whether steps has all of tools, in order.
func isSubsequence(tools, steps []string) bool {
	for _, step := range steps {
		if len(tools) > 0 && step == tools[0] {
			tools = tools[1:]
		}
	}
	return len(tools) == 0
}
