package kolmogorov

import (
	"cmp"
	"fmt"
	"math"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// DefaultTol is the tolerance of a solve that sets none.
const DefaultTol = 1e-8

// maxStiffness bounds (fastest rate × duration), to which the number of explicit steps is proportional.
const maxStiffness = 1e9

// Settings say what to compute. Only Until or Times is needed.
type Settings struct {
	meanfield.Options

	// Tol bounds the global error of Beta and Rate, and the lost mass. It lies in [1e-11, 1e-2]; 0 means [DefaultTol].
	Tol float64
	// LawsAt lists increasing times at which to keep the joint law of each type.
	LawsAt []float64
	// Continuous keeps each β_i as a function of time, in [Solution.Beta].
	Continuous bool

	// NetworkInput, if set, writes to input[i] the rate that type i receives from the network at t,
	// in place of Σ_j max(w_ij, 0) β_j. It must be smooth between the breakpoints of the model's stimuli.
	NetworkInput func(input []float64, t float64)
	// KeepTypesApart solves for every type even where symmetry makes some of them equal.
	KeepTypesApart bool

	// OnRow and OnLaws, if set, receive the rows and laws in order of time, and the Solution does not
	// keep them. An error from either ends the solve and is returned.
	OnRow  func(Row) error
	OnLaws func(Snapshot) error

	usesGeneralSpace bool // also for the base model, so that tests can compare the two spaces
	method           methodChoice
}

// Check returns an [*InputError] for the first value of the model or the settings that [Solve] rejects.
func (s Settings) Check(model Model) error {
	_, _, err := s.resolve(model)
	return err
}

// resolve checks the settings, fills in their defaults and returns the rows' times.
func (s Settings) resolve(model Model) (Settings, meanfield.Grid, error) {
	grid, err := s.Resolve(model.TypeCount())
	if err != nil {
		return s, grid, err
	}
	s.Tol = cmp.Or(s.Tol, DefaultTol)
	if !(s.Tol >= 1e-11 && s.Tol <= meanfield.MaxTol) {
		return s, grid, fault.NewFloatError("tol", s.Tol, "a tolerance from 1e-11 to 1e-2")
	}
	if err := cmp.Or(model.Check(s.Until), grid.CheckWithin("density-at", s.LawsAt)); err != nil {
		return s, grid, err
	}
	return s, grid, s.checkRates(model)
}

// checkStiffness rejects a model whose fastest rate would need too many steps, and names that rate.
func checkStiffness(m Model, duration, limit float64) error {
	field, maxRate := "phi", m.MaxPhi()
	if math.IsInf(maxRate, 1) { // a formula: the state space checks the levels in use
		maxRate = m.PhiAt(1)
	}
	consider := func(name string, rate float64) {
		if rate > maxRate {
			field, maxRate = name, rate
		}
	}
	maxPhi := maxRate
	for i := range m.TypeCount() {
		consider("gamma", m.Type(i).Gamma)
		consider("spontaneous", m.Type(i).Spontaneous)
		consider("forgetting", m.Type(i).Forgetting)
		consider("eta", m.Type(i).Eta)
		consider("network", m.Network.Strength(i)*maxPhi)
	}
	for _, stimulus := range m.Stimuli {
		consider("stimulus", stimulus.Shape.Peak())
	}
	return checkStepCount(field, maxRate, duration, limit)
}

func checkStepCount(field string, maxRate, duration, limit float64) error {
	if maxRate*duration > limit {
		expected := fmt.Sprintf("(fastest rate x duration) of at most 1e%.0f, but a rate of %g and a duration (until - start) of %g make %.3g", math.Log10(limit), maxRate, duration, maxRate*duration)
		return &InputError{Field: field, Expected: expected}
	}
	return nil
}
