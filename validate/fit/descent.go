package fit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A descent ends when the predicted relative reduction of the RSS is below its tolerance.
const (
	coarseTolerance = 1e-2 // enough to compare two starts or two slopes
	fineTolerance   = 1e-6
)

// maxJacobianCount bounds the iterations of one descent.
const maxJacobianCount = 60

// findLocalMinimum returns the local minimum in the continuous parameters that is nearest to p, which it may change. It takes
// damped Gauss-Newton steps, projected onto the search bounds, and shortens each until it lowers the RSS.
func (c *calibration) findLocalMinimum(ctx context.Context, p *point, tolerance float64, threads int) (_ *point, err error) {
	for jacobianCount := 1; !c.isConverged(p, tolerance); jacobianCount++ {
		if p.jacobian, err = c.computeJacobian(ctx, p, 1, threads); err != nil {
			return nil, err
		}
		if c.isConverged(p, tolerance) || jacobianCount == maxJacobianCount {
			break
		}
		previous, step := p, c.computeDampedStep(p)
		for length := 1.0; length > 1e-3 && p == previous; length *= 0.3 {
			p = c.tryStep(ctx, p, addWithin(c.ranges, p.x, length, step), threads)
		}
		if p == previous {
			break
		}
	}
	return p, ctx.Err()
}

// tryStep returns the point at x, with p's slope and Jacobian, if its solve succeeds and lowers the RSS. Otherwise it returns p.
func (c *calibration) tryStep(ctx context.Context, p *point, x []float64, threads int) *point {
	next, err := c.evaluatePoint(ctx, x, p.slope, threads)
	if err != nil || !(next.rss < p.rss) {
		return p
	}
	next.jacobian = p.jacobian
	return next
}

// computeDampedStep returns the Gauss-Newton step with, within a factor of 2, the least Levenberg damping that keeps it
// within computeMaxStep. A parameter stays at a search bound that the gradient points beyond.
func (c *calibration) computeDampedStep(p *point) (step []float64) {
	g, isFixed, damping := p.jacobian.multiplyTranspose(c.computeResidual(p)), p.jacobian.findZeroColumns(), make([]float64, len(p.x))
	for i, r := range c.ranges {
		isFixed[i] = isFixed[i] || p.x[i] == r.low && g[i] < 0 || p.x[i] == r.high && g[i] > 0
	}
	for n, isTooLong := 0, true; n < 200 && isTooLong; n++ {
		step, isTooLong = p.jacobian.solveNormalEquations(g, damping, isFixed), false
		for i, r := range c.ranges {
			if maxStep := r.computeMaxStep(p.x[i]); math.Abs(step[i]) > maxStep {
				damping[i], isTooLong = max(2*damping[i], 1e-4*math.Abs(g[i])/maxStep), true
			}
		}
	}
	return step
}

// isConverged reports whether p has a nearby Jacobian that predicts a relative RSS reduction below tolerance.
func (c *calibration) isConverged(p *point, tolerance float64) bool {
	if !c.hasJacobianWithin(p, math.Sqrt(tolerance)) {
		return false
	}
	_, reduction := p.jacobian.computeBoundedStep(c.ranges, p.x, c.computeResidual(p))
	return reduction <= tolerance*p.rss+c.resolution*c.resolution/100
}

func (c *calibration) hasJacobianWithin(p *point, distance float64) bool {
	j := p.jacobian
	if j == nil || p.slope != nil && math.Abs(toFloat(p.slope)-toFloat(j.slope)) > distance*toFloat(p.slope) {
		return false
	}
	for i, r := range c.ranges {
		if math.Abs(p.x[i]-j.x[i]) > distance*r.computeScale(p.x[i]) {
			return false
		}
	}
	return true
}

// computeDifferenceStep returns the step of a difference of the given order, which balances its error against the solver's.
func (c *calibration) computeDifferenceStep(r searchRange, x float64, order int) float64 {
	return math.Pow(c.tol, 1/float64(order+1)) * r.computeScale(x)
}

// computeJacobian returns the Jacobian at p by one-sided differences of order 1 or 2.
func (c *calibration) computeJacobian(ctx context.Context, p *point, order, threads int) (*jacobian, error) {
	columns, err := mapInParallel(len(c.ranges), threads, func(i, threads int) (column []float64, err error) {
		for order := order; order <= 2; order++ { // a small derivative exceeds the solver's error only over the longer step
			h := c.computeDifferenceStep(c.ranges[i], p.x[i], order)
			if !c.ranges[i].contains(p.x[i] + 2*h) {
				h = -h
			}
			if column, err = c.computeDifferenceQuotient(ctx, p, i, h, order, threads); err != nil {
				column, err = c.computeDifferenceQuotient(ctx, p, i, -h, order, threads) // the model has a bound of its own
			}
			if err != nil || floats.Norm(column, 2)*math.Abs(h) > c.tol*floats.Norm(p.curve, 2) {
				return column, err
			}
		}
		return make([]float64, len(column)), nil // the difference is within the solver's error
	})
	if err != nil {
		return nil, err
	}
	return newJacobian(p, columns), nil
}

// computeDifferenceQuotient returns (f(x+h) − f(x))/h in parameter i or, to second order, (4f(x+h) − f(x+2h) −
// 3f(x))/2h.
func (c *calibration) computeDifferenceQuotient(ctx context.Context, p *point, i int, h float64, order, threads int) ([]float64, error) {
	column := make([]float64, len(p.curve))
	for n, weight := range [][]float64{1: {1}, 2: {2, -0.5}}[order] {
		x := slices.Clone(p.x)
		x[i] += float64(n+1) * h
		perturbed, err := c.evaluatePoint(ctx, x, p.slope, threads)
		if err != nil {
			return nil, err
		}
		floats.Sub(perturbed.curve, p.curve)
		floats.AddScaled(column, weight/h, perturbed.curve)
	}
	return column, nil
}

// extrapolatePoint returns the point one Gauss-Newton step from p, with its curve predicted by p's Jacobian.
func (c *calibration) extrapolatePoint(p *point) *point {
	delta, _ := p.jacobian.computeBoundedStep(c.ranges, p.x, c.computeResidual(p))
	curve := p.jacobian.addProduct(p.curve, 1, delta)
	return &point{addWithin(c.ranges, p.x, 1, delta), p.slope, curve, c.computeRSS(curve), p.jacobian}
}
