package supervise

import (
	"encoding/json"

	"contextweaver/catalog"
	"contextweaver/internal/rawjson"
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
		Raw("tools", rawjson.Array(definitions...)).Bytes()
}

// recall returns the state to start in. What cannot be read of the memory is simply not known yet.
func (s *Server) recall() *state {
	memory := s.opts.Memory
	start := &state{
		err: ErrStarting, replaced: make(chan struct{}),
		version: rawjson.GetString(memory, "version"), description: rawjson.GetString(memory, "description"),
	}
	for definition := range rawjson.Elements(rawjson.Get(memory, "tools")) {
		if tool, err := catalog.ParseTool(s.opts.Name, definition); err == nil {
			start.tools = append(start.tools, tool)
		}
	}
	return start
}
