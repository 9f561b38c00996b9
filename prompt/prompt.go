// Package prompt builds a model's prompt, within a token budget, from the history of a
// conversation: user turns, tool calls, firewalled results and facts.
//
// Begin with [Build], which is pure and deterministic. It keeps what bears on the question, however
// old, and leaves out what does not, however much room is left. Tokens are those of cl100k_base.
//
// Later releases keep every name here and its meaning, and the headers of a prompt.
// They may add fields and constants, and judge relevance better.
package prompt

import "contextweaver/internal/base/tokens"

// A Phase is the step of an agent's loop that a prompt is for. It sets the default budget.
type Phase int

// The phases, with their budgets in tokens.
const (
	Answer    Phase = iota // 6000, to reply to the user
	Route                  // 2000, to choose a tool
	Call                   // 3000, to write its arguments
	Interpret              // 4000, to read its result
)

func (p Phase) budget() int {
	switch p {
	case Route:
		return 2000
	case Call:
		return 3000
	case Interpret:
		return 4000
	default:
		return 6000
	}
}

// A Kind says what an item is, and so which header it stands under.
type Kind int

// Facts, policies, decisions and memories are listed first, in that order, and are never
// shortened. The conversation follows in its own order, with each result after its call.
const (
	User       Kind = iota // [USER]
	ToolCall               // [TOOL CALL]
	ToolResult             // [TOOL RESULT handle]
	Fact                   // [FACTS]
	Policy                 // [POLICIES]
	Decision               // [DECISIONS]
	Memory                 // [MEMORY]
)

// An Item is one piece of the history.
type Item struct {
	Kind Kind
	// Text is what the model reads: for a result, its summary. Anything in it that looks like a
	// header gets a backslash, as in [\USER].
	Text string
	// ID is needed only by an item that is another's Parent.
	ID string
	// Parent is the ID of an earlier item: a result's call, which it must have, or a fact's result.
	Parent string
	// Handle names the artifact that holds the raw data, if there is one.
	Handle string
	// Pinned makes the item count as relevant to any question. It must still fit.
	Pinned bool
}

// Options say what a prompt is for.
type Options struct {
	Phase  Phase
	Budget int // in tokens; 0 takes the phase's, and nothing fits one below 0
	// Query is the question that items must bear on. If it is empty, the last user turn is the
	// question, and the calls made since count as relevant. With neither, every item is relevant.
	Query string
}

// A Prompt is the text for the model, and an account of what became of each item.
type Prompt struct {
	Text      string
	Tokens    int    // of Text, counted exactly
	Kept      []int  // indexes of the items in Text, ascending
	Shortened []int  // those of Kept that were cut to fit, and end in "…"
	Dropped   []Drop // all the others, by index
}

// A Drop is an item that was left out.
type Drop struct {
	Index  int
	Reason Reason
}

// A Reason says why an item was left out.
type Reason string

// The reasons.
const (
	Irrelevant Reason = "irrelevant"  // it does not bear on the question
	Duplicate  Reason = "duplicate"   // an item that was kept says the same
	OverBudget Reason = "over budget" // better items took the room
	Invalid    Reason = "invalid"     // it is a result with no call, is empty, or has an unknown Kind
)

// Build returns the prompt for items, which are given oldest first. The last user turn has the
// first claim on the budget, and the rest follow by relevance and recency. A result is never
// included without its call, and the budget is never exceeded.
func Build(items []Item, opts Options) Prompt {
	budget := opts.Budget
	if budget == 0 {
		budget = opts.Phase.budget()
	}
	entries := link(items)
	ranked := rank(entries, opts.Query)
	cite(ranked)
	// The packer adds up the counts of blocks. That is the count of the whole, except around a
	// very long run of symbols, and then the excess is taken off the room.
	for room := budget; ; {
		pack(ranked, room)
		text := render(entries)
		count := tokens.Count(text)
		if count <= max(budget, 0) {
			return account(entries, Prompt{Text: text, Tokens: count})
		}
		room -= count - budget
		for _, e := range entries {
			e.block = block{}
		}
	}
}

func account(entries []*entry, p Prompt) Prompt {
	for i, e := range entries {
		if !e.kept() {
			p.Dropped = append(p.Dropped, Drop{Index: i, Reason: e.reason})
			continue
		}
		p.Kept = append(p.Kept, i)
		if e.shortened {
			p.Shortened = append(p.Shortened, i)
		}
	}
	return p
}
