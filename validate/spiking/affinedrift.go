package spiking

import "math"

// An affineDrift is a + b x, verified where |x − centre| < radius. Heun's step then needs no table.
type affineDrift struct{ a, b, centre, radius float64 }

// fitAffineDrift returns the affine function that matches every cell of t, or the zero value, whose radius is 0.
func fitAffineDrift(t *table) affineDrift {
	edge := func(k int) float64 { return float64(t.first+k-cellBias) / t.perUnit }
	lo, hi := edge(0), edge(len(t.cubics))
	l := affineDrift{a: t.lookUp(0), centre: (lo + hi) / 2, radius: (hi - lo) / 2}
	left, right := t.cubics[0].evaluate(0), t.cubics[len(t.cubics)-1].evaluate(1)
	l.b = (right - left) / (hi - lo)
	tolerance := 1e-12 * max(math.Abs(left), math.Abs(right))
	for k := range t.cubics {
		for _, s := range [...]float64{0, 1.0 / 3, 2.0 / 3} {
			if !(math.Abs(t.cubics[k].evaluate(s)-l.a-l.b*(edge(k)+s/t.perUnit)) <= tolerance) {
				return affineDrift{}
			}
		}
	}
	return l
}

// An affineStep is Heun's step x → decay × x + shift + noiseScale × N(0, 1), valid within a radius of the centre.
type affineStep struct{ decay, shift, noiseScale, centre, squaredRadius float64 }

// newStep returns the step of length h with the increment noiseScale × N(0, 1) + input. If that is unstable, its
// radius is 0.
func (l *affineDrift) newStep(h, noiseScale, input float64) affineStep {
	if math.Abs(h*l.b) > 1 {
		return affineStep{}
	}
	gain := 1 + h*l.b/2
	return affineStep{1 + gain*h*l.b, gain * (h*l.a + input), gain * noiseScale, l.centre, l.radius * l.radius}
}

// apply returns the potential after the step from x, and whether both are within the radius.
func (s *affineStep) apply(x, noise float64) (next float64, isValid bool) {
	next = float64(s.decay*x) + s.shift + float64(s.noiseScale*noise)
	from, to := x-s.centre, next-s.centre
	return next, from*from < s.squaredRadius && to*to < s.squaredRadius
}
