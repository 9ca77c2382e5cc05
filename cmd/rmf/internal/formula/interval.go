package formula

import "math"

// An interval is a closed range of reals. An infinite end means that the range is unbounded on that side.
type interval struct{ low, high float64 }

var realLine = interval{math.Inf(-1), math.Inf(1)}

func newPoint(x float64) interval { return interval{x, x} }

// newHull returns the smallest interval that holds a and b, or the real line if one is NaN.
func newHull(a, b float64) interval {
	switch {
	case a <= b:
		return interval{a, b}
	case b < a:
		return interval{b, a}
	}
	return realLine
}

func (a interval) computeUnion(b interval) interval {
	return interval{min(a.low, b.low), max(a.high, b.high)}
}

func (a interval) negate() interval { return interval{-a.high, -a.low} }

func (a interval) add(b interval) interval { return newHull(a.low+b.low, a.high+b.high) }

func (a interval) multiply(b interval) interval {
	return b.scale(a.low).computeUnion(b.scale(a.high))
}

// scale returns c·a, where 0·∞ = 0: an infinite end stands for finite values.
func (a interval) scale(c float64) interval {
	multiply := func(x float64) float64 {
		if x == 0 || c == 0 {
			return 0
		}
		return c * x
	}
	return newHull(multiply(a.low), multiply(a.high))
}

func (a interval) invert() interval {
	switch {
	case a.low >= 0:
		return newHull(1/math.Abs(a.low), 1/math.Abs(a.high))
	case a.high <= 0:
		return a.negate().invert().negate()
	}
	return realLine
}

// apply returns the image under a monotonic function.
func (a interval) apply(f func(float64) float64) interval { return newHull(f(a.low), f(a.high)) }

func (a interval) abs() interval {
	return interval{max(a.low, -a.high, 0), max(-a.low, a.high)}
}

// clampNonNegative restricts a to the domain of log, sqrt and fractional powers.
func (a interval) clampNonNegative() interval { return interval{max(a.low, 0), max(a.high, 0)} }

// raise returns a^p.
func (a interval) raise(p float64) interval {
	switch {
	case p == 1:
		return a
	case p == 2:
		return a.abs().multiply(a.abs())
	case p < 0:
		return a.raise(-p).invert()
	case p != math.Trunc(p):
		a = a.clampNonNegative()
	case math.Mod(p, 2) == 0:
		a = a.abs()
	}
	return newHull(math.Pow(a.low, p), math.Pow(a.high, p))
}

// applySinusoid returns the image under sin or cos, given a point at which that function is 1.
func (a interval) applySinusoid(f func(float64) float64, peakPhase float64) interval {
	if !(a.high-a.low < 2*math.Pi) {
		return interval{-1, 1}
	}
	containsPhase := func(phase float64) bool {
		return math.Ceil((a.low-phase)/(2*math.Pi)) <= (a.high-phase)/(2*math.Pi)
	}
	image := a.apply(f)
	if containsPhase(peakPhase) {
		image.high = 1
	}
	if containsPhase(peakPhase + math.Pi) {
		image.low = -1
	}
	return image
}

func (a interval) sin() interval { return a.applySinusoid(math.Sin, math.Pi/2) }

func (a interval) cos() interval { return a.applySinusoid(math.Cos, 0) }
