// Package compat holds only tests: that this version reads what earlier ones stored.
//
// Each folder of testdata was written by a released version, and is never changed.
// It has a state directory (state.zip), its export (export.jsonl), and the commands
// that read it back, with their answers (questions.json). Add one with
//
//	go test ./internal/dev/compat -run TestWriteFixture -write 003
package compat
