package integrate

// TaylorOrder is the degree of the polynomials of an [Expansion].
const TaylorOrder = 16

// taylorStableDisc is the radius of the largest disc |z + r| <= r in the stability region of that polynomial, less a margin.
const taylorStableDisc = 3.5

// An Expansion takes a step of size h from the state y at time t by a Taylor polynomial of degree [TaylorOrder].
// It writes the result to dst and a [TaylorEstimate] to e, and keeps whatever coefficients its dense output needs.
type Expansion func(dst, e, y []float64, t, h float64) error

func (s *Stepper) computeTaylorStep(end float64) float64 {
	y, dst, e := s.vectors[current], s.vectors[result], s.vectors[scratch]
	s.Stats.Evaluations += TaylorOrder
	if s.err = s.Expand(dst, e, y, s.start, end-s.start); s.err != nil {
		return 0
	}
	return s.system.MeasureError(TaylorEstimate, e, y, dst)
}

// Order returns the power of the step size to which the error estimates are proportional.
func (s *Stepper) Order() int {
	if s.Expand != nil {
		return TaylorOrder
	}
	return 5
}
