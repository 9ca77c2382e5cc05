package spiking

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/elephant-rmf/rmf/internal/random"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

var asymmetricGraph = newGraph([]float64{0.5, -1, 0.25}, []float64{0.75, 0, 0}, []float64{-0.5, 0.3, 1})

// buildSmallNetworks returns a network of each system on the types of asymmetricGraph.
func buildSmallNetworks(t *testing.T) map[string]*Network {
	t.Helper()
	return map[string]*Network{
		"network":   must(newAllToAllNetwork(t.Context(), asymmetricGraph, 1)),
		"particles": must(newAllToAllNetwork(t.Context(), asymmetricGraph, 2)),
		"replicas":  must(sampleNetwork(t.Context(), asymmetricGraph, 3, 4, random.New(1, 0))),
	}
}

func sampleNormals(n, run int) []float64 {
	values, stream := make([]float64, n), random.New(2, run)
	stream.Normals(values)
	return values
}

func TestSampledNetwork(t *testing.T) {
	t.Parallel()
	for _, size := range []int{3, 200} { // 3 neurons of a type are too few for 8 inputs
		network := must(sampleNetwork(t.Context(), asymmetricGraph, size, 8, random.New(1, 0)))
		inputs, sums := make([]int, 3*size), [3][3]float64{}
		for source := range 3 * size {
			previous := -1
			for target, weight := range network.listOutputs(source) {
				if target == source || target <= previous {
					t.Fatalf("neuron %d has a synapse to itself, or a duplicate synapse", source)
				}
				previous = target
				inputs[target]++
				sums[target/size][source/size] += weight / float64(size)
			}
		}
		if size == 200 && (slices.Min(inputs) != 8 || slices.Max(inputs) != 8) {
			t.Errorf("in-degrees from %d to %d, expected 8", slices.Min(inputs), slices.Max(inputs))
		}
		for c := range 3 {
			sources, weights := asymmetricGraph.Inputs(c)
			for k, d := range sources { // a neuron's count from a type is rounded by less than 1
				checkNear(t, "mean weight", sums[c][d], asymmetricGraph.Strength(c)/8/2/math.Sqrt(float64(size)), weights[k])
			}
		}
	}
}

// Each neuron has 2 of the 3 others of its type and 2 of the 4 of the other type as inputs, all equally likely.
// The weight depends only on the type of the source, so the synapses share it.
func TestSourcesAreUniform(t *testing.T) {
	t.Parallel()
	const size, runCount = 4, 2000
	graph, network := newGraph([]float64{1, -1}, []float64{1, -1}), &Network{typeCount: 2, size: size, groupSize: 1}
	var sums [2 * size][2 * size]float64
	for run := range runCount {
		if err := network.sampleSynapses(t.Context(), graph, 4, random.New(1, run)); err != nil || network.sharedCount == 0 {
			t.Fatalf("error %v and sharedCount %d, expected shared weights", err, network.sharedCount)
		}
		for k := range 4 * size * size {
			sums[k/(2*size)][k%(2*size)] += network.Weight(k/(2*size), k%(2*size))
		}
	}
	for target := range sums {
		for source, sum := range sums[target] {
			probability, weight := 0.5, 0.5-float64(source/size)
			if source == target {
				probability = 0
			} else if source/size == target/size {
				probability = 2.0 / 3
			}
			checkNear(t, "frequency", sum/weight/runCount, math.Sqrt(probability*(1-probability)/runCount), probability)
		}
	}
}

// sumOverAssignments sums over all ways to put one of n neurons or types on each vertex.
func sumOverAssignments(tree Tree, n int, distinct bool, weight func(target, source int) float64, test func(m, i int) float64) float64 {
	var extend func(chosen []int) float64
	extend = func(chosen []int) float64 {
		m, sum := len(chosen), 0.0
		if m == len(tree) {
			return 1
		}
		for i := range n {
			if distinct && slices.Contains(chosen, i) {
				continue
			}
			term := test(m, i) * extend(append(chosen, i))
			if m > 0 {
				term *= weight(chosen[tree[m].Parent], i)
			}
			sum += term
		}
		return sum
	}
	return extend(nil) / float64(n)
}

var trees = []Tree{
	{{0, math.Cos}},
	{{0, math.Cos}, {0, math.Tanh}},
	{{0, math.Cos}, {0, math.Tanh}, {0, square}},
	{{0, math.Cos}, {0, math.Tanh}, {1, square}},
	{{0, math.Cos}, {0, math.Tanh}, {0, square}, {2, math.Sin}},
}

func TestTreesInNetwork(t *testing.T) {
	t.Parallel()
	for name, network := range buildSmallNetworks(t) {
		x := sampleNormals(network.NeuronCount(), 0)
		for _, tree := range trees {
			actual, errorBound, err := tree.InNetwork(network, x)
			sum := func(distinct bool) float64 {
				return sumOverAssignments(tree, len(x), distinct, network.Weight, func(m, i int) float64 { return tree[m].Test(x[i]) })
			}
			if err != nil || !(math.Abs(actual-sum(len(tree) <= 3)) < 1e-12 && math.Abs(actual-sum(true)) < errorBound+1e-12) {
				t.Errorf("%s, %d vertices: %g ± %g (%v), expected %g", name, len(tree), actual, errorBound, err, sum(true))
			}
		}
	}
	network := buildSmallNetworks(t)["network"]
	if network.Weight(0, 1) != -1 || network.Weight(1, 0) != 0.75 || network.Weight(0, 0) != 0 {
		t.Error("a network's weights are not the matrix without its diagonal")
	}
	for _, bad := range []Tree{{}, {{0, nil}}, {{0, square}, {1, square}}} {
		if _, _, err := bad.InNetwork(network, sampleNormals(3, 0)); err == nil {
			t.Errorf("an invalid tree of %d vertices is accepted", len(bad))
		}
	}
}

var gaussians = []vlasov.Gaussian{{Mean: 0.5, SD: 0.3}, {Mean: -0.4, SD: 0.5}, {Mean: 0.1, SD: 0.2}}

// solveGaussianDensities returns the solver's densities for gaussians.
func solveGaussianDensities(t *testing.T) []vlasov.Density {
	t.Helper()
	model := vlasov.Model{Drift: newLeak(0), Intensity: newConstant(1), Sigma: 1, Network: asymmetricGraph, Initial: gaussians}
	return must(vlasov.Solve(t.Context(), model, vlasov.Settings{Until: 0.1, DensitiesAt: []float64{0}})).Snapshots[0].Densities
}

// integrateGaussian integrates g against one of gaussians, on both sides of a kink.
func integrateGaussian(c int, kink float64, g func(float64) float64) float64 {
	law := gaussians[c]
	f := func(x float64) float64 {
		return g(x) * math.Exp(-square((x-law.Mean)/law.SD)/2) / (law.SD * math.Sqrt(2*math.Pi))
	}
	lo, hi := law.Mean-8*law.SD, law.Mean+8*law.SD
	kink = min(max(kink, lo), hi)
	return quad.Fixed(f, lo, kink, 50, nil, 0) + quad.Fixed(f, kink, hi, 50, nil, 0)
}

func newWeightLookup(graph *coupling.Graph) func(target, source int) float64 {
	return func(target, source int) float64 {
		unit := make([]float64, graph.TypeCount())
		unit[source] = 1
		return graph.Input(target, unit)
	}
}

func TestTreesInLimit(t *testing.T) {
	t.Parallel()
	densities := solveGaussianDensities(t)
	for _, tree := range trees {
		expected := sumOverAssignments(tree, 3, false, newWeightLookup(asymmetricGraph), func(m, c int) float64 { return integrateGaussian(c, 0, tree[m].Test) })
		if actual := must(tree.InLimit(asymmetricGraph, densities)); !(math.Abs(actual-expected) < 1e-7) {
			t.Errorf("%d vertices: %g, expected %g", len(tree), actual, expected)
		}
	}
}

// A part is a neuron at x or, if law is not negative, one of gaussians.
type part struct {
	x   float64
	law int
}

// computeInnerProduct returns ∬ η(x) η(y) exp(−|x − y|)/2 p(dx) q(dy) by quadrature.
func computeInnerProduct(eta func(float64) float64, p, q part) float64 {
	integrate := func(p part, kink float64, g func(float64) float64) float64 {
		if p.law < 0 {
			return g(p.x)
		}
		return integrateGaussian(p.law, kink, g)
	}
	return integrate(p, q.x, func(x float64) float64 {
		return eta(x) * integrate(q, x, func(y float64) float64 { return eta(y) * math.Exp(-math.Abs(x-y)) / 2 })
	})
}

// A term is a weight on a product of parts.
type term struct {
	weight float64
	parts  []part
}

// listDifferenceTerms lists the terms of a run's observable less the limit's, for a tree of one or two vertices.
func listDifferenceTerms(vertices int, network *Network, x []float64) (terms []term) {
	add := func(n int, sign float64, weight func(i, j int) float64, of func(int) part) {
		for i := range n {
			if vertices == 1 {
				terms = append(terms, term{sign / float64(n), []part{of(i)}})
			}
			for j := 0; j < n && vertices == 2; j++ {
				terms = append(terms, term{sign * weight(i, j) / float64(n), []part{of(i), of(j)}})
			}
		}
	}
	add(len(x), 1, network.Weight, func(i int) part { return part{x[i], -1} })
	add(3, -1, newWeightLookup(asymmetricGraph), func(c int) part { return part{0, c} })
	return terms
}

func TestWeakNormAgainstQuadrature(t *testing.T) {
	t.Parallel()
	const alpha = 0.7
	growth := func(x float64) float64 { return math.Exp(math.Sqrt(1 + square(alpha*x))) }
	mass := quad.Fixed(func(x float64) float64 { return 2 / growth(x) }, 0, 60, 200, nil, 0)
	isCached := map[[2]part]float64{}
	inner := func(a, b []term) (sum float64) {
		for _, s := range a {
			for _, u := range b {
				value := s.weight * u.weight
				for m := range s.parts {
					key := [2]part{s.parts[m], u.parts[m]}
					if isCached[key] == 0 {
						isCached[key] = computeInnerProduct(func(x float64) float64 { return mass * growth(x) }, key[0], key[1])
					}
					value *= isCached[key]
				}
				sum += value
			}
		}
		return sum
	}
	densities := solveGaussianDensities(t)
	for name, network := range buildSmallNetworks(t) {
		runs := [][]float64{sampleNormals(network.NeuronCount(), 0), sampleNormals(network.NeuronCount(), 1), sampleNormals(network.NeuronCount(), 2)}
		one, two, err := WeakNorm{Alpha: alpha}.Distances(t.Context(), network, runs, asymmetricGraph, densities)
		if err != nil {
			t.Fatal(err)
		}
		for k, actual := range []Distance{one, two} {
			g := func(run int) []term { return listDifferenceTerms(k+1, network, runs[run]) }
			selfProducts := (inner(g(0), g(0)) + inner(g(1), g(1)) + inner(g(2), g(2))) / 3
			pairs := []float64{inner(g(0), g(1)), inner(g(0), g(2)), inner(g(1), g(2))}
			cross := (pairs[0] + pairs[1] + pairs[2]) / 3
			jackknife := math.Sqrt(2.0 / 3 * (square(pairs[0]-cross) + square(pairs[1]-cross) + square(pairs[2]-cross)))
			// The projection error is first order in the node spacing for a neuron's product with itself, and otherwise
			// second order.
			if !(math.Abs(actual.OneRun/math.Sqrt(selfProducts)-1) < 0.02 && math.Abs(actual.Squared-cross) < 1e-3*selfProducts && math.Abs(actual.SquaredSE-jackknife) < 1e-3*selfProducts) {
				t.Errorf("%s, %d vertices: %+v, expected %g, %g and %g", name, k+1, actual, math.Sqrt(selfProducts), cross, jackknife)
			}
		}
	}
}

func TestDistanceDependsOnInDegreeOnly(t *testing.T) {
	t.Parallel()
	gaps := must(FiniteSize(t.Context(), newRingModel(16), FiniteSizeSettings{Until: 1}))
	var sizes [][2]int
	for _, gap := range gaps {
		sizes = append(sizes, [2]int{gap.NeuronCount, gap.InDegree})
	}
	if expected := [][2]int{{1024, 4}, {4096, 4}, {16384, 4}, {16384, 16}, {16384, 64}}; !slices.Equal(sizes, expected) || gaps[0].T != 1 {
		t.Fatalf("networks %v at t = %g, expected %v at 1", sizes, gaps[0].T, expected)
	}
	for k, law := range []func(NetworkDistance) float64{func(g NetworkDistance) float64 { return g.One.Law() }, func(g NetworkDistance) float64 { return g.Two.Law() }} {
		small, large, dense, densest := law(gaps[0]), law(gaps[2]), law(gaps[3]), law(gaps[4])
		if !(math.Abs(large/small-1) < 0.2 && dense < large/2.5 && densest < dense/2) {
			t.Errorf("%d vertices: distances %.3f and %.3f at in-degree 4, then %.3f and %.3f", k+1, small, large, dense, densest)
		}
	}
}
