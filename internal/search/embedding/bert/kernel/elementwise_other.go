//go:build !amd64

package kernel

// GELU applies the Gaussian error linear unit in place.
func GELU(rows []Row) { geluInGo(rows) }

// Softmax turns each lane of a panel into weights that add up to 1.
func Softmax(panel []Row) { softmaxInGo(panel) }

func addAndMeasure(panel, residual []Row) (mean, squares Row) {
	return addAndMeasureInGo(panel, residual)
}

func rescale(panel []Row, mean, factor *Row, scale, shift []float32) {
	rescaleInGo(panel, mean, factor, scale, shift)
}
