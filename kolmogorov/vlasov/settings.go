package vlasov

import (
	"cmp"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
)

// DefaultTol is the tolerance of a solve that sets none, and MinTol the smallest that it may set.
const (
	DefaultTol = 1e-6
	MinTol     = 1e-9
	maxTol     = 1e-2
)

// Settings specify what to compute. Only Until or Times is needed.
type Settings struct {
	meanfield.Options

	// Tol bounds the errors of Beta, Rate and MeanX, relative to max(1, |value|); those of VarX and Firings are within
	// ten times it.
	// It lies in [1e-9, 1e-2]; 0 means [DefaultTol].
	Tol float64
	// DensitiesAt lists increasing times at which to keep the density of each type. Steps end at them.
	DensitiesAt []float64
	// Continuous keeps each β_i as a function of time, in [Solution.Beta]. That may take further passes, which change no row.
	Continuous bool
	// KeepTypesApart solves for every type even where symmetry makes some of them equal.
	KeepTypesApart bool

	// OnRow and OnDensities, if set, receive the rows and densities in order of time, once their error is known,
	// and the Solution does not keep them. An error from either ends the solve and is returned.
	OnRow       func(Row) error
	OnDensities func(Snapshot) error
}

// Check returns a *kolmogorov.InputError for the first value of the model or the settings that [Solve] rejects before it starts.
func (s Settings) Check(model Model) error {
	_, err := s.resolve(model)
	return err
}

// resolve checks the settings, fills in their defaults and returns the configuration, before the symmetry reduction.
func (s Settings) resolve(model Model) (*solveConfig, error) {
	grid, err := s.Resolve(model.TypeCount())
	if err != nil {
		return nil, err
	}
	s.Tol = cmp.Or(s.Tol, DefaultTol)
	if !(s.Tol >= MinTol && s.Tol <= maxTol) {
		return nil, fault.NewFloatError("tol", s.Tol, "a tolerance from 1e-9 to 1e-2")
	}
	if err := cmp.Or(model.Check(), stimulus.CheckSigned(model.Stimuli, model.TypeCount(), s.Until), grid.CheckWithin("density-at", s.DensitiesAt)); err != nil {
		return nil, err
	}
	groups, err := newTypeGroups(model, s.Until-s.Start)
	return &solveConfig{model: model, settings: s, grid: grid, duration: s.Until - s.Start, groups: groups}, err
}
