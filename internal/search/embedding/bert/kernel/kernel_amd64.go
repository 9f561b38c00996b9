package kernel

import "golang.org/x/sys/cpu"

var (
	accelerated = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	hasAVX512   = cpu.X86.HasAVX512F
)

// tiles computes tileRows rows of a product, for some panels. Both routines do
// the same operations in the same order, so their results are equal to the bit.
func tiles(out, in []Row, weights, bias *float32, rows, columns, panels int) {
	p := 0
	for ; hasAVX512 && p+2 <= panels; p += 2 {
		tilePairAVX512(&out[p*rows], &in[p*columns], weights, bias, columns, rows)
	}
	for ; p < panels; p++ {
		tileAVX2(&out[p*rows], &in[p*columns], weights, bias, columns)
	}
}

// GELU applies the Gaussian error linear unit in place.
func GELU(rows []Row) {
	if !accelerated {
		geluInGo(rows)
		return
	}
	geluAVX2(&rows[0], len(rows), &normalTails)
}

// Softmax turns each lane of a panel into weights that add up to 1.
func Softmax(panel []Row) {
	if !accelerated {
		softmaxInGo(panel)
		return
	}
	softmaxAVX2(&panel[0], len(panel), &exponential)
}

func addAndMeasure(panel, residual []Row) (mean, squares Row) {
	if !accelerated {
		return addAndMeasureInGo(panel, residual)
	}
	addAndMeasureAVX2(&panel[0], &residual[0], len(panel), &mean, &squares)
	return mean, squares
}

func rescale(panel []Row, mean, factor *Row, scale, shift []float32) {
	if !accelerated {
		rescaleInGo(panel, mean, factor, scale, shift)
		return
	}
	rescaleAVX2(&panel[0], len(panel), mean, factor, &scale[0], &shift[0])
}

//go:noescape
func tileAVX2(out, in *Row, weights, bias *float32, columns int)

//go:noescape
func tilePairAVX512(out, in *Row, weights, bias *float32, columns, rows int)

//go:noescape
func geluAVX2(x *Row, rows int, tails *decay)

//go:noescape
func softmaxAVX2(x *Row, rows int, exp *decay)

//go:noescape
func addAndMeasureAVX2(x, residual *Row, rows int, mean, squares *Row)

//go:noescape
func rescaleAVX2(x *Row, rows int, mean, factor *Row, scale, shift *float32)
