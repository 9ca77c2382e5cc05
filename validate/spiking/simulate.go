package spiking

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/internal/random"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// Runs use the random streams from 0 up, and networks the odd negative ones.
const pilotStream = -2

func newNetworkStream(seed uint64, run int) random.Source { return random.New(seed, -1-2*run) }

// A Result has the columns "beta", "rate", "firings", "mean_x" and "var_x", defined as in [vlasov.Row]. The variance
// is over neurons and runs together; in the curves of one run it is over that run's neurons. Every outcome is
// censored, since noise prevents extinction.
type Result struct {
	ensemble.Result
	Step     float64  // the maximum step, as given or selected; an initial transient may use shorter steps
	InDegree int      // of replicas, as given or by default
	Network  *Network // nil with [Settings.NetworkPerRun]

	Snapshots  []Snapshot    // for the times of DensityAt
	Potentials [][][]float64 // by time of [Settings.PotentialsAt], run and neuron
}

// Simulate executes independent runs of a network built from the model, and returns statistics over them.
//
// It returns a *kolmogorov.InputError if the drift or the intensity is invalid at a potential that a neuron reaches,
// and a [*vlasov.BlowUpError] if a potential or a firing rate diverges.
func Simulate(ctx context.Context, model vlasov.Model, settings Settings) (*Result, error) {
	settings, plan, err := settings.resolve(model)
	if err != nil {
		return nil, err
	}
	s := &simulation{Settings: settings, plan: plan, dynamics: newDynamics(model, settings.Start, plan.Duration(), float64(plan.NeuronCount())*float64(settings.Runs))}
	if s.hasPeaks {
		layout := settings.buildLayout(model, plan)
		layout.NeuronBytes += pathBytes
		if s.plan, err = ensemble.NewPlan(settings.Settings, layout); err != nil {
			return nil, err
		}
		s.Threads = s.plan.Threads
	}
	if !s.NetworkPerRun {
		if s.network, err = s.newNetwork(ctx, s.Size, s.Seed); err != nil {
			return nil, err
		}
	}
	if err := s.selectStepAndBins(ctx); err != nil {
		return nil, err
	}
	return s.runEnsemble(ctx)
}

// A simulation is the state that all runs share.
type simulation struct {
	Settings
	dynamics
	plan             *ensemble.Plan
	network          *Network
	schedule         schedule
	timeScale        float64     // 1/Λ at the end of the pilot run
	sensitivity      float64     // the largest increase of Λ per unit of stimulus
	initialPeakRates []float64   // by type: the mean excess intensity under the initial law
	edges            [][]float64 // by time of DensityAt
	potentials       [][][]float64
}

func (s *simulation) newNetwork(ctx context.Context, size int, seed uint64) (*Network, error) {
	if s.System == ensemble.Replicas {
		return sampleNetwork(ctx, s.model.Network, size, s.InDegree, newNetworkStream(seed, 0))
	}
	return newAllToAllNetwork(ctx, s.model.Network, size)
}

// selectStepAndBins sets the step and the bins, from a pilot run unless the settings give both.
func (s *simulation) selectStepAndBins(ctx context.Context) error {
	s.edges, s.schedule = slices.Repeat([][]float64{s.Edges}, len(s.DensityAt)), newFixedSchedule(s.Step)
	needsBins := len(s.DensityAt) > 0 && len(s.Edges) == 0
	if s.Step > 0 && !needsBins && !s.hasPeaks {
		return nil
	}
	sampleCount := float64(s.plan.NeuronCount()) * float64(s.Runs)
	p, err := s.runScaledPilot(ctx, sampleCount)
	if err != nil {
		return err
	}
	s.dynamics, s.timeScale = p.dynamics, 1/p.fastestRate // the dynamics have the extended tables
	s.sensitivity = slices.Max(p.sensitivities)
	for k := 0; needsBins && k < len(s.edges); k++ {
		s.edges[k] = selectEdges(p.ranges[k], s.neuronModels[0], s.countBins())
	}
	if s.Step == 0 {
		s.schedule = p.buildSchedule(sampleCount)
	}
	if steps := p.countSteps(s.schedule); steps > maxSteps {
		return fault.NewFloatError("until", s.Until, fmt.Sprintf("at most 1e9 steps, but the fastest time scale of the model requires %.3g; set a longer --step", steps))
	}
	return nil
}

// runScaledPilot runs a pilot on a smaller network of the same system, for sampleCount neurons in all runs.
func (s *simulation) runScaledPilot(ctx context.Context, sampleCount float64) (p *pilot, err error) {
	network, neuronCount := s.network, int(min(max(sampleCount/32, 64), 512))
	if s.System != ensemble.Network {
		if network, err = s.newNetwork(ctx, min(s.Size, max(8, max(neuronCount, s.InDegree+1)/s.model.TypeCount())), 0); err != nil {
			return nil, err
		}
	}
	return runPilot(ctx, s.dynamics, network, neuronCount, s.DensityAt)
}

func (s *simulation) runEnsemble(ctx context.Context) (*Result, error) {
	for range s.PotentialsAt {
		s.potentials = append(s.potentials, make([][]float64, s.Runs))
	}
	for c := 0; c < s.model.TypeCount() && s.hasPeaks; c++ {
		s.initialPeakRates = append(s.initialPeakRates, s.computeInitialPeakRate(c))
	}
	variances := make(pooledVariances, s.plan.Len()*s.plan.SeriesCount)
	s.plan.OnCurves = func(run int, curves ensemble.Curves) error {
		if variances.add(run, s.Runs, curves); s.OnCurves != nil {
			return s.OnCurves(run, curves)
		}
		return nil
	}
	statistics, err := s.plan.Run(ctx, func() ensemble.Simulator {
		network := s.network
		if s.NetworkPerRun {
			network = &Network{typeCount: s.model.TypeCount(), size: s.Size, groupSize: 1}
		}
		w := &worker{simulation: s, engine: newEngine(s.dynamics, network), reportedCounts: make([]float64, s.plan.SeriesCount)}
		return func(r *ensemble.Recorder) error {
			if s.NetworkPerRun {
				if err := network.sampleSynapses(ctx, s.model.Network, s.InDegree, newNetworkStream(s.Seed, r.Run)); err != nil {
					return err
				}
			}
			return w.simulateRun(r)
		}
	})
	if err != nil {
		return nil, err
	}
	if s.hasPeaks { // their spikes are recorded in neuron order within a step
		slices.SortFunc(statistics.Spikes, func(a, b ensemble.Spike) int { return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.T, b.T)) })
	}
	statistics.Settings = s.Settings.Settings
	variances.writeColumn(statistics.Columns[varX], s.Runs)
	result := &Result{Result: *statistics, Step: s.schedule.stages[len(s.schedule.stages)-1].step, InDegree: s.InDegree, Network: s.network, Potentials: s.potentials}
	result.Snapshots, result.Extras = s.buildSnapshots(statistics.Extras), ensemble.Column{}
	return result, nil
}
