package process

import "strings"

// quoteForBatch quotes an argument for cmd.exe, and for the program that a batch file hands it to.
// That program halves the backslashes before a quote, the closing one included.
func quoteForBatch(arg string) string {
	pieces := strings.Split(arg, `"`)
	for i, piece := range pieces {
		backslashes := piece[len(strings.TrimRight(piece, `\`)):]
		pieces[i] = piece + backslashes
	}
	// "%%cd:~,%" expands to a lone percent sign, so that %NAME% stays text.
	return `"` + strings.ReplaceAll(strings.Join(pieces, `""`), "%", "%%cd:~,%") + `"`
}
