package integrate

import (
	"math"

	"github.com/elephant-rmf/rmf/internal/kernel"
)

// classicalBackoff is the number of steps for which the classical method is not tried after it has failed.
const classicalBackoff = 8

// maxEulerRatio is the largest factor by which a stored Euler step is extended, since that multiplies its rounding error.
const maxEulerRatio = 16

// tryClassicalStep takes a step to end by the classical Runge-Kutta method, if that applies and meets the tolerance.
//
// Where breakpoints keep the steps far below what accuracy allows, its four stages are enough. In this form they
// move a third as much data as those of Tsitouras:
//
//	a = y + h f(y)/2,   b = y + h f(a)/2,   c = y + h f(b),   y(t+h) = (a + 2b + c − y)/3 + h f(c)/6.
//
// The outputs have the third-order estimate h (f(c) − f(y(t+h)))/6, whose last term is part of the next a.
func (s *Stepper) tryClassicalStep(end, latest float64) bool {
	h := end - s.start
	if s.isClassical = false; h > s.MaxClassicalStep || s.history.count > 0 || s.proposedStep < 2*h {
		return false
	}
	if s.classicalDelay > 0 {
		s.classicalDelay--
		return false
	}
	y, next := s.vectors[current], s.vectors[result]
	a, b, c := s.vectors[firstStage], s.vectors[firstStage+1], s.vectors[scratch]
	switch ratio := 3 * h / s.eulerStep; {
	case ratio > maxEulerRatio: // or there is no Euler step
		s.evaluate(a, s.start, y, 1, h/2)
	case math.Abs(ratio-1) > 1e-9: // below that, the result changes by less than rounding
		s.stage.setSum(a, []float64{ratio, 1 - ratio}, a, y)
		s.combineStages()
	}
	s.stage.setSum(b, []float64{1, 1}, b, y)
	s.evaluate(b, s.start+h/2, a, 0, h/2)
	s.stage.setSum(c, []float64{1, 1}, c, y)
	s.evaluate(c, s.start+h/2, b, 0, h)
	s.stage.setSum(next, []float64{1, third, 2 * third, -third}, next, a, b, y)
	s.evaluate(next, min(end, latest), c, 1-2*third, h/6)

	e := b[:s.OutputCount]
	kernel.Combine(e, []float64{4 * third, -third, -2 * third, 2*third - 1, third}, [][]float64{next, a, b, c, y}, 0, len(e))
	copy(c, a[:len(e)]) // for the dense output
	s.evaluate(a, min(end, latest), next, 1, h/2)
	kernel.Combine(e, []float64{1, -third}, [][]float64{e, a}, 0, len(e))
	s.hasDerivative, s.eulerStep = false, 3*h
	if s.isClassical = s.err == nil && s.system.MeasureError(OutputEstimate, e, y, next) <= 1; !s.isClassical {
		s.classicalDelay = classicalBackoff
	}
	return s.isClassical
}

// third is 1/3 after rounding, so that the weights of the states add up to exactly 1.
const third = float64(1.0 / 3)

// interpolateClassical returns the cubic Hermite polynomial of the linear function selected of the state.
func (s *Stepper) interpolateClassical(selected selection) Interpolant {
	h, value := s.end-s.start, selected.evaluate(s.vectors[current])
	change := selected.evaluate(s.vectors[result]) - value
	first, last := 2*(selected.evaluate(s.vectors[scratch])-value), 2*(selected.evaluate(s.vectors[firstStage])-value-change)
	return Interpolant{From: s.start, Width: h, coefficients: [2 * historyPointCount]float64{value, first, 3*change - 2*first - last, first + last - 2*change}}
}
