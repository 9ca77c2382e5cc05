package kolmogorov

import (
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/statespace"
)

// A perturbation below minScaled is multiplied by scaleFactor, and divided again when it exceeds maxScaled.
const minScaled, scaleFactor, maxScaled = 1e-160, 1e30, 1e-125

// scaling keeps a decaying perturbation from underflowing, since it may grow again.
//
// In a class with a tiny β and only tiny sources, the equations are linear in the mass that can fire without input.
// The state holds that mass times scaleFactor^exponent. No exponent exceeds those of the class's sources.
type scaling struct {
	exponents []int           // by class
	network   *coupling.Graph // the excitatory weights between the scaled β
}

// An extendedSpace is a [stateSpace] in which neurons may fire without input.
type extendedSpace interface {
	// measureExcitedMass returns the probability of v > 0 in a class.
	measureExcitedMass(class int) float64
}

func newScaling(c *classes) scaling { return scaling{make([]int, c.classCount()), c.excitation} }

// selectExponents returns the exponents that keep the perturbations in range, or nil if the current ones do.
func (s *system) selectExponents() []int {
	betas, current := s.column(s.stepper.State(), beta), s.scaling.exponents
	if slices.Max(current) == 0 && (slices.Min(betas) >= minScaled || s.rates.isMonotone && slices.Max(betas) >= minScaled) {
		return nil // with a monotone φ, a class that has decayed beside an active one stays negligible
	}
	exponents, amplitudes := slices.Clone(current), make([]float64, len(betas))
	for class, value := range betas {
		if amplitudes[class] = math.Abs(value); s.rates.firesWithoutInput && amplitudes[class] < maxScaled {
			amplitudes[class] = max(amplitudes[class], s.space.(extendedSpace).measureExcitedMass(class))
		}
		switch {
		case s.external.hasInput(class):
			exponents[class] = 0
		case amplitudes[class] < minScaled:
			exponents[class]++
		case amplitudes[class] > maxScaled:
			exponents[class] = max(exponents[class]-1, 0)
		}
	}
	for isChanged := true; isChanged; {
		isChanged = false
		for class := range exponents {
			sources, _ := s.excitation.Inputs(class)
			for _, source := range sources {
				if exponents[source] < exponents[class] {
					exponents[class], isChanged = exponents[source], true
				}
			}
		}
	}
	for class, amplitude := range amplitudes {
		if exponents[class] < current[class] || exponents[class] > current[class] && amplitude > 0 {
			return exponents
		}
	}
	return nil
}

// rescale changes the exponents.
func (s *system) rescale(exponents []int) (err error) {
	y, factors := s.stepper.State(), make([]float64, len(exponents))
	var edges []coupling.Edge
	for class, exponent := range exponents {
		factors[class] = math.Pow(scaleFactor, float64(exponent-s.scaling.exponents[class]))
		for _, values := range [][]float64{s.column(y, beta), s.norm.before, s.norm.after, s.truncation.sensitivity} {
			values[class] *= factors[class]
		}
		sources, weights := s.excitation.Inputs(class)
		for n, source := range sources {
			edges = append(edges, coupling.Edge{Source: int(source), Target: class, Weight: weights[n] * math.Pow(scaleFactor, float64(exponent-exponents[source]))})
		}
	}
	if s.scaling.network, err = coupling.FromEdges(len(exponents), edges); err != nil {
		return err
	}
	s.scaling.exponents, s.solver.reporter.minRate = exponents, 1e5*maxScaled
	return s.reindex(func(class int, atoms []statespace.Atom) []statespace.Atom {
		for i, a := range atoms {
			if a.V > 0 && s.rates.firesWithoutInput || s.model.FiringRate(class, a.State) > 0 {
				atoms[i].P *= factors[class]
			}
		}
		return atoms
	})
}
