package supervisor

import (
	"encoding/json"

	"contextweaver/catalog"
	"contextweaver/internal/base/rawjson"
)

// Memory returns what a later run can be given as [Options.Memory], or nil unless the server is up.
func (s *Server) Memory() []byte {
	now := s.state.Load()
	if now.err != nil {
		return nil
	}
	definitions := make([]json.RawMessage, len(now.tools))
	for i, tool := range now.tools {
		definitions[i] = tool.Raw
	}
	return rawjson.Object{}.String("version", now.version).String("description", now.description).
		String("instructions", now.instructions).
		Raw("tools", rawjson.Array(definitions...)).Bytes()
}

// initialState returns the state to start in. It skips any part of [Options.Memory] that cannot be read.
func (s *Server) initialState() *state {
	start := &state{err: ErrStarting, replaced: make(chan struct{})}
	memory := rawjson.NewCursor(s.opts.Memory)
	for key := range memory.Members() {
		switch string(key) {
		case "version":
			start.version = string(rawjson.Unquote(memory.Value()))
		case "description":
			start.description = string(rawjson.Unquote(memory.Value()))
		case "instructions":
			start.instructions = string(rawjson.Unquote(memory.Value()))
		case "tools":
			for range memory.Elements() {
				if tool, err := catalog.ParseTool(s.opts.Name, memory.Value()); err == nil {
					start.tools = append(start.tools, tool)
				}
			}
		}
	}
	return start
}
