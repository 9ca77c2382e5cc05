package kernel

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestWeightedDots(t *testing.T) {
	data := sampleNormal(rand.New(rand.NewPCG(5, 6)), 600)
	for length := range 68 {
		for offset := range 4 {
			weights, x := data[offset:], data[100+offset:][:length]
			var y [Width][]float64
			var expected Vector
			for j := range y {
				y[j] = data[200+101*j:]
				expected[j] = floats.Dot(floats.MulTo(make([]float64, length), weights[:length], x), y[j][:length])
			}
			actual, reference := WeightedDots(weights, x, y), weightedDotsGo(weights, x, &y, 0)
			if !floats.EqualApprox(actual[:], expected[:], 1e-13) || !floats.EqualApprox(reference[:], expected[:], 1e-13) {
				t.Fatalf("length %d: actual %v, Go reference %v; expected %v", length, actual, reference, expected)
			}
		}
	}
}
