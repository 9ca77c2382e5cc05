package fit

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// runMultistart returns the best of local and the minima reached from sampled start points at the given slopes. It
// returns local at once if its RSS is within the noise.
func (c *calibration) runMultistart(ctx context.Context, local *point, slopes ...*big.Rat) *point {
	if len(c.ranges) == 0 || c.isWithinNoise(c.extrapolatePoint(local)) {
		return local
	}
	descentCount := len(c.ranges) // more parameters give more local minima
	if len(slopes) > 1 {
		descentCount = (descentCount + 1) / 2
	}
	others, _ := mapInParallel(len(slopes), c.Threads, func(i, threads int) (*point, error) {
		best, remainingCount := local, descentCount
		for _, start := range c.sampleStartPoints(ctx, slopes[i], threads) {
			p, err := c.findLocalMinimum(ctx, start, coarseTolerance, threads)
			if err != nil {
				continue
			}
			if p.rss < (1-2*coarseTolerance)*best.rss {
				best = p
			}
			if p.rss > (1+2*coarseTolerance)*local.rss || best == p || !slices.Contains(p.jacobian.findZeroColumns(), true) {
				remainingCount-- // a descent to the same plateau does not count
			}
			if remainingCount == 0 || best == p && c.isWithinNoise(c.extrapolatePoint(p)) {
				break
			}
		}
		return best, nil
	})
	return slices.MinFunc(others, compareRSS)
}

// restartFromPlateau returns p or, if the curve is insensitive to a bounded parameter at p, a better minimum reached
// from near an end of its range. Under a low threshold, only a large memory parameter has any effect.
func (c *calibration) restartFromPlateau(ctx context.Context, p *point, threads int) *point {
	for i, r := range c.ranges {
		distance := math.Sqrt(p.rss)
		if !r.isBounded() || c.isExact(p) || floats.Norm(p.jacobian.columns[i], 2)*r.computeScale(p.x[i]) > distance {
			continue
		}
		for _, level := range []float64{0.9, 0.1} {
			x := slices.Clone(p.x)
			x[i] = r.mapUnitInterval(level)
			other, err := c.evaluatePoint(ctx, x, p.slope, threads)
			if err != nil || floats.Distance(other.curve, p.curve, 2) < distance/2 {
				continue
			}
			if other, err = c.findLocalMinimum(ctx, other, coarseTolerance, threads); err == nil && other.rss < p.rss {
				p = other
			}
		}
	}
	return p
}

// sampleStartPoints returns quasi-random points within the search bounds, sorted by RSS.
func (c *calibration) sampleStartPoints(ctx context.Context, slope *big.Rat, threads int) []*point {
	points := collectPoints(4*len(c.ranges), threads, func(i, threads int) (*point, error) {
		x := make([]float64, len(c.ranges))
		for k, r := range c.ranges {
			// Multiples of 2^(1/(d+1)), 2^(2/(d+1)), ... fill a box of d dimensions evenly (Niederreiter).
			increment := math.Exp2(float64(k+1) / float64(len(x)+1))
			x[k] = r.mapUnitInterval(math.Mod(0.5+float64(i+1)*increment, 1))
		}
		return c.evaluatePoint(ctx, x, slope, threads)
	})
	slices.SortStableFunc(points, compareRSS)
	return points
}

// collectPoints runs n tasks in parallel, and returns the points of those that succeed.
func collectPoints(n, threads int, task func(i, threads int) (*point, error)) []*point {
	points, _ := mapInParallel(n, threads, task)
	return slices.DeleteFunc(points, func(p *point) bool { return p == nil })
}

func compareRSS(a, b *point) int { return cmp.Compare(a.rss, b.rss) }

// isExact reports whether p's RSS is within the solver's error.
func (c *calibration) isExact(p *point) bool { return p.rss <= c.resolution*c.resolution }

// isWithinNoise reports whether p's RSS is about that of the noise. This decides only how long to search.
func (c *calibration) isWithinNoise(p *point) bool {
	return c.isExact(p) || p.rss <= 1.5*c.estimateNoiseRSS(p)
}

// estimateNoiseRSS estimates the RSS of the true model: from the variance of the runs or, for a single curve, from the
// median squared difference of successive residuals.
func (c *calibration) estimateNoiseRSS(p *point) (rss float64) {
	if runCount := float64(len(c.deviations)); runCount > 0 {
		for _, run := range c.deviations {
			rss += floats.Dot(run, run) / (runCount * (runCount - 1))
		}
		return rss
	}
	r := c.computeResidual(p)
	differences := floats.SubTo(make([]float64, len(r)-1), r[1:], r[:len(r)-1])
	floats.Mul(differences, differences)
	slices.Sort(differences)
	const medianOfChiSquare = 0.455
	return float64(len(r)) * differences[len(differences)/2] / (2 * medianOfChiSquare)
}
