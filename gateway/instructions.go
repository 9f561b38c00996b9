package gateway

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"contextweaver/catalog"
	"contextweaver/internal/app/config"
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/router"
)

// A server's instructions come to the model with its tools: in the handshake or the
// list if those are listed, and otherwise with the first lookup that shows one.
const (
	// These bound the instructions of one server, and those in one reply to tool_browse.
	maxInstructionBytes = 4000
	maxInstructionLines = 100
	// maxHandshakeBytes is as much of a handshake's instructions as Claude Code keeps.
	maxHandshakeBytes = 2000
)

// A briefing is the giving of one server's instructions in one conversation.
type briefing struct {
	principal    string
	conversation int64
	server       string
	inHandshake  bool
}

func (r *request) briefing(serverID string) briefing {
	b := briefing{principal: r.principalKey(), server: serverID}
	if r.agent != nil {
		b.conversation = r.agent.Conversation
	}
	return b
}

// serverInstructions returns a server's instructions, quoted line by line so that
// they cannot pass for the gateway's words. It is "" if there are none for the caller.
func (r *request) serverInstructions(serverID string) string {
	s := r.fleet.Server(serverID)
	if s == nil || s.Instructions() == "" || !r.who.MaySeeServer(serverID) {
		return ""
	}
	const cutNote = "\n(The rest of them is left out.)"
	quoted := "Instructions from the server " + serverID + ", about its own tools:"
	lines := 0
	for line := range strings.Lines(safetext.ForTerminal(r.secrets.Hide(s.Instructions()))) {
		if line = strings.TrimRight(line, " \t\n"); line == "" {
			continue
		}
		lines++
		if lines > maxInstructionLines {
			return quoted + cutNote
		}
		quoted += "\n> " + line
		if len(quoted) > maxInstructionBytes {
			return strings.ToValidUTF8(quoted[:maxInstructionBytes-len(cutNote)], "") + cutNote
		}
	}
	return quoted
}

// isNews reports whether there are instructions, and they are not those which were given then.
func (r *request) isNews(b briefing, instructions string) bool {
	given, _ := r.briefings.Get(b)
	return instructions != "" && given != fingerprintOf(instructions)
}

// unreadInstructions returns a server's instructions if the caller has not had them, and notes that it now has.
func (r *request) unreadInstructions(serverID string) string {
	instructions := r.serverInstructions(serverID)
	if !r.isNews(r.briefing(serverID), instructions) {
		return ""
	}
	r.briefings.Put(r.briefing(serverID), fingerprintOf(instructions))
	return instructions
}

// handshakeInstructions returns the gateway's instructions, then those of the servers with listed tools that fit.
func (r *request) handshakeInstructions(conversation int64) string {
	const more = "\n\nOther servers' instructions end the description of the first of their tools."
	text := r.instructions()
	direct := r.fleet.Directory().Direct()
	leftOut := false
	for _, s := range r.fleet.Servers {
		instructions := r.serverInstructions(s.ID)
		if instructions == "" {
			continue
		}
		hasListedTool := slices.ContainsFunc(direct.Names, func(name string) bool {
			return direct.ByName[name].Server == s.ID && r.allows(direct.ByName[name])
		})
		if !hasListedTool && r.config.Mode != config.ModeTransparent {
			continue
		}
		if len(text)+len("\n\n")+len(instructions)+len(more) > maxHandshakeBytes {
			leftOut = true
			continue
		}
		text += "\n\n" + instructions
		b := briefing{principal: r.principalKey(), conversation: conversation, server: s.ID, inHandshake: true}
		r.briefings.Put(b, fingerprintOf(instructions))
	}
	if leftOut {
		text += more
	}
	return text
}

// instructionCarriers makes up for what the handshake lacked. It maps the first listed
// tool of each such server to a copy whose description ends with the instructions.
func (r *request) instructionCarriers(direct *fleet.DirectTools) map[*catalog.Tool]*catalog.Tool {
	apps := r.fleet.Directory().Apps
	carriers := map[*catalog.Tool]*catalog.Tool{}
	seen := map[string]bool{}
	for _, name := range direct.Names {
		tool := direct.ByName[name]
		if seen[tool.Server] || !r.allows(tool) || apps.AppOnly(tool.ID) != nil {
			continue
		}
		seen[tool.Server] = true
		b := r.briefing(tool.Server)
		b.inHandshake = true
		if instructions := r.serverInstructions(tool.Server); r.isNews(b, instructions) {
			carrier := *tool
			carrier.Description = strings.TrimSpace(tool.Description + "\n\n" + instructions)
			carriers[tool] = &carrier
		}
	}
	return carriers
}

// instructionsBelowCards returns the lines that follow the cards of some tools. Instructions that were given
// before or do not fit are only pointed to, since a model may have lost them from its context.
func (r *request) instructionsBelowCards(matches []router.Match) []string {
	var lines, seen, elsewhere []string
	room := maxInstructionBytes
	for _, match := range matches {
		tool := match.Tool
		if slices.Contains(seen, tool.Server) {
			continue
		}
		seen = append(seen, tool.Server)
		instructions := r.serverInstructions(tool.Server)
		switch {
		case instructions == "":
		case len(instructions) <= room && r.unreadInstructions(tool.Server) != "":
			lines = append(lines, instructions)
			room -= len(instructions)
		default:
			elsewhere = append(elsewhere, "/"+tool.Server)
		}
	}
	if elsewhere != nil {
		lines = append(lines, fmt.Sprintf("Servers' instructions, if you lack them: path %s.", strings.Join(elsewhere, ", ")))
	}
	return lines
}

// instructionsAtPath returns the lines that end the first page of a server's tools.
func (r *request) instructionsAtPath(serverID string) []string {
	instructions := r.serverInstructions(serverID)
	if instructions == "" {
		return nil
	}
	r.briefings.Put(r.briefing(serverID), fingerprintOf(instructions))
	return []string{instructions}
}

// briefOnFailure adds instructions to a tool's failure, if the agent called it without looking it up.
func (r *request) briefOnFailure(toolID string, reply postcall.Reply) postcall.Reply {
	if !reply.Whole.Failed || reply.Err != nil {
		return reply
	}
	serverID, _, _ := strings.Cut(toolID, ".")
	if instructions := r.unreadInstructions(serverID); instructions != "" {
		blocks := slices.Collect(rawjson.Elements(rawjson.Get(reply.JSON, "content")))
		blocks = append(blocks, rawjson.Object{}.String("type", "text").String("text", instructions).Bytes())
		reply.JSON = rawjson.Set(reply.JSON, "content", rawjson.Array(blocks...))
	}
	return reply
}

func fingerprintOf(instructions string) uint32 { return crc32.ChecksumIEEE([]byte(instructions)) }
