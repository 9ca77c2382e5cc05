package spiking

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

const (
	// Each network of a study has studySampleCount neurons in all runs together, and at least minStudyRunCount runs.
	studySampleCount, minStudyRunCount = 1 << 17, 4
	// maxStudyWork bounds the steps of single neurons and the synaptic events of a study.
	maxStudyWork = 6e8
	// maxStudyExponent bounds α |x| over the neurons.
	maxStudyExponent = 6
	// studyTol is the tolerance of the limit, far below any distance that the runs can resolve.
	studyTol = 1e-4
)

// FiniteSizeSettings configure [FiniteSize]. Only Until is required.
type FiniteSizeSettings struct {
	Start, Until float64
	Seed         uint64
	Threads      int // the maximum thread count; 0 means all cores. No result depends on it.
}

// A NetworkDistance is the distance from one sampled network to the limit.
type NetworkDistance struct {
	T           float64 // the time of the comparison
	NeuronCount int
	// InDegree is the mean number of inputs of a neuron. It is below the requested number if the source types have too
	// few neurons.
	InDegree int
	RunCount int
	Norm     WeakNorm
	One, Two Distance // for the trees of one and two vertices
}

// FiniteSize compares five sparse networks with the limit of the model. The first three have in-degree 4 and
// increasing sizes, and a constant distance. The last two keep the largest size and have in-degrees 16 and 64; the
// distance decreases approximately as 1/InDegree.
//
// It compares them at Until, or earlier if that would take more than a few seconds.
func FiniteSize(ctx context.Context, model vlasov.Model, settings FiniteSizeSettings) ([]NetworkDistance, error) {
	networks := listStudySettings(model, settings)
	t, err := selectStudyTime(ctx, model, networks)
	if err != nil {
		return nil, err
	}
	times := []float64{t}
	solution, err := vlasov.Solve(ctx, model, vlasov.Settings{Start: settings.Start, Times: times, DensitiesAt: times, Tol: studyTol, Threads: settings.Threads})
	if err != nil {
		return nil, err
	}
	results, allRuns := make([]*Result, len(networks)), [][]float64(nil)
	for k, s := range networks {
		s.Times, s.PotentialsAt = times, times
		if results[k], err = Simulate(ctx, model, s); err != nil {
			return nil, err
		}
		allRuns = append(allRuns, results[k].Potentials[0]...)
	}
	norm := selectStudyNorm(solution.Final(), allRuns)
	limit, err := projectLimit(ctx, norm.Alpha, allRuns, model.Network, solution.Snapshots[0].Densities)
	if err != nil {
		return nil, err
	}
	distances := make([]NetworkDistance, len(results))
	for k, r := range results {
		neuronCount := r.Network.NeuronCount()
		distances[k] = NetworkDistance{T: t, NeuronCount: neuronCount, InDegree: (len(r.Network.targets) + neuronCount/2) / neuronCount, RunCount: r.Settings.Runs, Norm: norm}
		if distances[k].One, distances[k].Two, err = limit.computeDistances(ctx, r.Network, r.Potentials[0]); err != nil {
			return nil, err
		}
	}
	return distances, nil
}

// selectStudyNorm returns the norm with α = 1, or less for wide laws: a weight that grows faster than
// the densities fall would measure only a few outliers.
func selectStudyNorm(final vlasov.Row, runs [][]float64) WeakNorm {
	maxCoordinate := 0.0
	for _, potentials := range runs {
		maxCoordinate = max(maxCoordinate, floats.Norm(potentials, math.Inf(1)))
	}
	return WeakNorm{Alpha: min(1, 1/math.Sqrt(final.VarX+final.MeanX*final.MeanX), maxStudyExponent/maxCoordinate)}
}

// listStudySettings returns the settings of the five networks.
func listStudySettings(model vlasov.Model, settings FiniteSizeSettings) []Settings {
	typeCount := model.TypeCount()
	sourceCount := max(1, model.Network.EdgeCount()/typeCount)
	maxSize := max(16384/typeCount, min(128/sourceCount, studySampleCount*2/typeCount), 8)
	var networks []Settings
	for k, size := range []int{max(maxSize/16, 2), max(maxSize/4, 4), maxSize, maxSize, maxSize} {
		networks = append(networks, Settings{InDegree: []int{4, 4, 4, 16, 64}[k], Settings: ensemble.Settings{
			System: ensemble.Replicas, Size: size, Runs: max(minStudyRunCount, studySampleCount/(size*typeCount)),
			Start: settings.Start, Until: settings.Until, Every: settings.Until - settings.Start, Seed: settings.Seed, Threads: settings.Threads,
		}})
	}
	return networks
}

// selectStudyTime returns the time of the comparison, from pilot runs of doubling duration.
func selectStudyTime(ctx context.Context, model vlasov.Model, networks []Settings) (float64, error) {
	settings, _, err := networks[len(networks)-1].resolve(model)
	if err != nil {
		return 0, err
	}
	neuronCount, synapseCount := 0.0, 0.0
	for _, s := range networks {
		n := float64(s.Size * s.Runs * model.TypeCount())
		neuronCount, synapseCount = neuronCount+n, synapseCount+n*float64(s.InDegree)
	}
	s, feasibleDuration := &simulation{Settings: settings}, 0.0
	for halvingCount := 10; halvingCount >= 0; halvingCount-- {
		duration := math.Ldexp(settings.Until-settings.Start, -halvingCount)
		s.dynamics = newDynamics(model, settings.Start, duration, studySampleCount)
		p, err := s.runScaledPilot(ctx, studySampleCount)
		if err != nil {
			return 0, err
		}
		if work := 2*neuronCount*p.countSteps(p.buildSchedule(studySampleCount)) + synapseCount*p.firingsPerNeuron; work > maxStudyWork {
			return settings.Start + cmp.Or(feasibleDuration, duration*maxStudyWork/work), nil
		}
		feasibleDuration = duration
	}
	return settings.Until, nil
}
