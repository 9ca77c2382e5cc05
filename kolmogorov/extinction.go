package kolmogorov

import (
	"math"

	"github.com/elephant-rmf/rmf/statespace"
)

// extinctionThreshold is the β below which a network without input may be advanced in closed form.
const extinctionThreshold = 1e-150

// isExtinct reports whether, without external input, every β is negligible at the time clock and stays so.
//
// A decaying β can grow again only if the leak makes neurons excitable, by resetting them from a level with φ = 0.
func (s *system) isExtinct(clock float64) bool {
	if s.rates.firesWithoutInput {
		return false
	}
	isZero := true
	for class, value := range s.column(s.stepper.State(), beta) {
		if value >= extinctionThreshold && s.scaling.exponents[class] == 0 {
			s.lastActiveTime = s.origin + clock
			return false
		}
		isZero = isZero && value <= 0
	}
	isSubcritical, isDecaying := true, true
	for class, parameters := range s.parameters {
		leak := parameters.Gamma
		isLeakComplete := leak == 0 || leak*(s.origin+clock-s.lastActiveTime) > 40
		isSubcritical = isSubcritical && s.excitation.Strength(class)*s.rates.max <= leak+s.rates.minPositive
		isDecaying = isDecaying && (s.norm.after[class] < s.norm.before[class] || s.norm.after[class] == 0) && (s.rates.isMonotone || isLeakComplete)
	}
	return isZero || isSubcritical || isDecaying
}

// advanceAnalytically advances an extinct network from the time clock to stop. Each potential leaks at its rate γ.
func (s *system) advanceAnalytically(clock, stop float64) error {
	s.stepper.RestartAt(0)
	s.origin, s.scaling = min(s.origin+clock, stop), newScaling(s.classes)
	y, length := s.stepper.State(), stop-s.origin
	clear(s.column(y, beta))
	clear(s.input)
	step := interval{s.origin, 0, length, stop}
	if err := s.report(step, closedFormOutput{s.classes, y}); err != nil {
		return err
	}
	for class, parameters := range s.parameters {
		survival := math.Exp(-parameters.Gamma * length)
		s.column(y, meanV)[class] *= survival
		s.column(y, lumpedExcess)[class] *= survival
	}
	s.checkpoints.record(step, checkpoint{isLowStorage: true, isNegligible: true}, y, s.truncation.advanceSensitivity(length, y))
	if stop == s.solver.Until && !s.norm.controlsLaws {
		return nil
	}
	return s.reindex(func(class int, atoms []statespace.Atom) []statespace.Atom {
		exponent := -s.parameters[class].Gamma * length
		survival, leaked := math.Exp(exponent), -math.Expm1(exponent)
		for i, a := range atoms {
			if a.V > 0 {
				atoms = append(atoms, statespace.Atom{S: a.S, K: a.K, P: leaked * a.P})
				atoms[i].P *= survival * indicator(s.model.FiringRate(class, a.State) == 0)
			}
		}
		return atoms
	})
}
