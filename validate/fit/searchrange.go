package fit

import "math"

// A searchRange is a continuous parameter with the bounds [low, high] within which it is searched.
type searchRange struct {
	Free
	low, high float64
	minScale  float64 // the scale of a value near 0
}

// An unbounded parameter is searched within initialBoundFactor × max(|start|, 1), and that bound grows only while
// the best fit is near it. Otherwise a poor fit, such as one at a wrong slope, would diverge to ever stiffer models.
const (
	initialBoundFactor = 3
	boundGrowthFactor  = 6
	maxBoundExpansions = 3
)

func newSearchRange(free Free) searchRange {
	start := math.Abs(free.Start.Float())
	r := searchRange{Free: free, minScale: 0.01}
	switch {
	case r.isBounded():
		r.minScale = r.Max - r.Min
	case start > 0 && free.Min == 0:
		r.minScale = min(r.minScale, start)
	}
	r.setSearchBounds(initialBoundFactor * max(start, 1))
	return r
}

// setSearchBounds replaces an infinite Min or Max by ±limit.
func (r *searchRange) setSearchBounds(limit float64) {
	if r.low = r.Min; math.IsInf(r.Min, -1) {
		r.low = -limit
	}
	if r.high = r.Max; math.IsInf(r.Max, 1) {
		r.high = limit
	}
}

// isNearBound reports whether x is within 10% of a search bound that is not Min or Max.
func (r searchRange) isNearBound(x float64) bool {
	return r.low != r.Min && x <= 0.9*r.low || r.high != r.Max && x >= 0.9*r.high
}

func (r searchRange) isBounded() bool         { return !math.IsInf(r.Max-r.Min, 1) }
func (r searchRange) contains(x float64) bool { return r.low <= x && x <= r.high }
func (r searchRange) clamp(x float64) float64 { return min(max(x, r.low), r.high) }

// computeScale returns the typical magnitude of x, to which step sizes are relative.
func (r searchRange) computeScale(x float64) float64 {
	if r.isBounded() {
		return r.minScale
	}
	return max(math.Abs(x), r.minScale)
}

// computeMaxStep returns the longest step allowed from x.
func (r searchRange) computeMaxStep(x float64) float64 {
	if r.isBounded() {
		return r.minScale / 2
	}
	return max(2*math.Abs(x), 0.5)
}

// mapUnitInterval maps u in (0, 1) to a plausible value.
func (r searchRange) mapUnitInterval(u float64) float64 {
	switch rate := 0.03 * math.Pow(60, u); {
	case r.isBounded():
		return r.low + u*r.minScale
	case r.low == r.Min:
		return r.clamp(r.low + rate)
	default:
		return r.clamp(4*u - 2)
	}
}

// addWithin returns the projection of x + scale·delta onto the search bounds.
func addWithin(ranges []searchRange, x []float64, scale float64, delta []float64) (sum []float64) {
	for i, r := range ranges {
		sum = append(sum, r.clamp(x[i]+scale*delta[i]))
	}
	return sum
}
