package vlasov

import (
	"math"

	"github.com/elephant-rmf/rmf/statespace/mesh"
)

// meshErrors holds the error indicators of a mesh, maximized over some types, on the scale of the tolerance.
type meshErrors struct {
	elements []errorIndicator
	// The weighted mass that a step lost at the left and at the right end. A loss against strong advection is
	// spurious: it requires a finer mesh, not a wider one.
	boundaryLoss, spuriousBoundaryLoss [2]float64
}

// An errorIndicator estimates the error that an element makes in the density, and in the model weighted by the mass.
type errorIndicator struct{ density, model float64 }

func (f errorIndicator) sum() float64 { return f.density + f.model }

// estimateMeshErrors computes the error indicators of the elements of d for the masses y.
//
// A Galerkin method's error in a mean is a product: the interpolation error of the density, times that of the dual
// solution, which gives the future mean from each x. The last Legendre modes, tail, measure the first factor.
// The second is assumed to be as rough as the density, tail/mass, or as the drift and the intensity,
// except in the far field.
// Two passes may share an element, and then the error that the model causes there, so that term is overestimated.
func (s *system) estimateMeshErrors(b *block, d *discretization, y, scratch []float64) {
	s.lanes.Apply(scratch, &allOnes, d.modes, y)
	indicators := resize(b.meshErrors.elements, len(d.elements))
	clear(indicators)
	lanes, perDrift := int(s.lanes), s.tolerances.timeScale/min(1, s.tolerances.lengthScale)
	for l, i := range b.types {
		weights := s.computeErrorWeights(i)
		perIntensity := weights.perBeta * max(1, s.tolerances.timeScale)
		for e, el := range d.elements {
			modes := scratch[e*mesh.Degree*lanes+l:]
			tail := math.Abs(modes[2*lanes]) + math.Abs(modes[3*lanes])
			mass := math.Abs(modes[lanes]) + tail + 1e-300
			tailWeight, roughness := b.tails[l].weighElement(d.mesh, e)
			discount := s.computeFarFieldDiscount(el, b.input[l])
			density := tail * (min(tail/mass, discount*discount)*(weights.weighMass(el.Element, el.maxIntensity)+tailWeight) + s.tolerances.density/10)
			model := tail/3*((el.intensity.Tail+d.jumps[e])*perIntensity+el.drift.Tail*perDrift) +
				6*mass*(el.intensity.Defect*perIntensity+el.drift.Defect*perDrift)
			if flux := max(0, tail-100*rounding*mass) * d.fluxWeights[e] * weights.perBeta; s.output.plan.resolvesTransients {
				model += flux
			} else {
				density += flux // which [system.isTransientError] may discount
			}
			model += tailWeight * (model + tail*roughness)
			if density > indicators[e].density {
				indicators[e].density = density
			}
			if model > indicators[e].model {
				indicators[e].model = model
			}
		}
	}
	b.meshErrors.elements = indicators
}

// measureBoundaryLoss computes the weighted mass that the step to y lost at each end.
func (s *system) measureBoundaryLoss(b *block, y []float64) {
	b.meshErrors.boundaryLoss, b.meshErrors.spuriousBoundaryLoss = [2]float64{}, [2]float64{}
	for l, i := range b.types {
		weights := s.computeErrorWeights(i)
		for side, e := range [2]int{0, len(s.elements) - 1} {
			el, j := s.elements[e], side*(s.nodeCount()-1)
			lost := math.Abs(s.selectNode(y, j)[l])
			kind, inward := &b.meshErrors.boundaryLoss, [2]float64{el.minDrift + b.input[l], -(el.maxDrift + b.input[l])}[side]
			if inward*el.Width() > upwindPecletThreshold*s.diffusion() {
				kind = &b.meshErrors.spuriousBoundaryLoss
			}
			// Lost mass would have fired at most once in the step.
			tailWeight, _ := b.tails[l].weighElement(s.mesh, e)
			kind[side] = max(kind[side], lost*(weights.weighMass(el.Element, min(el.maxIntensity, 1/b.step))+tailWeight))
		}
	}
}

// errorWeights convert an error in mass to an error in the reported values of one type.
type errorWeights struct{ mean, perBeta, perMean, perVariance float64 }

func (s *system) computeErrorWeights(i int) errorWeights {
	current := &s.start[i].value
	return errorWeights{current[colMean], 1 / current.scale(colBeta), 1 / current.scale(colMean), 1 / current.scale(colVariance)}
}

// weighMass returns the weight of mass in el that fires at the given rate.
func (w *errorWeights) weighMass(el mesh.Element, rate float64) float64 {
	distance := math.Abs(el.Middle()-w.mean) + el.Width()/2
	return 1 + rate*w.perBeta + distance*(w.perMean+distance*w.perVariance)
}

// mergeMeshErrors returns the largest indicators of any block, in the memory of the first.
func (s *system) mergeMeshErrors() *meshErrors {
	worst := &s.blocks[0].meshErrors
	for _, b := range s.blocks[1:] {
		other := &b.meshErrors
		for side := range 2 {
			worst.boundaryLoss[side] = max(worst.boundaryLoss[side], other.boundaryLoss[side])
			worst.spuriousBoundaryLoss[side] = max(worst.spuriousBoundaryLoss[side], other.spuriousBoundaryLoss[side])
		}
		for e, f := range other.elements {
			worst.elements[e] = errorIndicator{max(worst.elements[e].density, f.density), max(worst.elements[e].model, f.model)}
		}
	}
	return worst
}

// computeInputRange returns the range of the inputs at the start of the last step.
func (s *system) computeInputRange() inputRange {
	input := inputRange{math.Inf(1), math.Inf(-1)}
	for _, b := range s.blocks {
		for _, value := range b.input[:len(b.types)] {
			input = inputRange{min(input.low, value), max(input.high, value)}
		}
	}
	return input
}
