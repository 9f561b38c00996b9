package kernel

import "math"

// A decay approximates a function that falls from 1 towards 0, as 1/p(t)^16 for
// a polynomial p. That takes no branch and no table, and is within 2e-6.
// The assembly knows this layout.
type decay struct {
	p     [7]float32 // highest power first
	limit float32    // t is held below it, to keep clear of subnormal numbers, which are slow
}

// exponential is exp(-t), by the Taylor series of exp(t/16).
var exponential = decay{
	p:     [7]float32{0x1p-24 / 720, 0x1p-20 / 120, 0x1p-16 / 24, 0x1p-12 / 6, 0x1p-8 / 2, 0x1p-4, 1},
	limit: 40,
}

// normalTails is erfc(t/√2), by formula 7.1.28 of Abramowitz and Stegun.
var normalTails = decay{
	p: [7]float32{
		0.0000430638 / 8, 0.0002765672 / (4 * math.Sqrt2), 0.0001520143 / 4,
		0.0092705272 / (2 * math.Sqrt2), 0.0422820123 / 2, 0.0705230784 / math.Sqrt2, 1,
	},
	limit: 8,
}

func (d *decay) at(t float32) float32 {
	t = min(t, d.limit)
	p := (((((d.p[0]*t+d.p[1])*t+d.p[2])*t+d.p[3])*t+d.p[4])*t+d.p[5])*t + d.p[6]
	p *= p
	p *= p
	p *= p
	return 1 / (p * p)
}

func geluInGo(rows []Row) {
	for i := range rows {
		for lane, x := range &rows[i] {
			size := max(x, -x)
			rows[i][lane] = (x + size - size*normalTails.at(size)) / 2
		}
	}
}

func softmaxInGo(panel []Row) {
	for lane := range Lanes {
		largest := panel[0][lane]
		for i := range panel {
			largest = max(largest, panel[i][lane])
		}
		var sum float32
		for i := range panel {
			panel[i][lane] = exponential.at(largest - panel[i][lane])
			sum += panel[i][lane]
		}
		for i := range panel {
			panel[i][lane] /= sum
		}
	}
}
