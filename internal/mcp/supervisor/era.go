package supervisor

// Modern reports whether the server is up, and speaks the era without sessions.
func (s *Server) Modern() bool {
	now := s.state.Load()
	return now.usable() && now.conn.Modern()
}
