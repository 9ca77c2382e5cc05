package integrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An Interpolant is the dense output of one quantity over one step: a polynomial in θ = (t − From)/Width.
type Interpolant struct {
	From, Width  float64
	coefficients [2 * historyPointCount]float64
	higher       []float64 // the coefficients of θ⁸ and beyond
}

// NewInterpolant returns the polynomial with the given coefficients of 1, θ, θ², ... It keeps that slice.
func NewInterpolant(from, width float64, coefficients []float64) Interpolant {
	c := Interpolant{From: from, Width: width}
	c.higher = coefficients[copy(c.coefficients[:], coefficients):]
	return c
}

// NewConstant returns the interpolant that has the given value at all times.
func NewConstant(value float64) Interpolant {
	return Interpolant{Width: math.Inf(1), coefficients: [2 * historyPointCount]float64{value}}
}

// Interpolate returns component i over the trial step.
func (s *Stepper) Interpolate(i int) Interpolant { return s.interpolate(selection{first: i}) }

// InterpolateSum returns Σ_j weights[j] y[first+j] over the trial step; without weights, y[first].
func (s *Stepper) InterpolateSum(first int, weights []float64) Interpolant {
	return s.interpolate(selection{first, weights})
}

func (s *Stepper) interpolate(selected selection) Interpolant {
	if s.end == s.start {
		panic("integrate: no step to interpolate")
	}
	if s.isClassical {
		return s.interpolateClassical(selected)
	}
	if s.history.isFull() {
		return s.history.interpolate(selected)
	}
	return s.interpolateTsitouras(selected)
}

// A selection is a weighted sum of consecutive components or, without weights, one component.
type selection struct {
	first   int
	weights []float64
}

func (p selection) evaluate(y []float64) float64 {
	if p.weights == nil {
		return y[p.first]
	}
	return floats.Dot(p.weights, y[p.first:p.first+len(p.weights)])
}

// At returns the value at t.
func (c *Interpolant) At(t float64) float64 {
	theta, a := (t-c.From)/c.Width, &c.coefficients
	square := theta * theta
	low := a[0] + theta*a[1] + square*(a[2]+theta*a[3])
	last := 0.0
	for _, coefficient := range slices.Backward(c.higher) {
		last = theta * (coefficient + last)
	}
	high := a[4] + theta*a[5] + square*(a[6]+theta*(a[7]+last))
	return low + square*square*high
}

// Integral returns the integral over [from, to]. It does not cancel, however short the interval:
// with u and w its ends in θ, the mean of θ^d is Σ_i u^i w^(d−i) / (d+1).
func (c *Interpolant) Integral(from, to float64) float64 {
	u, w := (from-c.From)/c.Width, (to-c.From)/c.Width
	mean, power, sum := 0.0, 1.0, 0.0
	for d, reciprocal := range &[...]float64{1, 1.0 / 2, 1.0 / 3, 1.0 / 4, 1.0 / 5, 1.0 / 6, 1.0 / 7, 1.0 / 8} {
		sum, power = sum*w+power, power*u
		mean += c.coefficients[d] * reciprocal * sum
	}
	for d, coefficient := range c.higher {
		sum, power = sum*w+power, power*u
		mean += coefficient / float64(len(c.coefficients)+d+1) * sum
	}
	return mean * (to - from)
}

// Max returns an upper bound on the interpolant over its step.
func (c *Interpolant) Max() float64 {
	bound := c.coefficients[0]
	for _, coefficients := range [...][]float64{c.coefficients[1:], c.higher} {
		for _, a := range coefficients {
			bound += max(a, 0)
		}
	}
	return bound
}
