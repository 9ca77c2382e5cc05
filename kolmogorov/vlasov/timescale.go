package vlasov

import (
	"cmp"
	"fmt"
	"math"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// maxStiffness bounds (fastest rate × duration).
const maxStiffness = 1e9

// computeMaxRate returns the rate at which the drift and the firing change a law that lies within width of x.
func (p Parameters) computeMaxRate(x, width float64) float64 {
	slope := max(math.Abs(p.Drift(x+width)-p.Drift(x)), math.Abs(p.Drift(x-width)-p.Drift(x))) / width
	return max(slope, p.Intensity(x), p.Intensity(x+width), p.Intensity(x-width))
}

// computeTimeScale returns the time, at most duration, for which a neuron diffuses freely from each of the given points.
// The first mesh is scaled by the diffusion length in that time. It rejects a model that is stiffer than maxStiffness.
func (p Parameters) computeTimeScale(duration float64, points ...float64) (float64, error) {
	timeScale := max(duration, 1e-30)
	for _, x := range points {
		for ; !(p.computeMaxRate(x, p.Sigma*math.Sqrt(timeScale))*timeScale <= 1.5); timeScale *= 0.7 {
			if timeScale*maxStiffness < duration || timeScale < 1e-100 {
				return 0, p.newStiffnessError(x, p.Sigma*math.Sqrt(timeScale), duration)
			}
		}
	}
	return timeScale, nil
}

// newStiffnessError explains why there is no time scale near x.
func (p Parameters) newStiffnessError(x, width, duration float64) error {
	_, left, errLeft := p.At(x - width)
	_, right, errRight := p.At(x + width)
	field, rate := "drift", p.computeMaxRate(x, width)
	if rate == max(left, right, p.Intensity(x)) {
		field = "intensity"
	}
	expected := fmt.Sprintf("(fastest rate x duration) of at most 1e9, but a rate of %.3g near x = %g and a duration (until - start) of %g make %.3g", rate, x, duration, rate*duration)
	return cmp.Or(errLeft, errRight, error(&fault.Input{Field: field, Expected: expected}))
}
