package validate

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/integrate"
)

const (
	// maxDirectTimeCount bounds the number of rows at which it is compared.
	maxDirectTimeCount = 65
	// minDirectBeta is the β below which underflow could hide a later growth.
	minDirectBeta = 1e-280
)

// directTolerances are the local tolerances of two integrations, whose distance bounds the error of the second.
var directTolerances = [2]float64{1e-9, 1e-11}

// A directSample holds beta or firings of one type at the time of a row, for each of directTolerances.
type directSample struct {
	column, typeIndex int
	t, coarse, fine   float64
}

// errDirectLimit ends the direct integration, whose samples so far remain valid.
var errDirectLimit = errors.New("the direct integration exceeds its budget or underflows")

// A directIntegrator advances a directSystem in segments, between which it adds layers and levels.
type directIntegrator struct {
	*directSystem
	states        [2][]float64
	t, length     float64 // the time reached, and the length of the next segment
	remainingWork float64
}

// collectDirect integrates the forward equation directly, as far as the budget allows.
func (v *elephantValidation) collectDirect(ctx context.Context) (samples []directSample, err error) {
	const bytesPerState, minEvaluationCount = 256, 100
	work := directWork * v.Effort
	system, y := v.newDirectSystem(int(min(work/minEvaluationCount, float64(v.MaxMemory/bytesPerState))))
	if system == nil {
		return nil, nil
	}
	d := directIntegrator{system, [2][]float64{y, slices.Clone(y)}, v.Start, v.computeFiringTime(), work}
	// The first rows are added, so that a small budget reaches some.
	for _, t := range mergeSorted(subsample(v.times, maxDirectTimeCount), v.times[:2])[1:] {
		for d.t < t {
			if err := d.advance(ctx, t); errors.Is(err, errDirectLimit) {
				return samples, nil
			} else if err != nil {
				return nil, err
			}
			v.reportProgress(max((d.t-v.Start)/v.duration(), min(1, 1-d.remainingWork/work)))
		}
		coarseBetas := slices.Clone(d.computeBetas(d.states[0]))
		for class, beta := range d.computeBetas(d.states[1]) {
			i := v.FirstType[class]
			samples = append(samples, directSample{betaColumn, i, t, coarseBetas[class], beta}, directSample{firingsColumn, i, t, d.states[0][class], d.states[1][class]})
		}
	}
	return samples, nil
}

// advance tries one segment that ends no later than stop. It rejects the segment if an overflow exceeds 1e-14 of its
// firings.
func (d *directIntegrator) advance(ctx context.Context, stop float64) error {
	const maxOverflow = 1e-14
	end := min(max(d.t+d.length, math.Nextafter(d.t, stop)), stop, d.findBreakpoint(d.t))
	var next [2][]float64
	var overflows [overflowCount]float64 // relative to the firings
	for pass, tol := range directTolerances {
		y, err := d.integrateSegment(ctx, d.states[pass], end-d.t, tol)
		if err != nil {
			return err
		}
		for n, overflow := range y[d.classCount:][:overflowCount] {
			if overflow > 0 {
				overflows[n] = max(overflows[n], overflow/floats.Sum(y[:d.classCount]))
			}
		}
		if slices.Max(overflows[:]) > maxOverflow {
			d.length = 0.7 * (end - d.t)
			return d.grow(overflows, maxOverflow, 4)
		}
		floats.Add(y[:d.classCount], d.states[pass][:d.classCount])
		next[pass] = y
	}
	d.states, d.t, d.length = next, end, max(d.length, 1.5*(end-d.t))
	return d.grow(overflows, 1e-4*maxOverflow, 2)
}

// grow adds count layers, or at least count levels, where the overflow exceeds a limit.
func (d *directIntegrator) grow(overflows [overflowCount]float64, limit float64, count int) error {
	if overflows[levelOverflow] > limit && !d.addLevels(max(count, d.maxLevel/8), d.states[:]) {
		return errDirectLimit
	}
	for ; count > 0 && overflows[layerOverflow] > limit; count-- {
		if !d.addLayer() {
			return errDirectLimit
		}
	}
	d.states = [2][]float64{d.extend(d.states[0]), d.extend(d.states[1])}
	return nil
}

// integrateSegment returns the state after a time length from d.t, with the firings and the overflows of that segment.
func (d *directIntegrator) integrateSegment(ctx context.Context, y []float64, length, tol float64) ([]float64, error) {
	const evaluationOverhead = 20
	segmentCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	y = slices.Clone(y)
	clear(y[:d.classCount+overflowCount])
	initialBetas := slices.Clone(d.computeBetas(y))
	minBeta := minDirectBeta // a β that rises from 0 has no relative accuracy at first
	for class := range d.classCount {
		minBeta += 1e-3 * min(1, max(d.computeExternalInput(class, d.t, d.t), d.computeExternalInput(class, d.t, d.t+length/2)))
		if initialBetas[class] == 0 { // forgetting raises it without input
			minBeta += 1e-6 * min(1, d.reducedModel.Type(class).Forgetting)
		}
	}
	states, _, err := integrate.Solve(segmentCtx, integrate.ODE{
		Derivative: func(dy []float64, elapsed float64, y []float64) {
			d.computeDerivative(dy, y, d.t, d.t+elapsed)
			d.remainingWork -= float64(len(y) + d.Network.EdgeCount() + evaluationOverhead)
			for class, beta := range d.betas {
				if d.remainingWork < 0 || math.Abs(beta) < minDirectBeta && initialBetas[class] >= minDirectBeta {
					cancel(errDirectLimit)
				}
			}
		},
		Norm: func(e, from, to []float64) float64 { return d.measureError(e, from, to, minBeta) / tol },
	}, y, []float64{0, length}, nil)
	if _, isStalled := errors.AsType[*integrate.StepError](err); isStalled {
		cancel(errDirectLimit)
	}
	if segmentCtx.Err() != nil {
		return nil, context.Cause(segmentCtx)
	}
	if err != nil {
		return nil, err
	}
	return states[1], nil
}
