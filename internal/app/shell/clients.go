package shell

import "os"

// ClaudeCodeBytes returns how much of a command's output Claude Code sends the model.
func ClaudeCodeBytes(size int, failed bool) int {
	const failureBytes, wholeBytes, previewBytes = 10_000, 30_000, 2_000
	switch {
	case failed:
		return min(size, failureBytes)
	case size > wholeBytes:
		return previewBytes
	}
	return size
}

// callerBytes is that for whichever client has started this process. For one
// that cannot be told, it is the tightest limit of those that we know.
func callerBytes(size int, failed bool) int {
	if os.Getenv("CLAUDECODE") != "" {
		return ClaudeCodeBytes(size, failed)
	}
	return min(size, 10_000)
}
