//go:build !linux

package local

// pageOut does nothing here. The system takes the pages back when it needs them, and so does the next quiet spell.
func pageOut(string) {}
