package validate

import (
	"context"
	"fmt"

	"github.com/elephant-rmf/rmf/kolmogorov/finitesize"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/validate/ensemble"
	"github.com/elephant-rmf/rmf/validate/particle"
	"github.com/elephant-rmf/rmf/validate/spiking"
)

// ringTypeCount is the size of the ring on which a model of one type is simulated as a network.
const ringTypeCount = 100

// A FiniteSystem is a finite version of an Elephant model. Its difference from the mean field is not an error.
type FiniteSystem struct {
	// Replicas is the number of copies of each type: 1 for the network itself, and 0 for the mean field.
	Replicas    int
	Types, Runs int
	// Firings is the mean per neuron over the whole time.
	Firings, FiringsSE float64
	// Rate is the mean over types since the previous entry of T.
	T, Rate []float64
}

// Name returns "network of 100", "10 replicas" or the like, or "mean field".
func (s FiniteSystem) Name() string {
	switch s.Replicas {
	case 0:
		return "mean field"
	case 1:
		return fmt.Sprintf("network of %d", s.Types)
	}
	return fmt.Sprintf("%d replicas", s.Replicas)
}

// finiteEvidence holds the finite systems, followed by the mean field, and the 1/M correction at the same times.
type finiteEvidence struct {
	systems []FiniteSystem
	firings []ensemble.Column // of each simulated system
	rows    []finitesize.Row
	reason  string // set if and only if rows is nil
}

// collectFiniteSystems simulates the network and 2, 10 and 100 replicas of it, and solves for their 1/M correction.
func (v *elephantValidation) collectFiniteSystems(ctx context.Context) (f finiteEvidence, err error) {
	if !v.FiniteSize {
		return f, nil
	}
	model, times := v.model, subsample(v.times, 101)
	if v.typeCount == 1 {
		if model, err = v.buildRing(ringTypeCount); err != nil {
			return f, err
		}
	}
	eventCount := v.estimateEventCount(v.Until) / float64(v.classCount) * float64(model.TypeCount())
	for _, replicaCount := range []int{1, 2, 10, 100} {
		runCount := int(min(max(5*v.scaleSampleWork(particleWork)/(eventCount*float64(replicaCount)), 4), 20_000*v.Effort+4))
		settings := v.newEnsemble(times, streamFiniteSize, replicaCount, runCount)
		if settings.System, settings.PerType, settings.Progress = ensemble.Replicas, false, nil; replicaCount == 1 {
			settings.System = ensemble.Network
		}
		result, err := particle.Simulate(ctx, model, particle.Settings{Settings: settings})
		if err != nil {
			return f, err
		}
		firings, last := result.Column("firings"), len(times)-1
		f.firings = append(f.firings, firings)
		f.systems = append(f.systems, FiniteSystem{replicaCount, model.TypeCount(), runCount, firings.Mean[last], firings.SE[last], times, result.Column("rate").Mean})
	}
	limit := FiniteSystem{Types: model.TypeCount(), T: times, Firings: v.reference.computeMean(firingsColumn, meanfield.AllTypes, v.Until)}
	limit.Rate = []float64{v.reference.computeMean(betaColumn, meanfield.AllTypes, v.Start)}
	for n, t := range times[1:] {
		limit.Rate = append(limit.Rate, v.reference.computeMeanRate(meanfield.AllTypes, times[n], t))
	}
	f.systems = append(f.systems, limit)
	options := v.newOptions(times)
	options.PerType = false
	correction, err := finitesize.Solve(ctx, model, finitesize.Settings{Options: options})
	if err != nil {
		f.reason = err.Error()
		return f, ctx.Err()
	}
	f.rows = correction.Rows
	return f, nil
}

// collectSparseNetworks measures the distance from the Vlasov limit of networks of several sizes and in-degrees.
func (v *vlasovValidation) collectSparseNetworks(ctx context.Context) ([]spiking.NetworkDistance, error) {
	if !v.FiniteSize {
		return nil, nil
	}
	return spiking.FiniteSize(ctx, v.model, spiking.FiniteSizeSettings{Start: v.Start, Until: v.Until, Seed: v.Seed, Threads: v.Threads})
}
