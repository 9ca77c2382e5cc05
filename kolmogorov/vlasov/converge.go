package vlasov

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/sourcegraph/conc"

	"github.com/elephant-rmf/rmf/internal/workerpool"
)

const (
	// refinementRatio is the ratio of the local errors of two passes that are compared.
	refinementRatio = 6.0
	// minPrecision is the smallest local error that rounding allows.
	minPrecision = 1e-14
	// Where rounding prevents further refinement, an error of up to this multiple of the tolerance is accepted.
	maxAcceptedRatio = 100
	// Where feedback amplifies one mode, two passes can have the same error in it by chance. So an estimate is at
	// least extrapolationSafety times the error that a third, coarser pass predicts. For the first two passes that is
	// a probe, whose local errors are probeRatio times those of the second.
	extrapolationSafety, probeRatio = 4, 200
	// A run of more than longRunRatio time scales can pass slowly through a bifurcation, where one mode carries the
	// whole error and the prediction scatters most. Its safety factor is longRunSafety.
	longRunRatio, longRunSafety = 100, 16
	// Feedback that moves the potentials by less than this many diffusion lengths in all needs no probe.
	minProbedDisplacement = 3
	// maxPrecision is the local error of the coarsest pass.
	maxPrecision = 1e-4
	// Up to smallTypeCount, a step is too short to share among threads, and the first two passes run concurrently instead.
	smallTypeCount = 8
)

// A refinement is a sequence of ever finer passes, of which it keeps the last three.
type refinement struct {
	*solveConfig
	ctx          context.Context
	workers      *workerpool.Pool
	stats        Stats
	finishedPass atomic.Pointer[refinementPass] // whose memory the next one reuses

	coarser, coarse, fine *denseOutput // the first coarser is the probe, or nil
	predictedError        float64      // of fine, from coarser
	finestPrecision       float64      // that rounding allows, as far as is known
	done                  float64      // the fraction of the progress
}

// converge runs finer passes until the estimated error of the rows and densities, and with betweenRows that of β at all
// times, meets the tolerance or rounding prevents a finer one. It returns the last pass with its estimate.
func (r *refinement) converge(betweenRows bool) (*denseOutput, float64, error) {
	output, estimate, err := r.refine(betweenRows)
	if err != nil && r.hasUsedFarField.Swap(false) {
		r.hasFarField, r.fine = false, nil
		return r.refine(betweenRows)
	}
	return output, estimate, err
}

// ensureFirstPasses runs the first passes, unless it has, at a coarser precision if rounding requires it.
func (r *refinement) ensureFirstPasses() error {
	if r.fine != nil {
		return nil
	}
	precision := min(r.settings.Tol, maxPrecision) / refinementRatio
	if len(r.laws) > smallTypeCount { // the worst of many types sets each step, which leaves the others well within their tolerance
		precision *= 4
	}
	for r.finestPrecision, r.done = minPrecision, firstPassesFraction; ; r.finestPrecision = precision {
		err := r.runFirstPasses(precision)
		if precision *= refinementRatio; !isRoundingError(err) || precision >= maxPrecision/refinementRatio {
			return err
		}
	}
}

// refine is converge, except that it fails if passes with a far field disagree.
func (r *refinement) refine(betweenRows bool) (*denseOutput, float64, error) {
	if err := r.ensureFirstPasses(); err != nil {
		return nil, 0, err
	}
	tol, estimate := r.settings.Tol, r.comparePasses(r.coarse, r.fine, betweenRows)
	r.predictedError = max(r.predictedError, r.predictError(r.coarser, r.fine, betweenRows))
	for (max(estimate.Estimate, r.predictedError) > max(tol, 2*r.fine.resolutionError) || betweenRows && r.fine.hasUnresolvedTransient) &&
		r.fine.plan.precision > 2*r.finestPrecision {
		if estimate.Estimate > maxAcceptedRatio*tol && r.hasUsedFarField.Load() {
			return nil, 0, estimate
		}
		plan := r.planNextPass(estimate, betweenRows)
		finer, err := r.runPass(r.ctx, r.workers, plan, r.newProgressReporter(r.done, (1+r.done)/2))
		r.done = (1 + r.done) / 2
		if isRoundingError(err) {
			if r.finestPrecision = plan.precision * refinementRatio; estimate.Estimate > maxTol { // no tolerance would succeed
				return nil, 0, err
			}
			continue
		}
		if err != nil {
			return nil, 0, err
		}
		r.stats.add(finer.stats)
		finerEstimate := r.comparePasses(r.fine, finer, betweenRows)
		if finer.isRoundoffDominated && (plan.precision < 100*minPrecision || finer.isNoisy) && finerEstimate.Estimate > estimate.Estimate/2 {
			r.finestPrecision = plan.precision // refinement no longer helps
		}
		prediction := r.predictError(r.coarse, finer, betweenRows)
		if r.predictedError > 2*estimate.Estimate { // the error of r.coarse cancelled by chance, so it predicts too little
			prediction = max(prediction, r.predictedError*plan.precision/r.fine.plan.precision)
		}
		r.coarser, r.coarse, r.fine, estimate, r.predictedError = r.coarse, r.fine, finer, finerEstimate, prediction
	}
	if estimate.Estimate = max(estimate.Estimate, r.predictedError); estimate.Estimate > maxAcceptedRatio*tol {
		return nil, 0, estimate
	}
	return r.fine, estimate.Estimate, r.ctx.Err()
}

// planNextPass returns the plan of a pass that is finer than the last.
func (r *refinement) planNextPass(estimate *AccuracyError, betweenRows bool) passPlan {
	plan, ratio := r.fine.plan, 1/refinementRatio
	if estimate.Estimate > estimate.Tol && r.coarse.plan.resolvesTransients == betweenRows {
		if elapsed := estimate.T - r.settings.Start; elapsed > 0 {
			plan.maxTimeScale = min(plan.maxTimeScale, elapsed)
		}
		// If even the finer pass is likely to be off by more than tol, skip to one that is not.
		ratio = min(ratio, max(2*estimate.Tol/estimate.Estimate, 1e-3))
	}
	plan.precision, plan.index, plan.resolvesTransients = max(plan.precision*ratio, r.finestPrecision), plan.index+1, betweenRows
	return plan
}

// predictError scales the error of a much coarser pass to the precision of the fine one, with a safety factor.
func (cfg *solveConfig) predictError(coarser, fine *denseOutput, betweenRows bool) float64 {
	if coarser == nil || !cfg.hasStrongFeedback(fine) {
		return 0
	}
	safety := float64(extrapolationSafety)
	if slices.ContainsFunc(cfg.groups, func(g *typeGroup) bool { return cfg.duration > longRunRatio*g.timeScale }) {
		safety = longRunSafety
	}
	return safety * cfg.comparePasses(coarser, fine, betweenRows).Estimate * fine.plan.precision / coarser.plan.precision
}

// hasStrongFeedback reports whether Σ_j |w_ij| ∫ β_j dt exceeds minProbedDisplacement for a type i.
func (cfg *solveConfig) hasStrongFeedback(pass *denseOutput) bool {
	last := pass.points[len(pass.points)-1]
	for _, g := range cfg.groups {
		for _, i := range g.types {
			var displacement float64
			sources, weights := cfg.model.Network.Inputs(i)
			for n, source := range sources {
				displacement += math.Abs(weights[n]) * last[source].value[colFirings]
			}
			if displacement > minProbedDisplacement*g.diffusionLength {
				return true
			}
		}
	}
	return false
}

func isRoundingError(err error) bool {
	_, ok := errors.AsType[*RoundingError](err)
	return ok
}

// firstPassesFraction is the fraction of the progress assigned to the first two passes. Most solves need no others.
const firstPassesFraction = 0.95

// runFirstPasses runs two passes, the second at the given precision, and a probe if one is due.
// If both passes fail, it returns the error of the first, whichever ends sooner.
func (r *refinement) runFirstPasses(precision float64) error {
	var coarseErr, fineErr error
	r.coarser, r.predictedError = nil, 0
	fineCtx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	runCoarse := func(workers *workerpool.Pool, progress func(float64)) {
		if r.coarse, coarseErr = r.runPass(r.ctx, workers, passPlan{precision: precision * refinementRatio, maxTimeScale: math.Inf(1), index: 0}, progress); coarseErr != nil {
			cancel()
		} else if r.hasStrongFeedback(r.coarse) {
			r.coarser, _ = r.runPass(r.ctx, workers, passPlan{precision: precision * probeRatio, maxTimeScale: math.Inf(1), index: -1}, func(float64) {})
			if r.coarser == nil { // too coarse for this model, so only a finer pass can confirm the first two
				r.predictedError = 2 * r.settings.Tol
			}
		}
	}
	finePlan := passPlan{precision: precision, maxTimeScale: math.Inf(1), index: 1}
	if len(r.laws) > smallTypeCount || r.workers.Size() == 1 {
		if runCoarse(r.workers, r.newProgressReporter(0, 0.4)); coarseErr == nil {
			r.fine, fineErr = r.runPass(r.ctx, r.workers, finePlan, r.newProgressReporter(0.4, firstPassesFraction))
		}
	} else {
		var group conc.WaitGroup
		group.Go(func() {
			r.fine, fineErr = r.runPass(fineCtx, workerpool.New(1), finePlan, r.newProgressReporter(0, firstPassesFraction))
		})
		runCoarse(workerpool.New(1), func(float64) {})
		group.Wait()
	}
	if err := cmp.Or(coarseErr, fineErr); err != nil {
		return err
	}
	for _, pass := range [...]*denseOutput{r.coarser, r.coarse, r.fine} {
		if pass != nil {
			r.stats.add(pass.stats)
		}
	}
	return nil
}

// newProgressReporter returns the function that maps the progress of a pass to the range [from, to] of the solve.
func (cfg *solveConfig) newProgressReporter(from, to float64) func(float64) {
	return func(fraction float64) {
		if cfg.settings.Progress != nil {
			cfg.reportedProgress = max(cfg.reportedProgress, min(from+(to-from)*fraction, to)) // a pass may be repeated
			cfg.settings.Progress(cfg.reportedProgress)
		}
	}
}

// newTolerances returns the tolerances of a group in a pass. The factors are empirical:
// with them two passes suffice for nine models in ten. Each pass starts from narrower elements, so that its
// discretization errors are independent of the previous pass's.
func (cfg *solveConfig) newTolerances(plan passPlan, group *typeGroup) passTolerances {
	timeScale := min(group.timeScale, plan.maxTimeScale)
	g := passTolerances{
		step: 0.2 * plan.precision, mesh: 2 * plan.precision, boundaryLoss: 0.3 * plan.precision,
		timeScale: timeScale, lengthScale: 2.5 * group.Sigma * math.Sqrt(timeScale) * math.Pow(0.87, float64(plan.index)),
	}
	if len(cfg.settings.DensitiesAt) > 0 {
		g.density = 0.2 / densityToleranceFactor
	}
	return g
}

func (s *Stats) add(other Stats) {
	s.Passes += other.Passes
	s.Accepted += other.Accepted
	s.Rejected += other.Rejected
	s.Meshes += other.Meshes
	s.Unknowns = max(s.Unknowns, other.Unknowns)
}
