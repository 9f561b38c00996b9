package supervisor

import "contextweaver/catalog"

// An Offer is what a server last said about itself and its tools, all from one moment.
type Offer struct {
	catalog.Server
	Instructions string
	// Up is false if the offer is from before the server went down, or from [Options.Memory].
	Up bool
}

// Offer returns the server's offer. Its Tools are the same slice for as long as they are unchanged.
func (s *Server) Offer() Offer {
	now := s.state.Load()
	return Offer{
		Server:       catalog.Server{Name: s.opts.Name, Description: now.description, Tools: now.tools},
		Instructions: now.instructions,
		Up:           now.err == nil,
	}
}
