package spiking

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

const (
	// basisStep is the node spacing, unless the node count would be outside [minNodeCount, maxNodeCount].
	basisStep                  = 0.025
	minNodeCount, maxNodeCount = 128, 1024
	// etaMass is ∫ exp(−√(1 + x²)) dx = 2 K₁(1).
	etaMass = 1.2038144603944692
	// maxEtaExponent keeps η⁴, which a squared distance holds, from overflowing.
	maxEtaExponent = 150
)

// A linearBasis projects measures, weighted by η, on piecewise linear basis functions with equally spaced nodes.
// Neurons and densities use the same projection, so it adds no distance. A measure on two potentials is a row-major
// matrix, indexed by the target's node and then the source's.
type linearBasis struct {
	alpha      float64
	from, step float64
	nodeCount  int
}

func newLinearBasis(alpha float64, runs [][]float64, densities []vlasov.Density) (linearBasis, error) {
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, potentials := range runs {
		lo, hi = min(lo, floats.Min(potentials)), max(hi, floats.Max(potentials))
	}
	for _, d := range densities {
		from, to := d.Support()
		lo, hi = min(lo, from), max(hi, to)
	}
	if maxCoordinate := max(hi, -lo); alpha*maxCoordinate > maxEtaExponent {
		expected := fmt.Sprintf("at most %.3g, or the weight overflows at potentials of %.3g", maxEtaExponent/maxCoordinate, maxCoordinate)
		return linearBasis{}, fault.NewFloatError("alpha", alpha, expected)
	}
	width := max(hi-lo, basisStep)
	step := min(max(basisStep, width/maxNodeCount), width/minNodeCount)
	return linearBasis{alpha: alpha, from: lo, step: step, nodeCount: int(width/step) + 2}, nil
}

func (h linearBasis) computeEta(x float64) float64 {
	return etaMass / h.alpha * math.Exp(math.Sqrt(1+h.alpha*x*h.alpha*x))
}

// nodeWeights are the weights of one neuron on two adjacent nodes.
type nodeWeights struct {
	node        int
	left, right float64
}

func (h linearBasis) projectPoint(x float64) nodeWeights {
	u, eta := (x-h.from)/h.step, h.computeEta(x)
	node := int(u)
	right := eta * (u - float64(node))
	return nodeWeights{node, eta - right, right}
}

func (p nodeWeights) addTo(row []float64, scale float64) {
	row[p.node] += scale * p.left
	row[p.node+1] += scale * p.right
}

// addPair adds scale × target ⊗ source to the matrix g.
func (h linearBasis) addPair(g []float64, target, source nodeWeights, scale float64) {
	source.addTo(g[target.node*h.nodeCount:], scale*target.left)
	source.addTo(g[(target.node+1)*h.nodeCount:], scale*target.right)
}

// addOuter adds scale × target ⊗ source to the matrix g.
func (h linearBasis) addOuter(g, target, source []float64, scale float64) {
	for a, weight := range target {
		if weight != 0 {
			floats.AddScaled(g[a*h.nodeCount:][:h.nodeCount], scale*weight, source)
		}
	}
}

// addSingles adds (1/N) Σ_i δ(X_i) to g.
func (h linearBasis) addSingles(g, potentials []float64) {
	for _, x := range potentials {
		h.projectPoint(x).addTo(g, 1/float64(len(potentials)))
	}
}

// addPairs adds (1/N) Σ_ij w_ij δ(X_i) ⊗ δ(X_j) to g.
func (h linearBasis) addPairs(g []float64, network *Network, potentials []float64) {
	points, fraction := make([]nodeWeights, len(potentials)), 1/float64(len(potentials))
	for i, x := range potentials {
		points[i] = h.projectPoint(x)
	}
	if network.groupSize > 1 {
		h.addAllToAllPairs(g, network, points)
		return
	}
	for source, point := range points {
		for target, weight := range network.listOutputs(source) {
			h.addPair(g, points[target], point, fraction*weight)
		}
	}
}

// addAllToAllPairs sums over pairs of types, and subtracts the pair of each neuron with itself.
func (h linearBasis) addAllToAllPairs(g []float64, network *Network, points []nodeWeights) {
	sums, fraction := h.allocateRows(network.typeCount), 1/float64(len(points))
	for c, sum := range sums {
		selfWeight := network.findGroupWeight(c, c)
		for _, point := range points[c*network.size:][:network.size] {
			point.addTo(sum, 1)
			h.addPair(g, point, point, -fraction*selfWeight)
		}
	}
	targets := make([]float64, h.nodeCount)
	for source, sum := range sums {
		clear(targets)
		for target, weight := range network.listOutputs(source) {
			floats.AddScaled(targets, weight, sums[target])
		}
		h.addOuter(g, targets, sum, fraction)
	}
}

func (h linearBasis) allocateRows(n int) [][]float64 {
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = make([]float64, h.nodeCount)
	}
	return rows
}

// project writes ∫ η b_a f to row[a], where b_a is the basis function of node a.
func (h linearBasis) project(row []float64, f vlasov.Density) {
	for a := range h.nodeCount - 1 {
		left := h.from + float64(a)*h.step
		right := f.Integrate(func(x float64) float64 { return h.computeEta(x) * (x - left) / h.step }, left, left+h.step)
		row[a] += f.Integrate(h.computeEta, left, left+h.step) - right
		row[a+1] = right
	}
}

// convolve writes to dst the convolution of g, a vector or a matrix, with L along each axis.
func (h linearBasis) convolve(dst, g []float64) {
	copy(dst, g)
	for start := 0; start < len(dst); start += h.nodeCount {
		h.convolveAxis(dst[start:][:h.nodeCount], 1)
	}
	if len(dst) > h.nodeCount {
		h.convolveAxis(dst, h.nodeCount)
	}
}

// convolveAxis convolves g with L in place, along the axis with the given stride. With r = exp(−step), the matrix
// r^|a−b| factors into a forward and a backward recursion, scaled by 1 − r² except at the last node.
func (h linearBasis) convolveAxis(g []float64, stride int) {
	r, last := math.Exp(-h.step), len(g)-stride
	for i := stride; i < len(g); i++ {
		g[i] += r * g[i-stride]
	}
	floats.Scale(0.5, g[last:])
	scale := -math.Expm1(-2*h.step) / 2
	for i := last - 1; i >= 0; i-- {
		g[i] = scale*g[i] + r*g[i+stride]
	}
}
