package spiking

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/internal/pages"
	"github.com/elephant-rmf/rmf/internal/random"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
)

// A Network holds the weights w_ij between the neurons of a simulation, in single precision.
// Neuron i has type i / Size, and w_ii = 0.
type Network struct {
	typeCount, size int
	// The neurons are partitioned into groups with equal weights: whole types if they are coupled all to all, and
	// otherwise single neurons. Synapses connect groups.
	groupSize int
	starts    []int   // the synapses from group j lie at starts[j]:starts[j+1]
	targets   []int32 // by synapse, increasing for each source
	// weights is by synapse. If a weight depends only on the type of its source, it has sharedCount > 0 copies for each
	// type instead, which halves the memory that a spike reads.
	weights     []float32
	sharedCount int
}

// NeuronCount returns the number of neurons of all types.
func (n *Network) NeuronCount() int { return n.typeCount * n.size }

// Size returns the number of neurons of each type.
func (n *Network) Size() int { return n.size }

// Weight returns the jump of the target's potential when the source fires.
func (n *Network) Weight(target, source int) float64 {
	if target == source {
		return 0
	}
	return n.findGroupWeight(target/n.groupSize, source/n.groupSize)
}

func (n *Network) countGroups() int { return n.NeuronCount() / n.groupSize }

// sliceOutputs returns the synapses from a group.
func (n *Network) sliceOutputs(group int) (targets []int32, weights []float32) {
	start := n.starts[group]
	if targets = n.targets[start:n.starts[group+1]]; n.sharedCount > 0 {
		start = int(uint32(group)/uint32(n.size)) * n.sharedCount
	}
	return targets, n.weights[start:][:len(targets)]
}

// listOutputs yields the target and the weight of each synapse from a group.
func (n *Network) listOutputs(group int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		targets, weights := n.sliceOutputs(group)
		for k := 0; k < len(targets) && yield(int(targets[k]), float64(weights[k])); {
			k++
		}
	}
}

// findGroupWeight returns the weight between two groups.
func (n *Network) findGroupWeight(target, source int) float64 {
	targets, weights := n.sliceOutputs(source)
	if k, found := slices.BinarySearch(targets, int32(target)); found {
		return float64(weights[k])
	}
	return 0
}

// An inputSet is the synapses into one group from the groups of one type.
type inputSet struct {
	target, sourceType int
	sources            []int32
	weight             float32
}

// storeSynapses stores the synapses by source, and reuses the memory of the previous ones. It iterates twice over inputs,
// whose targets must not decrease, to avoid a second copy. The second iteration may end earlier than the first.
func (n *Network) storeSynapses(inputs iter.Seq[inputSet]) {
	ends, typeWeights, isShared := make([]int, n.countGroups()+2), make([]float32, n.typeCount), n.groupSize < n.size
	for in := range inputs {
		previous := typeWeights[in.sourceType]
		typeWeights[in.sourceType], isShared = in.weight, isShared && in.weight != 0 && (previous == 0 || previous == in.weight)
		for _, source := range in.sources {
			ends[source+2]++
		}
	}
	maxOutDegree := slices.Max(ends)
	for j := range len(ends) - 1 {
		ends[j+1] += ends[j]
	}
	n.starts, n.targets, n.sharedCount = ends[:len(ends)-1], resize(n.targets, ends[len(ends)-1]), 0
	if isShared = isShared && n.typeCount*maxOutDegree < len(n.targets); isShared {
		n.weights, n.sharedCount = n.weights[:0], maxOutDegree
		for _, weight := range typeWeights {
			n.weights = append(n.weights, slices.Repeat([]float32{weight}, maxOutDegree)...)
		}
	} else {
		n.weights = resize(n.weights, len(n.targets))
	}
	for in := range inputs {
		for k := 0; k < len(in.sources) && !isShared; k++ {
			n.weights[ends[in.sources[k]+1]] = in.weight
		}
		targets, target := n.targets, int32(in.target)
		for _, source := range in.sources {
			targets[ends[source+1]] = target
			ends[source+1]++
		}
	}
}

// resize returns a slice of the given length and arbitrary contents, in the memory of s if that suffices.
func resize[T any](s []T, length int) []T {
	if length > cap(s) {
		return pages.Make[T](length)
	}
	return s[:length]
}

// newAllToAllNetwork divides each weight W_cd equally among the other neurons of type d. For size 1, that is the
// matrix without its diagonal.
func newAllToAllNetwork(ctx context.Context, graph *coupling.Graph, size int) (*Network, error) {
	n := &Network{typeCount: graph.TypeCount(), size: size, groupSize: size}
	n.storeSynapses(func(yield func(inputSet) bool) {
		for target := 0; target < n.typeCount && ctx.Err() == nil; target++ {
			sources, weights := graph.Inputs(target)
			for k, source := range sources {
				count := n.countSources(target, int(source))
				if count > 0 && !yield(inputSet{target, int(source), sources[k : k+1], float32(weights[k] / float64(count))}) {
					return
				}
			}
		}
	})
	return n, ctx.Err()
}

// countSources returns the number of neurons of type source that can connect to a neuron of type target.
func (n *Network) countSources(target, source int) int {
	if target == source {
		return n.size - 1
	}
	return n.size
}

// sampleNetwork gives each neuron inDegree distinct inputs, drawn from the stream.
func sampleNetwork(ctx context.Context, graph *coupling.Graph, size, inDegree int, stream random.Source) (*Network, error) {
	n := &Network{typeCount: graph.TypeCount(), size: size, groupSize: 1}
	return n, n.sampleSynapses(ctx, graph, inDegree, stream)
}

// sampleSynapses replaces the synapses of a network of single neurons. A neuron of type c has K = inDegree inputs of weight
// ±R_c / K, where R_c = Σ_d |W_cd|. Their types are a systematic sample: for one uniform u, input m comes from the
// type whose interval of the running sums of K |W_cd| / R_c contains m + u. If that type has too few neurons, all of
// them share the weight.
func (n *Network) sampleSynapses(ctx context.Context, graph *coupling.Graph, inDegree int, stream random.Source) error {
	n.storeSynapses(func(yield func(inputSet) bool) {
		stream, stamps, sources := stream, make([]int32, n.NeuronCount()), make([]int32, inDegree)
		for c := range n.typeCount {
			sourceTypes, weights := graph.Inputs(c)
			weight, sums, sum := graph.Strength(c)/float64(inDegree), make([]float64, len(weights)), 0.0
			for k, w := range weights {
				sum += math.Abs(w)
				sums[k] = sum / weight
			}
			for target := c * n.size; target < (c+1)*n.size && len(sums) > 0 && ctx.Err() == nil; target++ {
				for u, m := stream.Float64(), 0; m < inDegree; {
					k, _ := slices.BinarySearch(sums[:len(sums)-1], float64(m)+u)
					d, count := int(sourceTypes[k]), min(max(m+1, int(math.Ceil(sums[k]-u))), inDegree)-m
					in := inputSet{target: target, sourceType: d, sources: sources[:min(count, n.countSources(c, d))]}
					in.weight = float32(math.Copysign(weight*(float64(count)/float64(len(in.sources))), weights[k]))
					in.sampleSources(&stream, d*n.size, n.countSources(c, d), stamps)
					if m += count; !yield(in) {
						return
					}
				}
			}
		}
	})
	return ctx.Err()
}

// sampleSources fills in.sources with distinct neurons among count from first on, by Floyd's method. stamps has, by
// neuron, 1 + the last target that sampled it.
func (in *inputSet) sampleSources(stream *random.Source, first, count int, stamps []int32) {
	source, sources, last, stamp := *stream, in.sources, count-len(in.sources), int32(in.target+1)
	for k := range sources {
		var word uint64
		source, word = source.Next()
		replica, _ := random.PickIndex(word, last+k+1)
		if stamps[first+replica] == stamp { // with a conditional move, each load would wait for the previous one
			stamps[first+last+k], sources[k] = stamp, int32(first+last+k)
			continue
		}
		stamps[first+replica], sources[k] = stamp, int32(first+replica)
	}
	if *stream = source; stamps[in.target] == stamp { // the neuron that count excludes replaces the target
		sources[slices.Index(sources, int32(in.target))], stamps[in.target] = int32(first+count), 0
	}
}
