// Package kernel is the arithmetic of a transformer, in float32.
//
// Activations are held in panels: a panel has a [Row] for each feature, and a
// row has that feature of [Lanes] tokens. A product then reads the weights just
// as they lie in a model's file, and yields panels again, so nothing is ever
// repacked. Lanes never mix, so a token's result does not depend on its neighbours.
//
// The inner loops are in assembly on amd64 and arm64, and in Go elsewhere.
package kernel

import "math"

// Lanes is how many tokens a panel holds.
const Lanes = 16

// A Row is one feature of the tokens of a panel.
type Row = [Lanes]float32

const (
	// tileRows is how many rows of a product the assembly keeps in registers.
	tileRows = 6
	// blockPanels is how many panels stay in the cache while all the weights pass by.
	blockPanels = 4
)

// A Linear is a matrix of weights, with a bias for each of its rows.
type Linear struct {
	Weights []float32 // row by row
	Bias    []float32
}

// Apply sets each panel of out to the weights times that panel of in, plus the bias.
func (l Linear) Apply(out, in []Row) {
	rows := len(l.Bias)
	columns := len(l.Weights) / rows
	panels := len(in) / columns
	out = out[:panels*rows] // the assembly checks no bounds
	if !accelerated || rows < tileRows {
		l.applyInGo(out, in)
		return
	}
	for first := 0; first < panels; first += blockPanels {
		count := min(blockPanels, panels-first)
		for next := 0; next < rows; next += tileRows {
			row := min(next, rows-tileRows) // the last tile may overlap the one before
			tiles(out[first*rows+row:], in[first*columns:], &l.Weights[row*columns], &l.Bias[row], rows, columns, count)
		}
	}
}

func (l Linear) applyInGo(out, in []Row) {
	rows := len(l.Bias)
	columns := len(l.Weights) / rows
	for i := range out {
		row := i % rows
		weights := l.Weights[row*columns:][:columns]
		panel := in[i/rows*columns:][:columns]
		for lane := 0; lane < Lanes; lane += 4 {
			// Four sums in registers are several times quicker than a row in memory.
			var a, b, c, d float32
			for k, w := range weights {
				x := (*[4]float32)(panel[k][lane:])
				a += w * x[0]
				b += w * x[1]
				c += w * x[2]
				d += w * x[3]
			}
			bias := l.Bias[row]
			*(*[4]float32)(out[i][lane:]) = [4]float32{a + bias, b + bias, c + bias, d + bias}
		}
	}
}

// A LayerNorm gives each token's features a mean of 0 and a variance of 1, then scales and shifts them.
type LayerNorm struct {
	Scale, Shift []float32
	Epsilon      float32
}

// AddAndApply adds residual to the panels of x, and normalizes the sum in place.
func (n LayerNorm) AddAndApply(x, residual []Row) {
	width := len(n.Scale)
	for first := 0; first < len(x); first += width {
		panel := x[first:][:width]
		mean, squares := addAndMeasure(panel, residual[first:][:width])
		var factor Row
		for lane, sum := range squares {
			factor[lane] = float32(1 / math.Sqrt(float64(sum/float32(width)+n.Epsilon)))
		}
		rescale(panel, &mean, &factor, n.Scale, n.Shift[:width])
	}
}

// addAndMeasureInGo adds residual to a panel, and returns each lane's mean and sum of squared deviations.
func addAndMeasureInGo(panel, residual []Row) (mean, squares Row) {
	for lane := range Lanes {
		var sum float32
		for i := range panel {
			panel[i][lane] += residual[i][lane]
			sum += panel[i][lane]
		}
		mean[lane] = sum / float32(len(panel))
		sum = 0
		for i := range panel {
			deviation := panel[i][lane] - mean[lane]
			sum += deviation * deviation
		}
		squares[lane] = sum
	}
	return mean, squares
}

func rescaleInGo(panel []Row, mean, factor *Row, scale, shift []float32) {
	for i := range panel {
		row := &panel[i]
		for lane := range row {
			row[lane] = (row[lane]-mean[lane])*factor[lane]*scale[i] + shift[i]
		}
	}
}
