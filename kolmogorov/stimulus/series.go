package stimulus

import "math"

// Expand writes the coefficients of θ, θ², ... in the rate at t + delay + θ h.
func (p Piece) Expand(coefficients []float64, t, delay, h float64) {
	clear(coefficients)
	if p.period == 0 {
		coefficients[0] = p.slope * h
		return
	}
	sine, cosine := math.Sincos(2 * math.Pi * (math.Mod(t, p.period) + delay) / p.period)
	scale := p.level
	for n := range coefficients {
		sine, cosine, scale = cosine, -sine, scale*2*math.Pi*h/(p.period*float64(n+1))
		coefficients[n] = scale * sine
	}
}
