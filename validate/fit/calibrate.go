package fit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// Calibrate fits the free parameters of a model to a curve, which is the mean over the model's types.
// The model starts at settings.Start, whichever rows are fitted. If its best curve is far from the data,
// the error is a [*MisfitError].
//
// The search is a Gauss-Newton descent from the family's start and, unless the RSS is then within the noise,
// from further sampled points. A free slope is searched by branch and bound. A resample needs no solves: it is
// fitted on the linearisation of the model at the best point, or at each slope that was tried.
func Calibrate(ctx context.Context, curve Curve, family Family, settings Settings) (*Result, error) {
	c, err := newCalibration(curve, family, settings)
	if err == nil {
		err = c.initializeScales(ctx, curve)
	}
	if err == nil {
		err = c.checkFirstRows(ctx)
	}
	if err == nil {
		c.best, err = c.evaluatePoint(ctx, c.best.x, c.best.slope, c.Threads)
	}
	if err == nil {
		err = c.minimizeRSS(ctx)
	}
	if err != nil {
		return nil, err
	}
	if c.isMisfit(c.best) {
		return nil, c.newMisfitError()
	}
	return c.buildResult(ctx)
}

// A calibration is the fit of a model in progress.
type calibration struct {
	*sample
	family Family
	ranges []searchRange // of the continuous parameters: the model's, and then the scales
	best   *point        // at first the start
	slopeSearch
	timeScale, rateScale float64 // at multipliers of 1; rateScale = 0 ties it to the time scale
	tol                  float64 // of the solver
	resolution           float64 // curves closer than this differ only by the solver's error
	solveCount           *atomic.Int64
}

func newCalibration(curve Curve, family Family, settings Settings) (*calibration, error) {
	if err := family.check(); err != nil {
		return nil, err
	}
	if family.FreeTimeScale && settings.Start != 0 {
		return nil, fault.NewFloatError("start", settings.Start, "0 if time_scale is free")
	}
	parameters := family.listParameters()
	s, err := newSample(curve, settings, len(parameters))
	if err != nil {
		return nil, err
	}
	c := &calibration{sample: s, family: family, best: new(point), tol: cmp.Or(family.Tol, kolmogorov.DefaultTol), solveCount: new(atomic.Int64)}
	c.resolution = c.tol * floats.Norm(s.y, 2)
	for _, free := range parameters {
		if free.Slope {
			c.best.slope = free.Start.Rat()
		} else {
			c.ranges, c.best.x = append(c.ranges, newSearchRange(free)), append(c.best.x, free.Start.Float())
		}
	}
	return c, nil
}

// minimizeRSS searches from c.best, and again each time that the search bounds are expanded.
func (c *calibration) minimizeRSS(ctx context.Context) error {
	for expansionCount := 0; ; expansionCount++ {
		err := c.searchWithinBounds(ctx)
		if err != nil || expansionCount == maxBoundExpansions || !c.isNearBound(c.best) || c.isSaturated(ctx) {
			return err
		}
		c.expandBounds()
	}
}

// searchWithinBounds moves c.best to the best point within the search bounds.
func (c *calibration) searchWithinBounds(ctx context.Context) (err error) {
	if c.best, err = c.findLocalMinimum(ctx, c.best, coarseTolerance, c.Threads); err != nil {
		return err
	}
	if c.best.slope != nil {
		return c.searchSlope(ctx)
	}
	c.best = c.runMultistart(ctx, c.best, nil)
	return c.refineMinimum(ctx)
}

// refineMinimum descends from c.best to fineTolerance, and computes a second-order Jacobian there.
func (c *calibration) refineMinimum(ctx context.Context) (err error) {
	if c.best, err = c.findLocalMinimum(ctx, c.best, fineTolerance, c.Threads); err == nil {
		c.best.jacobian, err = c.computeJacobian(ctx, c.best, 2, c.Threads)
	}
	return err
}

// isSaturated reports whether c.best is a misfit whose RSS falls by less than coarseTolerance when the parameters near
// a search bound are doubled. Expanding the bounds would then only lead to stiffer solves.
func (c *calibration) isSaturated(ctx context.Context) bool {
	if !c.isMisfit(c.best) {
		return false
	}
	x := slices.Clone(c.best.x)
	for i, r := range c.ranges {
		if r.isNearBound(x[i]) {
			x[i] *= 2
		}
	}
	doubled, err := c.evaluatePoint(ctx, x, c.best.slope, c.Threads)
	return err == nil && math.Abs(doubled.rss-c.best.rss) < coarseTolerance*c.best.rss
}

// evaluatePoint solves the model at one point.
func (c *calibration) evaluatePoint(ctx context.Context, x []float64, slope *big.Rat, threads int) (*point, error) {
	timeScale, rateScale, modelX := c.computeScales(x)
	var values []kolmogorov.Rational
	for _, value := range modelX {
		values = append(values, kolmogorov.FromRat(new(big.Rat).SetFloat64(value)))
	}
	if slope != nil {
		values = slices.Insert(values, c.findSlopeIndex(), kolmogorov.FromRat(slope))
	}
	toModelTime := func(t float64) float64 { return max(t/timeScale, c.Start) }
	times := []float64{c.Start}
	for i, end := range c.end {
		times = append(times, toModelTime(c.start[i]), toModelTime(end))
	}
	slices.Sort(times)
	times = slices.Compact(times)
	c.solveCount.Add(1)
	beta, rate, err := c.family.Solve(ctx, values, meanfield.Options{Start: c.Start, Times: times, Threads: threads, MaxMemory: c.MaxMemory})
	if err != nil {
		return nil, err
	}
	if len(beta) != len(times) || len(rate) != len(times) {
		return nil, fmt.Errorf("fit: Family.Solve returned %d and %d values for %d times", len(beta), len(rate), len(times))
	}
	curve := make([]float64, len(c.end))
	for i := range curve {
		first, _ := slices.BinarySearch(times, toModelTime(c.start[i]))
		last, _ := slices.BinarySearch(times, toModelTime(c.end[i]))
		if first == last {
			curve[i] = beta[last]
		}
		for n := first + 1; n <= last; n++ {
			curve[i] += rate[n] * ((times[n] - times[n-1]) / (times[last] - times[first]))
		}
	}
	floats.Scale(rateScale, curve)
	c.normalize(curve)
	for i := range curve {
		curve[i] = min(curve[i], 1e100) // relative to very small data, its square could overflow
	}
	return &point{x: x, slope: slope, curve: curve, rss: c.computeRSS(curve)}, nil
}

// findSlopeIndex returns the index of the slope among the free parameters, or −1.
func (c *calibration) findSlopeIndex() int {
	return slices.IndexFunc(c.family.Free, func(free Free) bool { return free.Slope })
}

// mergeValues returns all the free parameters in order.
func (c *calibration) mergeValues(x []float64, slope *big.Rat) []float64 {
	if slope == nil {
		return x
	}
	return slices.Insert(slices.Clip(x), c.findSlopeIndex(), toFloat(slope))
}

func (c *calibration) computeResidual(p *point) []float64 {
	return floats.SubTo(make([]float64, len(c.y)), c.y, p.curve)
}

// isNearBound reports whether a parameter of p is near a search bound.
func (c *calibration) isNearBound(p *point) bool {
	for i, x := range p.x {
		if c.ranges[i].isNearBound(x) {
			return true
		}
	}
	return false
}

// expandBounds widens the search bounds that c.best is near.
func (c *calibration) expandBounds() {
	for i, x := range c.best.x {
		r, limit := &c.ranges[i], boundGrowthFactor*math.Abs(x)
		if r.Name == TimeScale && c.family.FreeTimeScale {
			limit = min(limit, max(r.high, maxDuration*c.timeScale/c.end[len(c.end)-1]))
		}
		if r.isNearBound(x) {
			r.setSearchBounds(limit)
		}
	}
}
