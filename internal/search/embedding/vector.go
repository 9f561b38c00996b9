package embedding

import "math"

// Dot returns the dot product, which for unit vectors is their cosine. It is NaN if their
// dimensions differ.
func Dot(a, b []float32) float32 {
	if len(a) != len(b) {
		return float32(math.NaN())
	}
	var s0, s1, s2, s3 float32 // apart, so that the additions overlap
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i, x := range a {
		s0 += x * b[i]
	}
	return s0 + s1 + s2 + s3
}

// normalize scales a vector to length one, and reports whether it could.
func normalize(vector []float32) bool {
	var squares float64
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	if squares == 0 {
		return false
	}
	length := math.Sqrt(squares)
	for i, x := range vector {
		vector[i] = float32(float64(x) / length)
	}
	return true
}

// Cosine is [Dot] for vectors of any length.
func Cosine(a, b []float32) float32 {
	return Dot(a, b) / float32(math.Sqrt(float64(Dot(a, a)*Dot(b, b))))
}
