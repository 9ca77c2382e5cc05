package fit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// buildResult returns the Result for the best point.
func (c *calibration) buildResult(ctx context.Context) (*Result, error) {
	var names []string
	for _, free := range c.family.listParameters() {
		names = append(names, free.Name)
	}
	r := c.newResult("model", names, c.mergeValues(c.best.x, c.best.slope), c.best.curve)
	if c.deviations != nil {
		if err := c.bootstrap(ctx, r, c.newLinearizedFitter()); err != nil {
			return nil, err
		}
	}
	if c.best.slope != nil {
		if err := c.setSlopeInterval(ctx, &r.Parameters[c.findSlopeIndex()]); err != nil {
			return nil, err
		}
	}
	for i, a := range c.ranges {
		p := &r.Parameters[slices.Index(names, a.Name)]
		if reason := c.checkIdentifiability(i, *p); reason != "" {
			p.markUnidentifiable(reason, a.Min, a.Max)
		} else if p.Low == p.High && (p.Value == a.Min || p.Value == a.Max) {
			p.markUnidentifiable("every resample is fitted best beyond the end of its range", a.Min, a.Max)
		}
	}
	for i := len(c.family.Free); i < len(r.Parameters); i++ {
		c.convertScale(&r.Parameters[i])
	}
	r.Solves = int(c.solveCount.Load())
	return r, nil
}

// newLinearizedFitter returns a refit that linearises the model at the best point and at each slope that was tried, and
// takes the best solution.
func (c *calibration) newLinearizedFitter() resampleFitter {
	points, ranges := []*point{c.best}, slices.Clone(c.ranges)
	for _, p := range c.endpoints {
		if !c.isNearBound(p) && c.extrapolatePoint(p).rss >= (1-10*coarseTolerance)*p.rss { // an unconverged point would underestimate the RSS
			points = append(points, p)
		}
	}
	for i := range ranges {
		ranges[i].setSearchBounds(math.Inf(1)) // a search bound must not truncate an interval
	}
	return func(y, _ []float64) (values []float64, minRSS float64) {
		residual := make([]float64, len(y))
		for _, p := range points {
			delta, reduction := p.jacobian.computeBoundedStep(ranges, p.x, floats.SubTo(residual, y, p.curve))
			if rss := floats.Dot(residual, residual) - reduction; values == nil || rss < minRSS {
				values, minRSS = c.mergeValues(addWithin(ranges, p.x, 1, delta), p.slope), rss
			}
		}
		return values, minRSS
	}
}

// checkIdentifiability returns the reason why the curve does not determine continuous parameter i, or "". It measures
// the part of column i of the Jacobian that is orthogonal to the other columns.
func (c *calibration) checkIdentifiability(i int, p Parameter) string {
	a, x, isFixed := c.ranges[i], c.best.x[i], c.best.jacobian.findZeroColumns()
	if isFixed[i] {
		return "the curve does not depend on it"
	}
	isFixed[i] = true
	effect := floats.Norm(c.best.jacobian.projectOrthogonal(c.best.jacobian.columns[i], isFixed), 2)
	rangeWidth := a.computeScale(x)
	if !a.isBounded() {
		rangeWidth = max(rangeWidth, 1)
	}
	switch {
	case effect*c.computeDifferenceStep(a, x, 2) <= 3*c.resolution && len(c.ranges) > 1:
		return "the other free parameters can cancel its effect on the curve"
	case a.isNearBound(x):
		return "the sum of squares still decreases at the end of the range searched"
	case effect*rangeWidth <= math.Sqrt(c.best.rss/float64(len(c.y))) || p.Low <= a.Min && p.High >= a.Max:
		return "its effect on the curve is below the noise"
	}
	return ""
}
