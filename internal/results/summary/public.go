package summary

// PublicFacts returns the facts of s as firewall.Fact, which this package cannot import.
// They lack End and Lasting, which only the gateway's memory needs.
func PublicFacts[F ~struct {
	Text              string
	Line, Row, Offset int
}](s Summary) (facts []F) {
	for _, f := range s.Facts {
		facts = append(facts, F{Text: f.Text, Line: f.Line, Row: f.Row, Offset: f.Offset})
	}
	return facts
}
