package kernel

// Every arm64 processor has NEON.
const accelerated = true

// tiles computes tileRows rows of a product, for some panels.
func tiles(out, in []Row, weights, bias *float32, rows, columns, panels int) {
	for p := range panels {
		tileNEON(&out[p*rows], &in[p*columns], weights, bias, columns)
	}
}

//go:noescape
func tileNEON(out, in *Row, weights, bias *float32, columns int)
