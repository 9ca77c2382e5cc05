package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func sampleNormal(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

// The elements outside [lo, hi) are sentinels.
func TestCombine(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for n := range 68 {
		for lo := range 4 {
			termCount := 1 + rng.IntN(9)
			weights, vectors := sampleNormal(rng, termCount), make([][]float64, termCount)
			for j := range vectors {
				vectors[j] = sampleNormal(rng, 80)
			}
			expected := slices.Clone(vectors[0])
			clear(expected[lo : lo+n])
			for j, v := range vectors {
				floats.AddScaled(expected[lo:lo+n], weights[j], v[lo:lo+n])
			}
			reference := slices.Clone(vectors[0])
			combineGo(reference, weights, vectors, lo, lo+n)
			Combine(vectors[0], weights, vectors, lo, lo+n) // in place
			if !floats.EqualApprox(vectors[0], expected, 1e-14) || !floats.EqualApprox(reference, expected, 1e-14) {
				t.Fatalf("%d terms on [%d, %d): actual %v, Go reference %v; expected %v", termCount, lo, lo+n, vectors[0], reference, expected)
			}
		}
	}
}

func TestAbsSum(t *testing.T) {
	x := sampleNormal(rand.New(rand.NewPCG(3, 4)), 80)
	for vectorCount := range 18 {
		for offset := range 4 {
			part := x[offset : offset+vectorCount*Width]
			var actual, reference, expected Vector
			for i, value := range part {
				expected[i%Width] += math.Abs(value)
			}
			AbsSum(&actual, part)
			absSumGo(&reference, part)
			if !floats.EqualApprox(actual[:], expected[:], 1e-14) || reference != expected {
				t.Fatalf("%d vectors: actual %v, Go reference %v; expected %v", vectorCount, actual, reference, expected)
			}
		}
	}
}

func TestProgram(t *testing.T) {
	const rowCount, sectionCount = 9, 5
	rng := rand.New(rand.NewPCG(5, 6))
	actual, coefficients, factors := sampleNormal(rng, rowCount*RowWidth), sampleNormal(rng, rowCount*RowWidth), sampleNormal(rng, 3)
	expected, reference := slices.Clone(actual), slices.Clone(actual)
	var program Program
	for range sectionCount {
		for range rng.IntN(4) {
			dst, factor, products := rng.IntN(rowCount), rng.IntN(len(factors)), make([]Product, rng.IntN(5))
			var sum [RowWidth]float64
			for i := range products {
				products[i] = Product{rng.IntN(rowCount), rng.IntN(rowCount)}
				for lane := range sum {
					sum[lane] += factors[factor] * coefficients[products[i].Coefficient*RowWidth+lane] * expected[products[i].Variable*RowWidth+lane]
				}
			}
			copy(expected[dst*RowWidth:], sum[:])
			program.AddSum(dst, factor, products...)
		}
		program.EndSection()
	}
	runProgramGo(program.code, reference, coefficients, factors)
	program.Run(0, 1, actual, coefficients, factors)
	program.Run(2, sectionCount-1, actual, coefficients, factors)
	if len(program.code) < 30 || !floats.EqualApprox(actual, expected, 1e-13) || !floats.EqualApprox(reference, expected, 1e-13) {
		t.Fatalf("code %v: actual %v, Go reference %v; expected %v", program.code, actual, reference, expected)
	}
}
