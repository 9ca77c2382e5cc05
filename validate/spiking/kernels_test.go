package spiking

import (
	"math"
	"slices"
	"testing"

	"github.com/elephant-rmf/rmf/internal/random"
)

func TestDeliveryMatchesReference(t *testing.T) {
	t.Parallel()
	stream := random.New(1, 0)
	hasSameBits := func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }
	for trial := range 1000 {
		// Multiples of 1/8 make some sums equal to the margin.
		sample := func() float32 { return float32(math.Round(3*stream.Normal()) / 8) }
		expected, count := make([]float32, 80), trial%37
		targets, weights := make([]int32, count+4), make([]float32, count+4)
		for k := range targets {
			targets[k], weights[k], expected[2*k] = int32(2*k), sample(), sample()
		}
		expected[stream.IntN(len(expected))] = noMargin
		actual := slices.Clone(expected)
		actualCount := deliverUntilOverflow(actual, targets[:count], weights, 1.125)
		expectedCount := deliverUntilOverflowGo(expected, targets[:count], weights, 1.125)
		if actualCount != expectedCount || !slices.EqualFunc(actual, expected, hasSameBits) {
			t.Fatalf("%d of %d synapses give %v, expected %d and %v", actualCount, count, actual, expectedCount, expected)
		}
	}
}

func TestHazardsMatchReference(t *testing.T) {
	t.Parallel()
	stream, table := random.New(1, 0), newTable(square, 0, 0, 1.0/64, 2)
	for trial := range 1000 {
		var expected [batchSize]float64
		var actualStates, expectedStates [batchSize]thinningState
		potentials, bounds, duration := sampleNormals(batchSize, trial), table.getWindowBounds(trial%11-1), float64(trial%3)/2
		for k := range expected {
			expected[k] = stream.Exp()
		}
		potentials[stream.IntN(batchSize)] = []float64{math.NaN(), math.Inf(1), -1e5, 1 << 26, -1e300}[trial/5%5]
		actual, potentials := expected, potentials[:trial%batchSize+1]
		actualMask := consumeHazards(&actual, actualStates[:], potentials, table.lattice, bounds, uint32(trial), duration)
		expectedMask := consumeHazardsGo(&expected, expectedStates[:], potentials, table.lattice, bounds, uint32(trial), duration)
		if actualMask != expectedMask || actual != expected || actualStates != expectedStates {
			t.Fatalf("potentials %v: mask %x and states %v, expected %x and %v", potentials, actualMask, actualStates, expectedMask, expectedStates)
		}
	}
}

// Whether a neuron takes the kernel or the slow path depends on the extent of a worker's table, so they must agree.
func TestHeunStepsMatchReference(t *testing.T) {
	t.Parallel()
	const h = 0.05
	drift := newTable(func(x float64) float64 { return math.Abs(x-0.3) - x*x*x + math.Sin(3*x) }, math.Inf(-1), 0, 1.0/64, 8)
	hasSameBits := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
	for trial := range 1000 {
		var slopes [2][batchSize]float64
		expected, increments, count := sampleNormals(batchSize, trial), sampleNormals(batchSize, -1-trial), trial%batchSize+1
		expected[trial%7] = []float64{math.NaN(), math.Inf(1), -1e5, 1 << 26, -1e300}[trial%5]
		actual := slices.Clone(expected)
		actualMask := takeHeunSteps(actual[:count], increments, &slopes, drift, h)
		expectedMask := takeHeunStepsGo(expected[:count], increments, &slopes, drift, h)
		if actualMask != expectedMask || !slices.EqualFunc(actual, expected, hasSameBits) {
			t.Fatalf("mask %x and potentials %v, expected %x and %v", actualMask, actual, expectedMask, expected)
		}
	}
}

func TestAffineStepsMatchReference(t *testing.T) {
	t.Parallel()
	step := affineStep{decay: 0.9, shift: 0.3, noiseScale: 0.4, centre: 0.1, squaredRadius: 7}
	for trial := range 1000 {
		expected, noise, count := sampleNormals(batchSize, trial), sampleNormals(batchSize, -1-trial), trial%batchSize+1
		actual := slices.Clone(expected)
		actualCount, expectedCount := takeAffineSteps(actual[:count], noise, step), takeAffineStepsGo(expected[:count], noise, step)
		if actualCount != expectedCount || !slices.Equal(actual, expected) {
			t.Fatalf("%d steps give %v, expected %d and %v", actualCount, actual, expectedCount, expected)
		}
	}
}
