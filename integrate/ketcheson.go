package integrate

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// computeKetchesonStep takes a step of SSPRK(10,4), from D. I. Ketcheson, SIAM Journal on Scientific Computing 30 (2008)
// 2113-2136. With E an Euler step of h/6,
//
//	u = E⁵(y),   y(t+h) = y/25 + 9u/25 + 3/5 E⁵(3y/5 + 2u/5).
//
// A stage thus reads one vector and writes one. The method has no estimate of its own: the history supplies one,
// for which the first stage of the next step is taken at once.
func (s *Stepper) computeKetchesonStep(end, latest float64) float64 {
	y, h := s.vectors[current], end-s.start
	a, b, u := s.vectors[result], s.vectors[firstStage], s.vectors[scratch]
	mean := resize(s.history.stageMean, s.OutputCount) // all ten stages have weight 1/10
	s.history.stageMean = mean
	floats.ScaleTo(mean, 0.1, y[:len(mean)])
	euler := func(dst []float64, sixths float64, from []float64) {
		floats.AddScaled(mean, 0.1, from[:len(mean)])
		s.evaluate(dst, min(s.start+sixths*h/6, latest), from, 1, h/6)
	}
	if math.Abs(s.eulerStep-h) > 0x1p-50*min(math.Abs(end), 1e3*h) { // more than the rounding of the clock
		s.evaluate(b, s.start, y, 1, h/6)
	}
	euler(a, 1, b)
	euler(b, 2, a)
	euler(a, 3, b)
	s.stage.setSum(b, []float64{3.0 / 5, 2.0 / 5}, y, u)
	euler(u, 4, a)
	euler(a, 2, b)
	euler(b, 3, a)
	euler(a, 4, b)
	euler(b, 5, a)
	s.stage.setSum(a, []float64{1.0 / 25, 9.0 / 25, 3.0 / 5}, y, u, a)
	euler(a, 6, b)
	s.evaluate(b, min(end, latest), a, 1, h/6)
	s.hasDerivative, s.eulerStep = false, h
	s.history.setLastPoint(end, a[:s.OutputCount], b, 1, h/6)
	return s.system.MeasureError(OutputEstimate, s.history.estimateError(), y, a)
}
