//go:build !amd64 && !arm64

package kernel

const accelerated = false

func tiles(_, _ []Row, _, _ *float32, _, _, _ int) { panic("unreachable") }
