package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomRows(random *rand.Rand, count int) []Row {
	rows := make([]Row, count)
	for i := range count * Lanes {
		rows[i/Lanes][i%Lanes] = float32(3 * random.NormFloat64())
	}
	return rows
}

func compare(t *testing.T, what string, got, want []Row, tolerance float64) {
	t.Helper()
	for i := range len(want) * Lanes {
		g, w := got[i/Lanes][i%Lanes], want[i/Lanes][i%Lanes]
		if near := math.Abs(float64(g-w)) <= tolerance; !near {
			t.Fatalf("%s: number %d is %v, want %v", what, i, g, w)
		}
	}
}

func TestAssemblyAgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		rows, columns, panels := 1+random.IntN(20), 1+random.IntN(40), 1+random.IntN(7)
		numbers := make([]float32, rows*columns+rows)
		for i := range numbers {
			numbers[i] = random.Float32() - 0.5
		}
		l := Linear{Weights: numbers[rows:], Bias: numbers[:rows]}
		in := randomRows(random, panels*columns)
		got, want := make([]Row, panels*rows), make([]Row, panels*rows)
		l.Apply(got, in)
		l.applyInGo(want, in)
		compare(t, "product", got, want, 1e-4)

		Softmax(got)
		softmaxInGo(want)
		compare(t, "softmax", got, want, 1e-4)

		got, want, residual := slices.Clone(in[:columns]), in[:columns], randomRows(random, columns)
		mean, squares := addAndMeasure(got, residual)
		wantMean, wantSquares := addAndMeasureInGo(want, residual)
		compare(t, "moments", []Row{mean, squares}, []Row{wantMean, wantSquares}, 1e-2)
		rescale(got, &mean, &residual[0], numbers, numbers[1:])
		rescaleInGo(want, &mean, &residual[0], numbers, numbers[1:])
		compare(t, "rescaling", got, want, 1e-4)
	}
}

func TestGELUFollowsItsDefinition(t *testing.T) {
	for _, gelu := range []func([]Row){GELU, geluInGo} {
		got := randomRows(rand.New(rand.NewPCG(1, 2)), 200)
		want := slices.Clone(got)
		for i := range want {
			for lane, x := range want[i] {
				want[i][lane] = x * float32(math.Erfc(-float64(x)/math.Sqrt2)) / 2
			}
		}
		gelu(got)
		compare(t, "GELU", got, want, 1e-5)
	}
}
