package vlasov

import (
	"math"

	"github.com/elephant-rmf/rmf/statespace/mesh"
)

// A strong drift carries a narrow law over many times its width, and resolving it costs steps and elements in
// proportion. The rows do not need that in the far field, where μ and ν are polynomials. There the dual solution,
// which gives the future output from each x, is smooth over the distance that the drift covers in the dual's time
// scale, and an element that is narrower than that keeps every moment of the law that matters.
//
// That assumes that the input stays about the same. If the passes then disagree, the solve is repeated without a far field.

const (
	// The near field is sought within maxNearFieldRadius diffusion lengths of the reset.
	maxNearFieldRadius = 1e6
	// Structure in more than maxStructuredShells intervals of that search, as of a periodic function, is taken to have no end.
	maxStructuredShells = 16
	// A drift that covers less than minTransportRatio diffusion lengths in a time scale has no far field.
	minTransportRatio = 12
)

// A nearFieldEdge is an end of the interval that holds the reset and all structure of the model.
type nearFieldEdge struct{ x, drift float64 }

// findNearField returns the left and the right edge. One beyond which the model is undefined is infinite.
func (g *typeGroup) findNearField() (edges [2]nearFieldEdge) {
	for side, outward := range [2]float64{-1, 1} {
		x, shellCount := g.Reset+outward*g.diffusionLength, 0
		for radius := g.diffusionLength; radius < maxNearFieldRadius*g.diffusionLength; radius *= 1.5 {
			inner, outer := g.Reset+outward*radius/1.01, g.Reset+outward*radius*1.5 // the overlap covers a kink on an edge
			el, err := g.sampleElement(mesh.Element{Left: min(inner, outer), Right: max(inner, outer)})
			if err != nil || shellCount > maxStructuredShells {
				x = math.Inf(int(outward))
				break
			}
			if (el.intensity.Tail+el.intensity.Defect+(el.drift.Tail+el.drift.Defect)/radius)*g.timeScale > 1e-10 {
				x, shellCount = outer, shellCount+1
			}
		}
		edges[side] = nearFieldEdge{x, g.Drift(x)}
	}
	return edges
}

// computeFarFieldDiscount returns (h/ℓ)⁴, at most 1, for the width h of el and the length scale ℓ of the dual solution there.
// The interpolation error of the dual solution is below its square.
func (s *system) computeFarFieldDiscount(el *element, input float64) float64 {
	speed := max(el.minDrift+input, -(el.maxDrift + input))
	if speed < s.minFarFieldSpeed {
		return 1
	}
	var arrivalSpeed float64 // at the near field, where diffusion has smoothed the dual over its length
	switch edges := s.getNearField(); {
	case el.Right <= edges[0].x:
		arrivalSpeed = edges[0].drift + input
	case el.Left >= edges[1].x:
		arrivalSpeed = -(edges[1].drift + input)
	default:
		return 1
	}
	if !s.hasUsedFarField.Load() {
		s.hasUsedFarField.Store(true)
	}
	rate := max(1/s.tolerances.timeScale, el.maxIntensity, (el.maxDrift-el.minDrift)/el.Width(), arrivalSpeed/(6*s.diffusionLength))
	ratio := min(1, el.Width()*rate/(2*speed))
	return ratio * ratio * ratio * ratio
}
