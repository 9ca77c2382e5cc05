package fit

import (
	"context"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// finalizeSlope finds the interval of slopes that give the best curve, and moves the best point to its shortest
// decimal.
func (c *calibration) finalizeSlope(ctx context.Context) (err error) {
	if c.best, err = c.evaluatePoint(ctx, c.best.x, c.best.slope, c.Threads); err == nil {
		err = c.refineMinimum(ctx)
	}
	if err == nil {
		c.breakpoints, err = c.findBreakpoints(ctx, c.best, c.best)
	}
	if err != nil {
		return err
	}
	jacobian := *c.best.jacobian // it is valid between the breakpoints
	jacobian.slope = findShortestDecimal(c.breakpoints[0], c.breakpoints[1])
	if c.best, err = c.evaluatePoint(ctx, c.best.x, jacobian.slope, c.Threads); err != nil {
		return err
	}
	if c.best.jacobian = &jacobian; !c.isConverged(c.best, fineTolerance) {
		return c.refineMinimum(ctx)
	}
	return nil
}

// findBreakpoints returns the breakpoint below the first of two points, and the one above the second.
func (c *calibration) findBreakpoints(ctx context.Context, points ...*point) ([]*big.Rat, error) {
	return mapInParallel(2, c.Threads, func(i, threads int) (*big.Rat, error) { return c.findBreakpoint(ctx, points[i], i == 1, threads) })
}

// findBreakpoint returns the nearest fraction, above or below p's slope, at which the curve jumps by more than the
// solver's error, orthogonally to the Jacobian. It returns 0 or maxSlope if there is none.
func (c *calibration) findBreakpoint(ctx context.Context, p *point, upward bool, threads int) (*big.Rat, error) {
	base, err := c.evaluatePoint(ctx, p.x, p.slope, threads)
	isAboveBreakpoint := func(slope *big.Rat) bool {
		if slope.Cmp(p.slope) == 0 {
			return !upward
		}
		var other *point
		if err == nil {
			other, err = c.evaluatePoint(ctx, p.x, slope, threads)
		}
		if err != nil {
			return false
		}
		floats.Sub(other.curve, base.curve)
		same := floats.Norm(p.jacobian.projectOrthogonal(other.curve, p.jacobian.findZeroColumns()), 2) <= 2*c.resolution
		return same != upward
	}
	// Scan the known boundaries outward until one is past the breakpoint.
	above, _ := slices.BinarySearchFunc(c.boundaries, p.slope, (*big.Rat).Cmp)
	low, high := p.slope, p.slope
	for i := above; upward && i < len(c.boundaries) && low == high; i++ {
		if high = c.boundaries[i]; !isAboveBreakpoint(high) {
			low = high
		}
	}
	for i := above - 1; !upward && i >= 0 && low == high; i-- {
		if low = c.boundaries[i]; isAboveBreakpoint(low) {
			high = low
		}
	}
	for low != high && isAboveBreakpoint(computeLeftLimit(high)) {
		at := selectSplitPoint(low, high)
		for ; err == nil && !isAboveBreakpoint(at); at = selectSplitPoint(low, high) {
			low = at
		}
		high = at
	}
	return high, err
}

// setSlopeInterval widens the slope's interval to the enclosing breakpoints, or sets it if there is none.
func (c *calibration) setSlopeInterval(ctx context.Context, slope *Parameter) (err error) {
	enclosing := c.breakpoints
	if !math.IsNaN(slope.Low) {
		findEndpoint := func(value float64) *point {
			if i := slices.IndexFunc(c.endpoints, func(p *point) bool { return toFloat(p.slope) == value }); i >= 0 {
				return c.endpoints[i]
			}
			return c.best
		}
		if enclosing, err = c.findBreakpoints(ctx, findEndpoint(slope.Low), findEndpoint(slope.High)); err != nil {
			return err
		}
	}
	slope.Low, slope.High = min(toFloat(enclosing[0]), toFloat(c.breakpoints[0])), max(toFloat(enclosing[1]), toFloat(c.breakpoints[1]))
	if slope.High >= toFloat(maxSlope) {
		slope.High = math.Inf(1)
		if slope.Low == 0 {
			slope.Unidentifiable = "every slope fits as well"
		}
	}
	return nil
}
