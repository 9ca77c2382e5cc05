package kolmogorov

import (
	"context"
	"math"

	"github.com/elephant-rmf/rmf/internal/workerpool"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

const (
	// Each pass divides the local tolerance by a factor in this range, and every step size by its root of the method's order.
	minExplicitRefinement, minImplicitRefinement, maxRefinement = 16, 6, 1e4
	// The probe pass has probeFactor times the local tolerance of the first, up to maxProbeTol.
	probeFactor, maxProbeTol = 32, 3e-3
	// Below roundingTol a pass that gains nothing is limited by rounding, and below minLocalTol every pass is.
	roundingTol, minLocalTol = 1e-13, 1e-17
	// roundingErrorRatio is the error, in units of Tol, that is accepted where rounding prevents a smaller one.
	roundingErrorRatio = 100
)

// Solve integrates the forward equations of the model.
//
// The global error of Beta and Rate is at most Tol·max(1, value), that of the means 100 times that, and that of a law
// 10 Tol in total variation; Lost stays below Tol. At the default Tol a decaying Beta has a relative error below 1e-3
// down to 1e-100. Solve estimates the error in [Solution.Error] and refines until it meets Tol or, where rounding
// prevents that, 100 Tol. An observer receives a row or law only once its error is known to be within the bound.
//
// The error is an [*InputError], a [*MemoryError], an [*AccuracyError], that of the context, or one from an observer.
func Solve(ctx context.Context, model Model, settings Settings) (*Solution, error) {
	settings, grid, err := settings.resolve(model)
	if err != nil {
		return nil, err
	}
	s := &solver{Settings: settings, ctx: ctx, pool: workerpool.New(settings.Threads)}
	defer s.pool.Close()
	s.classes = newClasses(model, settings.KeepTypesApart || settings.NetworkInput != nil)
	if s.OnRow == nil {
		s.OnRow = func(row Row) error { s.solution.Rows = append(s.solution.Rows, row); return nil }
	}
	s.reporter = newReporter(s, grid)
	if err := s.selectMethod(); err != nil {
		return nil, err
	}
	if err := s.refine(); err != nil {
		return nil, err
	}
	solution := s.solution
	solution.final = s.reporter.series[0].row
	return &solution, nil
}

// A solver is one call of Solve: what its passes share, and the results that they have reported.
type solver struct {
	Settings
	*classes
	ctx  context.Context
	pool *workerpool.Pool

	solution         Solution
	reporter         *reporter
	trajectory       *trajectory // nil unless Continuous
	reportedLawCount int
	retainedBytes    int64 // of the laws in the solution
	progress         float64
}

// refine runs finer and finer passes until one is within the tolerance up to the end. The error estimate at a time
// depends only on the past, so each pass reports its results for as long as they are within the tolerance, and the
// next pass continues from there. No result is buffered.
func (s *solver) refine() error {
	tol := s.Tol * min(1, math.Pow(DefaultTol/s.Tol, 0.2)) // long steps exceed their estimate more often
	if s.isExtended && !s.solution.isImplicit {            // the first pass is then only a reference, whose error is about a sixth of its local tolerance
		tol = min(3*s.Tol, maxProbeTol/minExplicitRefinement)
	}
	p := s.newPass(tol, nil, 1)
	var previous errorEstimate
	for {
		if err := p.run(); err != nil || p.isWithinTolerance() {
			return err
		}
		estimate := p.maxError
		if p.allowedRatio == roundingErrorRatio {
			return &meanfield.AccuracyError{
				Quantity: observableNames[estimate.observable], Type: s.FirstType[estimate.class], T: estimate.t,
				Estimate: estimate.ratio * s.Tol, Tol: s.Tol,
			}
		}
		minRefinement := float64(minExplicitRefinement)
		if s.solution.isImplicit {
			minRefinement = minImplicitRefinement
		}
		refinement, allowedRatio := minRefinement, 1.0
		if p.reference == nil { // a cheap pass that reports nothing gives the second difference that compare needs
			if err := s.newPass(min(probeFactor*p.tol, maxProbeTol), p.checkpoints, -1).run(); err != nil {
				return err
			}
		} else {
			// The difference is the error of the reference. Aim at half the tolerance, which a further pass can confirm.
			ownRatio := p.reference.difference.ratio * p.tol / p.reference.tol
			refinement = min(max(2*ownRatio, minRefinement), maxRefinement)
			hasStagnated := previous.ratio > 0 && 2*estimate.ratio > previous.ratio && estimate.ratio < roundingErrorRatio
			if p.tol <= minLocalTol || p.tol <= roundingTol && hasStagnated {
				refinement, allowedRatio = minRefinement, roundingErrorRatio
			}
			previous = estimate
		}
		p = s.newPass(max(p.tol/refinement, min(p.tol/minRefinement, minLocalTol)), p.checkpoints, allowedRatio)
	}
}

// reportProgress reports that the current pass has reached the given fraction of the run. A pass that has not yet
// reached the unreported rows advances the progress by a part of what remains.
func (s *solver) reportProgress(fraction float64) {
	if s.Progress == nil {
		return
	}
	reported := (s.reporter.reported.since(s.Start)) / (s.Until - s.Start)
	repeated := max(float64(s.solution.Stats.Passes-1)+fraction-1, 0)
	s.progress = max(s.progress, min(1-(1-reported)*math.Pow(0.8, repeated), 1))
	s.Progress(s.progress)
}
