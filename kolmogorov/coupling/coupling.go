// Package coupling holds the weights between the types of a network, for both models.
//
// The weight w_ij is that of source j on target i, so type i receives Σ_j w_ij β_j.
// Types count from 0 here, and from 1 in error messages.
package coupling

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// The largest networks that the constructors accept.
const (
	MaxTypes       = 100_000
	MaxKernelTypes = 4096
)

// A Graph is an immutable sparse matrix of weights, stored by target.
// The nil Graph is the default network: one type that receives from itself with weight 2,
// as a neuron on a ring does from its two neighbours.
type Graph struct {
	rowStarts []int // the inputs of target i are at rowStarts[i]:rowStarts[i+1]
	sources   []int32
	weights   []float64
}

var defaultGraph = &Graph{rowStarts: []int{0, 1}, sources: []int32{0}, weights: []float64{2}}

// An Edge is one weight of a Graph.
type Edge struct {
	Source, Target int
	Weight         float64
}

// Single returns one type that receives from itself with weight neighbours.
func Single(neighbours float64) (*Graph, error) {
	if !fault.IsFinite(neighbours) {
		return nil, fault.NewFloatError("neighbours", neighbours, "a finite number")
	}
	return FromEdges(1, []Edge{{Weight: neighbours}})
}

// Ring returns a ring on which each type receives from both neighbours with weight 1.
func Ring(typeCount int) (*Graph, error) {
	if typeCount < 3 || typeCount > MaxTypes {
		return nil, fault.NewIntError("types", typeCount, "a ring of 3 to 100,000 types")
	}
	return Lattice([]int{typeCount}, true)
}

// Lattice returns a lattice with the given number of sites along each axis, numbered with the last axis fastest.
// Each type receives from its nearest neighbours with weight 1. On a periodic axis of one or two sites the two
// neighbours coincide, and their weights add.
func Lattice(sizes []int, isPeriodic bool) (*Graph, error) {
	const maxAxisCount = 16
	typeCount := 1
	for _, size := range sizes {
		if size < 1 || size > MaxTypes/typeCount || len(sizes) > maxAxisCount {
			return nil, &fault.Input{Field: "lattice", Expected: "at most 16 sizes of at least 1, whose product is at most 100,000"}
		}
		typeCount *= size
	}
	edges, stride := make([]Edge, 0, 2*len(sizes)*typeCount), typeCount
	for _, size := range sizes {
		stride /= size
		for i := range typeCount {
			if coordinate := i / stride % size; isPeriodic || coordinate+1 < size {
				next := i + stride*((coordinate+1)%size-coordinate)
				edges = append(edges, Edge{i, next, 1}, Edge{next, i, 1})
			}
		}
	}
	return FromEdges(typeCount, edges)
}

// FromEdges returns the graph with the given edges. Repeated edges add.
func FromEdges(typeCount int, edges []Edge) (*Graph, error) {
	return FromEdgeSeq(typeCount, slices.Values(edges))
}

// FromEdgeSeq is [FromEdges] for a sequence, over which it iterates twice. It takes linear time.
func FromEdgeSeq(typeCount int, edges iter.Seq[Edge]) (*Graph, error) {
	if typeCount < 1 || typeCount > MaxTypes {
		return nil, fault.NewIntError("types", typeCount, "1 to 100,000 types")
	}
	outputCounts, n := make([]int, typeCount), 0
	for e := range edges {
		if min(e.Source, e.Target) < 0 || max(e.Source, e.Target) >= typeCount {
			value := fmt.Sprintf("%d -> %d", e.Source+1, e.Target+1)
			return nil, (&fault.Input{Field: "edges", Value: value, Expected: fmt.Sprintf("types from 1 to %d", typeCount)}).WithIndex(n)
		}
		if !fault.IsFinite(e.Weight) {
			return nil, fault.NewFloatError("edges", e.Weight, "a finite weight").WithIndex(n)
		}
		outputCounts[e.Source]++
		n++
	}
	reversed, next := allocateRows(outputCounts)
	for e := range edges {
		reversed.sources[next[e.Source]], reversed.weights[next[e.Source]] = int32(e.Target), e.Weight
		next[e.Source]++
	}
	sorted := reversed.Transpose() // a stable sort, so repeated edges are adjacent and add in the order given
	g := &Graph{rowStarts: make([]int, 1, typeCount+1), sources: sorted.sources[:0], weights: sorted.weights[:0]}
	for target := range typeCount {
		sources, weights := sorted.Inputs(target)
		for n := 0; n < len(sources); {
			source, sum := sources[n], 0.0
			for ; n < len(sources) && sources[n] == source; n++ {
				sum += weights[n]
			}
			if !g.appendInput(int(source), sum) {
				return nil, fault.NewFloatError("edges", sum, "repeated edges with a finite sum")
			}
		}
		g.endRow()
	}
	return g, nil
}

// allocateRows returns a graph with unset rows of the given lengths, and the index at which each starts.
func allocateRows(lengths []int) (g *Graph, starts []int) {
	g = &Graph{rowStarts: make([]int, len(lengths)+1)}
	for i, length := range lengths {
		g.rowStarts[i+1] = g.rowStarts[i] + length
	}
	edgeCount := g.rowStarts[len(lengths)]
	g.sources, g.weights = make([]int32, edgeCount), make([]float64, edgeCount)
	return g, slices.Clone(g.rowStarts)
}

// FromMatrix returns the graph with weights w_ij = rows[i][j]: rows are targets.
func FromMatrix(rows [][]float64) (*Graph, error) {
	if len(rows) < 1 || len(rows) > MaxTypes {
		return nil, &fault.Input{Field: "matrix", Expected: fmt.Sprintf("1 to 100,000 rows, not %d", len(rows))}
	}
	g := newGraph(len(rows), 0)
	for i, row := range rows {
		if len(row) != len(rows) {
			expected := fmt.Sprintf("a square matrix, with %d weights in this row and not %d", len(rows), len(row))
			return nil, (&fault.Input{Field: "matrix", Expected: expected}).WithIndex(i)
		}
		for j, w := range row {
			if !g.appendInput(j, w) {
				return nil, fault.NewFloatError("matrix", w, "a finite weight").WithIndex(i)
			}
		}
		g.endRow()
	}
	return g, nil
}

// FromKernel divides [0, 1] into equal cells and returns w_ij = kernel(ξ_i, ξ_j) / typeCount, with ξ from [Position].
func FromKernel(typeCount int, kernel func(xi, zeta float64) float64) (*Graph, error) {
	if typeCount < 1 || typeCount > MaxKernelTypes {
		return nil, fault.NewIntError("types", typeCount, "1 to 4,096 types with a kernel")
	}
	g := newGraph(typeCount, typeCount*typeCount)
	for i := range typeCount {
		for j := range typeCount {
			xi, zeta := Position(i, typeCount), Position(j, typeCount)
			if w := kernel(xi, zeta); !g.appendInput(j, w/float64(typeCount)) {
				return nil, &fault.Input{Field: "kernel", Expected: fmt.Sprintf("a finite value, not %g at xi = %g, zeta = %g", w, xi, zeta)}
			}
		}
		g.endRow()
	}
	return g, nil
}

// Position returns ξ_i = (i + ½) / typeCount, the midpoint of cell i.
func Position(i, typeCount int) float64 { return (float64(i) + 0.5) / float64(typeCount) }

func newGraph(typeCount, edgeCapacity int) *Graph {
	return &Graph{rowStarts: make([]int, 1, typeCount+1), sources: make([]int32, 0, edgeCapacity), weights: make([]float64, 0, edgeCapacity)}
}

// appendInput appends an input to the open row unless its weight is 0, and reports whether the weight is finite.
func (g *Graph) appendInput(source int, weight float64) bool {
	if weight != 0 {
		g.sources, g.weights = append(g.sources, int32(source)), append(g.weights, weight)
	}
	return fault.IsFinite(weight)
}

func (g *Graph) endRow() { g.rowStarts = append(g.rowStarts, len(g.sources)) }

func (g *Graph) orDefault() *Graph {
	if g == nil || g.rowStarts == nil {
		return defaultGraph
	}
	return g
}

// TypeCount returns the number of types.
func (g *Graph) TypeCount() int { return len(g.orDefault().rowStarts) - 1 }

// EdgeCount returns the number of weights that are not 0.
func (g *Graph) EdgeCount() int { return len(g.orDefault().weights) }

// Inputs returns the sources of a target, in increasing order, and their weights. Do not modify them.
func (g *Graph) Inputs(target int) (sources []int32, weights []float64) {
	g = g.orDefault()
	from, to := g.rowStarts[target], g.rowStarts[target+1]
	return g.sources[from:to:to], g.weights[from:to:to]
}

// Input returns Σ_j w_ij beta[j] for the target i.
func (g *Graph) Input(target int, beta []float64) float64 {
	g = g.orDefault()
	sources, weights := g.sources, g.weights[:len(g.sources)]
	var even, odd float64 // two sums hide the latency of an addition
	n, end := g.rowStarts[target], g.rowStarts[target+1]
	for ; n+1 < end; n += 2 {
		even += weights[n] * beta[sources[n]]
		odd += weights[n+1] * beta[sources[n+1]]
	}
	if n < end {
		even += weights[n] * beta[sources[n]]
	}
	return even + odd
}

// AddInputs adds the [Graph.Input] of each of the targets to dst. It is faster where they have few inputs.
func (g *Graph) AddInputs(dst []float64, targets []int, beta []float64) {
	g = g.orDefault()
	rowStarts, allSources, allWeights := g.rowStarts, g.sources, g.weights[:len(g.sources)]
	for i, target := range targets {
		start, end := rowStarts[target], rowStarts[target+1]
		if end-start > 8 {
			dst[i] += g.Input(target, beta)
			continue
		}
		sum, weights := dst[i], allWeights[start:end]
		for n, source := range allSources[start:end] {
			sum += weights[n] * beta[source]
		}
		dst[i] = sum
	}
}

// Strength returns Σ_j |w_ij| for the target i.
func (g *Graph) Strength(target int) float64 {
	_, weights := g.Inputs(target)
	sum := 0.0
	for _, w := range weights {
		sum += math.Abs(w)
	}
	return sum
}

// Scale returns the graph with every weight multiplied by gain.
func (g *Graph) Scale(gain float64) (*Graph, error) {
	scaled := newGraph(g.TypeCount(), g.EdgeCount())
	for target := range g.TypeCount() {
		sources, weights := g.Inputs(target)
		for n, source := range sources {
			if !scaled.appendInput(int(source), gain*weights[n]) {
				return nil, fault.NewFloatError("gain", gain, "a gain that leaves every weight finite")
			}
		}
		scaled.endRow()
	}
	return scaled, nil
}

// Transpose returns the graph with every edge reversed: its Inputs are this graph's outputs.
func (g *Graph) Transpose() *Graph {
	g = g.orDefault()
	outputCounts := make([]int, g.TypeCount())
	for _, source := range g.sources {
		outputCounts[source]++
	}
	t, next := allocateRows(outputCounts)
	for target := range g.TypeCount() {
		sources, weights := g.Inputs(target)
		for n, source := range sources {
			t.sources[next[source]], t.weights[next[source]] = int32(target), weights[n]
			next[source]++
		}
	}
	return t
}
