package fit

import (
	"context"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// maxSlope represents an infinite slope: no potential reaches a threshold this high.
var maxSlope = big.NewRat(1<<30, 1)

// restartSlopes are those of the multistart search.
var restartSlopes = []*big.Rat{big.NewRat(1, 8), big.NewRat(1, 5), big.NewRat(1, 3), big.NewRat(1, 2), big.NewRat(2, 3), big.NewRat(4, 5), big.NewRat(1, 1), big.NewRat(2, 1)}

const (
	// chordDeviationFactor bounds the distance of an interval's curves from the chord between its endpoints' curves, as
	// a fraction of the chord's length. The wide factor applies to several continuous parameters and an RSS above the noise.
	chordDeviationFactor     = 0.5
	wideChordDeviationFactor = 2
	// minRelativeImprovement is the least relative reduction of the distance to the data that justifies a split.
	minRelativeImprovement = 0.005
	// maxStalledSplits is how many consecutive splits may fail to shorten the chord of an interval whose endpoints both
	// fit badly. Such endpoints lie in different local minima, with no breakpoint between them.
	maxStalledSplits = 3
	maxSplitCount    = 40
)

// A slopeSearch is a branch and bound on the threshold slope α, of which the curve is a step function with breakpoints
// where ⌊α s⌋ jumps. An interval of slopes is represented by the best fits at its two endpoints. The interval with the
// least lower bound on the RSS is split at a simple fraction, with a fit on each side of that breakpoint, until no
// interval can improve on the best fit.
type slopeSearch struct {
	endpoints          []*point   // in pairs: the first and the last slope of each interval, in increasing order
	boundaries         []*big.Rat // the start of each interval, and then maxSlope
	stalledSplitCounts []int      // for each interval, the consecutive splits that have not shortened its chord
	breakpoints        []*big.Rat // the two around the best slope; from the first up to the second, the curve is the same
}

// searchSlope finds the best slope, and the best continuous parameters with it.
func (c *calibration) searchSlope(ctx context.Context) error {
	for range 2 { // repeated if the multistart search finds a better local minimum
		if err := c.branchAndBound(ctx); err != nil {
			return err
		}
		local := c.best
		if c.best = c.runMultistart(ctx, local, slices.Concat(restartSlopes, []*big.Rat{local.slope})...); c.best == local {
			break
		}
	}
	return c.finalizeSlope(ctx)
}

// branchAndBound splits [0, maxSlope) until no interval can improve on c.best.
func (c *calibration) branchAndBound(ctx context.Context) (err error) {
	start := c.best
	c.best, c.endpoints, c.boundaries, c.stalledSplitCounts = c.extrapolatePoint(start), nil, []*big.Rat{new(big.Rat), maxSlope}, []int{0}
	if c.deviations == nil && c.isExact(c.best) {
		return nil
	}
	c.endpoints, err = c.fitAll(ctx, c.boundaries, start)
	for _, at := range []*big.Rat{big.NewRat(1, 1), big.NewRat(1, 2), start.slope} {
		if err == nil && (at != start.slope || at == c.best.slope) { // the start only while it is the best point
			err = c.splitInterval(ctx, at)
		}
	}
	for splitCount, again := 0, true; splitCount < maxSplitCount && again && err == nil; splitCount++ {
		if i := c.selectInterval(); i >= 0 {
			err = c.splitInterval(ctx, selectSplitPoint(c.boundaries[i], c.boundaries[i+1]))
		} else {
			again, err = c.refitNeighbours(ctx)
		}
	}
	return err
}

// refitNeighbours refits the endpoints next to the best point, starting from it, and reports whether one improved.
// Their first fit had a worse start, and may have stopped on a plateau.
func (c *calibration) refitNeighbours(ctx context.Context) (better bool, err error) {
	if len(c.ranges) == 0 || c.isExact(c.best) {
		return false, nil
	}
	at, _ := slices.BinarySearchFunc(c.endpoints, c.best.slope, func(p *point, slope *big.Rat) int { return p.slope.Cmp(slope) })
	first := max(at/2*2-1, 0)
	neighbours := c.endpoints[first:min(at/2*2+3, len(c.endpoints))] // its interval, and the adjacent endpoint on each side
	var slopes []*big.Rat
	for _, p := range neighbours {
		slopes = append(slopes, p.slope)
	}
	refitted, err := c.fitAll(ctx, slopes, c.best)
	for i, p := range refitted {
		if p.rss < (1-10*coarseTolerance)*neighbours[i].rss {
			neighbours[i], better = p, true
		}
	}
	return better, err
}

// selectInterval returns the index of the interval with the least lower bound on the RSS, or −1 if none can improve.
func (c *calibration) selectInterval() int {
	best, minDistance := -1, (1-minRelativeImprovement)*math.Sqrt(c.best.rss)
	if minDistance <= c.resolution {
		return best
	}
	chord, deviationFactor := make([]float64, len(c.y)), chordDeviationFactor
	if len(c.ranges) > 1 && !c.isWithinNoise(c.best) {
		deviationFactor = wideChordDeviationFactor
	}
	for i := range len(c.endpoints) / 2 {
		first, last := c.endpoints[2*i], c.endpoints[2*i+1]
		length := floats.Norm(floats.SubTo(chord, last.curve, first.curve), 2)
		if length <= c.resolution || c.stalledSplitCounts[i] >= maxStalledSplits && min(first.rss, last.rss) > 4*c.best.rss || c.stalledSplitCounts[i] >= 3*maxStalledSplits {
			continue
		}
		residual := c.computeResidual(first)
		floats.AddScaled(residual, -min(max(floats.Dot(residual, chord)/(length*length), 0), 1), chord)
		if bound := floats.Norm(residual, 2) - deviationFactor*length; bound < minDistance {
			best, minDistance = i, bound
		}
	}
	return best
}

// splitInterval splits the interval that contains the slope at, unless at is already a boundary.
func (c *calibration) splitInterval(ctx context.Context, at *big.Rat) error {
	i, known := slices.BinarySearchFunc(c.boundaries, at, (*big.Rat).Cmp)
	if known || i == len(c.boundaries) {
		return nil
	}
	i--
	first, last := c.endpoints[2*i], c.endpoints[2*i+1]
	pair, err := c.fitAll(ctx, []*big.Rat{computeLeftLimit(at), at}, c.interpolateStart(at, first, last))
	if err != nil {
		return err
	}
	countStalledSplits := func(a, b *point) int {
		if floats.Distance(a.curve, b.curve, 2) > 0.9*floats.Distance(first.curve, last.curve, 2) {
			return c.stalledSplitCounts[i] + 1
		}
		return 0
	}
	c.stalledSplitCounts = slices.Replace(c.stalledSplitCounts, i, i+1, countStalledSplits(first, pair[0]), countStalledSplits(pair[1], last))
	c.endpoints, c.boundaries = slices.Insert(c.endpoints, 2*i+1, pair...), slices.Insert(c.boundaries, i+1, at)
	return nil
}

// interpolateStart returns the start for the fit at a slope: the interpolant of first and last if they are close, and
// otherwise the best point.
func (c *calibration) interpolateStart(at *big.Rat, first, last *point) *point {
	from, to := toFloat(first.slope), toFloat(last.slope)
	between := &point{x: slices.Clone(first.x), jacobian: first.jacobian}
	for i, r := range c.ranges {
		change := last.x[i] - first.x[i]
		if from <= to/2 || math.Abs(change) > r.computeScale(first.x[i])/3 || at.Cmp(c.best.slope) == 0 {
			return c.best
		}
		between.x[i] = r.clamp(first.x[i] + change*(toFloat(at)-from)/(to-from))
	}
	return between
}

// fitAll fits the continuous parameters at each slope, and updates c.best.
func (c *calibration) fitAll(ctx context.Context, slopes []*big.Rat, guess *point) ([]*point, error) {
	fits, err := mapInParallel(len(slopes), c.Threads, func(i, threads int) (*point, error) { return c.fitAt(ctx, slopes[i], guess, threads) })
	if err != nil {
		return nil, err
	}
	c.best = slices.MinFunc(append([]*point{c.best}, fits...), compareRSS)
	return fits, nil
}

// fitAt fits the continuous parameters at one slope. The last step is extrapolated, without a solve.
func (c *calibration) fitAt(ctx context.Context, slope *big.Rat, guess *point, threads int) (*point, error) {
	p, err := c.evaluatePoint(ctx, guess.x, slope, threads)
	if err != nil {
		return nil, err
	}
	if p.jacobian = guess.jacobian; c.hasJacobianWithin(p, math.Sqrt(coarseTolerance)) && !c.isConverged(p, coarseTolerance) {
		p = c.tryStep(ctx, p, c.extrapolatePoint(p).x, threads) // a neighbour's Jacobian is a good approximation, and needs no solves
	}
	if p, err = c.findLocalMinimum(ctx, p, coarseTolerance, threads); err != nil {
		return nil, err
	}
	if p = c.restartFromPlateau(ctx, p, threads); !c.isConverged(p, coarseTolerance) { // the Jacobian cannot be extrapolated
		return p, nil
	}
	return c.extrapolatePoint(p), nil
}
