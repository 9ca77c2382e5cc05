package validate

import (
	"context"
	"errors"
	"math"

	"github.com/elephant-rmf/rmf/kolmogorov"
)

// The budgets at an effort of 1.
const (
	solveWork      = 1e8 // of each further solve of the Elephant model, in states × steps
	directWork     = 6e7 // of the direct integration, in states × evaluations
	densityWork    = 8e6 // mesh nodes, over all densities that are examined
	particleWork   = 4e6 // events in each simulation of the Elephant model
	neuronWork     = 6e7 // steps, over all integrate-and-fire neurons
	stationaryWork = 4e8 // bytes for the stationary laws of all classes, which bound the work of finding them
)

// stepOverhead is the work of a step, however small the state.
const stepOverhead = 5000

const reasonBudgetExceeded = "the work exceeds the budget: raise the effort"

// A workBudget counts the work of a solve. Unlike a timeout, it stops the solve at the same step on every machine.
type workBudget struct{ limit, perStep, used float64 }

// newWorkBudget allows solveWork plus solveCount times the work of the candidate, for a state of stateCount values.
func (v *validation) newWorkBudget(solveCount float64, stateCount int) *workBudget {
	candidateWork := (float64(v.candidate.unknownCount) + stepOverhead) * float64(v.candidate.stepCount)
	return &workBudget{limit: solveWork*v.Effort + solveCount*candidateWork, perStep: float64(stateCount) + stepOverhead}
}

// solveWithin solves at the default tolerance until the budget is spent, which is no error.
// It accepts no rows or laws after that.
func (v *elephantValidation) solveWithin(ctx context.Context, b *workBudget, model kolmogorov.Model, request kolmogorov.Settings) (*curves, error) {
	budgetCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	request.Tol, request.Progress = v.defaultTol, func(done float64) {
		if b.used += b.perStep; b.used > b.limit {
			cancel()
		}
		v.reportProgress(min(1, max(done, b.used/b.limit)))
	}
	if onLaws := request.OnLaws; onLaws != nil {
		request.OnLaws = func(snapshot kolmogorov.Snapshot) error {
			if err := budgetCtx.Err(); err != nil {
				return err
			}
			return onLaws(snapshot)
		}
	}
	c, err := v.solver.solve(budgetCtx, model, request)
	if errors.Is(err, context.Canceled) && budgetCtx.Err() != nil {
		return c, ctx.Err()
	}
	return c, err
}

// scaleSampleWork returns the budget of a simulation, which grows slowly with the number of classes.
func (v *validation) scaleSampleWork(work float64) float64 {
	return work * v.Effort * math.Pow(float64(v.classCount), 0.2)
}

// fitToBudget returns the times that a simulation of at least minSize can reach, and its size.
// computeSize returns the size that spends the budget by time t.
func fitToBudget(times []float64, minSize int, computeSize func(t float64) float64) (reached []float64, size int) {
	for ; len(times) > 0; times = times[:len(times)-1] {
		if size := computeSize(times[len(times)-1]); size >= float64(minSize) {
			return times, int(size)
		}
	}
	return nil, 0
}
