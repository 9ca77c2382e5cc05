package validate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/stationary"
)

// stationaryEvidence holds solves that start from the laws of the stable active states.
type stationaryEvidence struct {
	states []*stationary.State
	solves []*curves // from the first states
	reason string
}

// collectStationary returns no states and no reason if the model has no stable active state, or package stationary
// rejects it. Any other failure says nothing about the solution, so it is only a reason.
func (v *validation) collectStationary(ctx context.Context) (x stationaryEvidence, _ error) {
	maxMemory := min(v.MaxMemory, int64(stationaryWork*v.Effort)/int64(v.classCount)+1)
	result, err := stationary.FindStates(ctx, v.stationaryModel, stationary.Settings{Tol: v.Tol, Threads: v.Threads, MaxMemory: maxMemory})
	if errors.As(err, new(*fault.Input)) {
		return x, nil
	}
	if err == nil {
		x.states = slices.DeleteFunc(slices.Clone(result.States), func(s *stationary.State) bool { return !s.IsStable() || s.MeanBeta() == 0 })
		if len(result.States) == 0 || len(x.states) == 0 && cmp.Or(result.Search.Err, result.Search.Skipped) != nil {
			err = meanfield.ErrUnresolvedLaw
		}
	}
	for n := 0; n < min(len(x.states), int(2+2*v.Effort)) && err == nil; n++ {
		var c *curves
		if c, err = v.solveFromState(ctx, x.states[n]); err == nil {
			x.solves = append(x.solves, c)
		}
	}
	if errors.Is(err, meanfield.ErrUnresolvedLaw) {
		x.reason = "no stationary law was resolved within the budget: if the model has one, raise the effort"
	} else if err != nil {
		x.reason = err.Error()
	}
	return x, nil
}

// solveFromState solves from the laws of a state, for five mean interspike intervals of its most active class.
func (v *validation) solveFromState(ctx context.Context, state *stationary.State) (*curves, error) {
	laws, err := state.ComputeLaws(ctx)
	if err != nil {
		return nil, err
	}
	duration := min(v.duration(), 5/slices.Max(state.Beta))
	options := v.newOptions([]float64{0, duration / 16, duration / 4, duration / 2, duration})
	options.Start, options.Progress = 0, nil
	return v.bindLaws(laws)(ctx, options, v.Tol)
}
