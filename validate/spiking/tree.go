package spiking

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

// A Tree lists its vertices, the root first and each after its parent. A child represents a neuron that sends spikes
// to its parent. With a test function φ_m at each vertex, the tree's observable is
//
//	(1/N) Σ Π_edges w(i_parent, i_child) Π_m φ_m(X_(i_m)),
//
// summed over all ways to put distinct neurons i_m on the vertices.
type Tree []Vertex

// A Vertex is one neuron of a [Tree].
type Vertex struct {
	Parent int                     // an earlier vertex, counted from 0; unused at the root
	Test   func(x float64) float64 // φ
}

func (t Tree) check() error {
	if len(t) == 0 {
		return &fault.Input{Field: "tree", Expected: "at least one vertex"}
	}
	for m, v := range t {
		if v.Test == nil {
			return (&fault.Input{Field: "tree", Expected: "a test function"}).WithIndex(m)
		}
		if m > 0 && (v.Parent < 0 || v.Parent >= m) {
			return fault.NewIntError("tree", v.Parent, fmt.Sprintf("a parent from 0 to %d", m-1)).WithIndex(m)
		}
	}
	return nil
}

// InLimit returns the observable of the Vlasov limit, in which the graph's types have the given densities.
func (t Tree) InLimit(graph *coupling.Graph, densities []vlasov.Density) (float64, error) {
	if err := t.check(); err != nil {
		return 0, err
	}
	if err := checkLength("densities", len(densities), graph.TypeCount()); err != nil {
		return 0, err
	}
	values := t.tabulate(len(densities), func(test func(float64) float64, c int) float64 { return densities[c].Expect(test) })
	return t.contract(values, func(v []float64) []float64 {
		inputs := make([]float64, len(v))
		for c := range inputs {
			inputs[c] = graph.Input(c, v)
		}
		return inputs
	}), nil
}

// InNetwork returns the observable of one run's potentials; its mean over runs estimates that of
// the network's law. It takes time in proportion to vertices × synapses.
//
// Up to three vertices the value is exact, and errorBound is 0. For more it includes the terms that assign one
// neuron to two vertices, and errorBound, which is proportional to the largest weight, bounds their sum.
func (t Tree) InNetwork(network *Network, potentials []float64) (value, errorBound float64, err error) {
	if err := t.check(); err != nil {
		return 0, 0, err
	}
	if err := checkLength("potentials", len(potentials), network.NeuronCount()); err != nil {
		return 0, 0, err
	}
	values := t.tabulate(len(potentials), func(test func(float64) float64, i int) float64 { return test(potentials[i]) })
	repeatedTerms := 0.0
	switch {
	case len(t) == 3:
		repeatedTerms = t.sumRepeatedTerms(network, values)
	case len(t) > 3:
		errorBound = boundRepeatedTerms(network, values)
	}
	inputs := func(v []float64) []float64 {
		return network.multiply(v, func(_, _ int, w float64) float64 { return w })
	}
	return t.contract(values, inputs) - repeatedTerms, errorBound, nil
}

func checkLength(field string, actual, expected int) error {
	if actual != expected {
		return &fault.Input{Field: field, Expected: fmt.Sprintf("a length of %d, not %d", expected, actual)}
	}
	return nil
}

// tabulate returns, for each vertex, the value of its test on each of n neurons or types.
func (t Tree) tabulate(n int, evaluate func(test func(float64) float64, i int) float64) [][]float64 {
	values := make([][]float64, len(t))
	for m, vertex := range t {
		values[m] = make([]float64, n)
		for i := range n {
			values[m][i] = evaluate(vertex.Test, i)
		}
	}
	return values
}

// contract sums over all assignments, distinct or not, from the leaves to the root. It overwrites values.
func (t Tree) contract(values [][]float64, inputs func([]float64) []float64) float64 {
	for m := len(t) - 1; m > 0; m-- {
		floats.Mul(values[t[m].Parent], inputs(values[m]))
	}
	return floats.Sum(values[0]) / float64(len(values[0]))
}

// sumRepeatedTerms returns the terms of a tree of three vertices in which its two ends are one neuron.
func (t Tree) sumRepeatedTerms(network *Network, values [][]float64) float64 {
	a, b, c := values[0], values[1], values[2]
	var ends []float64
	if t[2].Parent == 0 { // a fork: Σ_j w_ij² b_j c_j
		both := floats.MulTo(make([]float64, len(b)), b, c)
		ends = network.multiply(both, func(_, _ int, w float64) float64 { return w * w })
	} else { // a path: c_i Σ_j w_ij w_ji b_j
		ends = network.multiply(b, func(target, source int, w float64) float64 { return w * network.findGroupWeight(source, target) })
		floats.Mul(ends, c)
	}
	return floats.Dot(a, ends) / float64(len(a))
}

// boundRepeatedTerms returns C(k, 2) max|w| R^(k-2) Π_m max|φ_m|, where R is the largest row sum of |w|.
func boundRepeatedTerms(network *Network, values [][]float64) float64 {
	maxWeight := 0.0
	rowSums := network.multiply(slices.Repeat([]float64{1}, network.NeuronCount()), func(_, _ int, w float64) float64 {
		maxWeight = max(maxWeight, math.Abs(w))
		return math.Abs(w)
	})
	k := float64(len(values))
	bound := k * (k - 1) / 2 * maxWeight * math.Pow(floats.Max(rowSums), k-2)
	for _, v := range values {
		bound *= floats.Norm(v, math.Inf(1))
	}
	return bound
}

// multiply returns Σ_(j≠i) entry(w_ij) v_j for each neuron i. entry also receives the two group indices.
func (n *Network) multiply(v []float64, entry func(target, source int, w float64) float64) []float64 {
	inputs, selfWeights := make([]float64, n.countGroups()), make([]float64, n.countGroups())
	for source := range n.countGroups() {
		sum := floats.Sum(v[source*n.groupSize:][:n.groupSize])
		for target, weight := range n.listOutputs(source) {
			w := entry(target, source, weight)
			if inputs[target] += w * sum; target == source {
				selfWeights[source] = w
			}
		}
	}
	result := make([]float64, len(v))
	for i := range result {
		result[i] = inputs[i/n.groupSize] - selfWeights[i/n.groupSize]*v[i]
	}
	return result
}
