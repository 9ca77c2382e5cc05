// Package finitesize predicts how a network of M neurons of each type differs from its mean field:
//
//	E[x] = x + x_c1/M + O(1/M²),   Var[x] = x_var/M + O(1/M²).
//
// One [Solve] gives the coefficients for all M, and [Expansion.Predict] evaluates them where the expansion is valid.
// It covers the base Elephant model.
//
// One neuron of type i has the law P_i + q_i/M, and two distinct neurons have the covariance g_ij/M. With the
// generator L_i of the forward equations, its part D for one input, the inflow F by firing and the firing rates λ,
//
//	R_ij  = Σ_k w_ik λᵀ g_kj + w_ij u_jᵀ + ½ c_ij (D P_j)ᵀ,
//	g_ij′ = L_i g_ij + g_ij L_jᵀ + D P_i R_ij + (D P_j R_ji)ᵀ,
//	q_i′  = L_i q_i + D (R_iiᵀ + P_i Σ_j w_ij λ·q_j),
//	m_i′  = L_i m_i + F P_i − β_i P_i,
//
// where m is the covariance of a neuron's state with its firing count. Particles have u = λ∘P − βP and c = 0.
// Replicas have u = FP − βP and c_ij = Σ_k β_k (w_ik w_jk + δ_ij (f_ik (1 − f_ik) − w_ik)), with f = w − ⌊w⌋.
//
// The solver stores g_ij = B_i C_ij B_jᵀ, with about a dozen columns in each basis B_i.
package finitesize

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

const (
	// DefaultTol is the tolerance of a solve that sets none.
	DefaultTol = 1e-3
	// MaxTypeCount bounds the types of a network that does not decouple into modes, as a ring of identical types
	// does. Time and memory grow with the square of that number.
	MaxTypeCount = 200

	minTol, maxTol = 1e-6, 1e-2
	maxStiffness   = 1e7 // bounds fastest rate × duration, to which the number of steps is proportional
)

// A System is a finite system whose limit is the mean field.
type System int

// The systems, as package ensemble simulates them.
const (
	Replicas  System = iota // M copies of the network, each spike going to a random copy; M = 1 is the network itself
	Particles               // independent inputs at the rate that the empirical mean intensities give
)

// Settings say what to compute. Only Until or Times is required.
type Settings struct {
	meanfield.Options
	System System
	// Tol sets the error of each coefficient: at most 3 Tol times its largest magnitude in the run.
	// It lies in [1e-6, 1e-2]; 0 means [DefaultTol].
	Tol float64
}

// A Row holds the expansions for one type, or for the mean over types, at one time.
type Row struct {
	T    float64
	Type int // or [kolmogorov.AllTypes]
	// Beta is the mean firing intensity, and Firings the count per neuron since the start.
	Beta, Firings Expansion
}

// Stats count the work of a solve.
type Stats struct {
	Passes             int // integrations from the start to the end
	Accepted, Rejected int // steps of the last pass
	Rank               int // the largest of any basis
}

// A Solution is the result of [Solve].
type Solution struct {
	Rows []Row // ordered by time, then type
	// Error estimates the largest global error, on the scale of [Settings.Tol].
	Error float64
	Stats Stats
}

// Check returns a [*kolmogorov.InputError] for the first value of the model or the settings that [Solve] rejects.
func (s Settings) Check(model kolmogorov.Model) error {
	_, _, err := s.resolve(model)
	return err
}

// resolve checks the settings and fills in their defaults.
func (s *Settings) resolve(model kolmogorov.Model) (grid meanfield.Grid, modes *decomposition, err error) {
	if grid, err = s.Resolve(model.TypeCount()); err != nil {
		return grid, nil, err
	}
	if s.Tol = cmp.Or(s.Tol, DefaultTol); !(s.Tol >= minTol && s.Tol <= maxTol) {
		return grid, nil, fault.NewFloatError("correction-tol", s.Tol, "a tolerance from 1e-6 to 1e-2")
	}
	if s.System != Replicas && s.System != Particles {
		return grid, nil, fault.NewIntError("correction", int(s.System), "replicas or particles")
	}
	if err := model.Check(s.Until); err != nil {
		return grid, nil, err
	}
	if key := model.FindExtension(); key != "" {
		return grid, nil, &fault.Input{Field: key, Expected: "the base model for the 1/M correction: " +
			"no forgetting, spontaneous firing or negative weight, the reset leak, and phi as one list"}
	}
	modes = decompose(model)
	if count := modes.model.TypeCount(); count > MaxTypeCount {
		return grid, nil, &fault.Input{Field: "network", Expected: fmt.Sprintf(
			"at most %d types for the 1/M correction, not %d; only a ring or periodic lattice of identical types may be larger", MaxTypeCount, count)}
	}
	if rate := boundTotalRate(modes.model); rate*(s.Until-s.Start) > maxStiffness {
		return grid, nil, fault.NewFloatError("until", s.Until, fmt.Sprintf(
			"(fastest rate x duration) of at most 1e7 for the 1/M correction, but the rate is %g", rate))
	}
	return grid, modes, nil
}

// boundTotalRate returns a bound on a + γ + φ.
func boundTotalRate(model kolmogorov.Model) (bound float64) {
	for i := range model.TypeCount() {
		rate := model.Type(i).Eta + model.Type(i).Gamma + (1+model.Network.Strength(i))*model.MaxPhi()
		for _, stimulus := range model.Stimuli {
			if len(stimulus.Types) == 0 || slices.Contains(stimulus.Types, i) {
				rate += stimulus.Shape.Peak()
			}
		}
		bound = max(bound, rate)
	}
	return bound
}
