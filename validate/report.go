package validate

import "github.com/elephant-rmf/rmf/validate/spiking"

// A Verdict is the outcome of a check.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive" // nothing could be resolved; the check's Note says why
	Skipped      Verdict = "skipped"      // the statement does not hold for an extension of the model; the Note says which
	Information  Verdict = "info"         // a measurement with no bound to meet
)

// The names of the checks. A report omits those that do not apply to its model, unless they are [Skipped].
const (
	Mass        = "mass"
	Positivity  = "positivity"
	RateError   = "numerical error, rates"
	MeanError   = "numerical error, means"
	DirectError = "direct integration"
	TailError   = "relative error, tail"
	CurveOfLaws = "curve against laws"

	IdentityV         = "identity (4.7), E[V]"
	IdentityK         = "identity (4.8), E[K]"
	IdentityS         = "identity (4.9), E[S]"
	IdentityConserved = "conserved E[S/c_K]"
	IdentityMean      = "identity, mean"
	IdentityVariance  = "identity, variance"

	ParticleRates     = "particles, rates"
	ParticleMeans     = "particles, means"
	ParticleMixed     = "particles, mixed moments"
	ParticleDensity   = "particles, density"
	ParticleMarginals = "particles, marginals"
	Interacting       = "interacting particles"

	FixedPoint    = "fixed point (Thm 4.1)"
	Homogeneity   = "homogeneity (Prop 4.3)"
	ExtinctLaws   = "extinct laws (Thm 5.1)"
	StationaryLaw = "stationary law"

	ExternalCurve = "against the curve"
	// FiniteSize is the prefix of the name of each measurement of a finite system.
	FiniteSize        = "finite size, "
	FiniteCoefficient = FiniteSize + "1/M coefficient"
)

// A Check summarises many comparisons of one kind, over times, types and quantities.
type Check struct {
	Name    string
	Verdict Verdict
	// Measured and Allowed belong to the comparison with the largest ratio of the two, and Where names it.
	// They are NaN if there is none.
	Measured, Allowed float64
	Where             string
	// Comparisons counts them all, and Resolved those whose tolerance is small enough to support a pass.
	Comparisons, Resolved int
	// A Partial check covers only some of the time or of the states, and its Note says which.
	Partial bool
	Note    string
	// Series hold the comparisons of one type, [Report.PlottedType], for plots.
	Series []Series
}

// A Series holds one quantity of the solution and the values that it was compared with.
type Series struct {
	Name                     string
	X                        []float64 // times, or the values of a coordinate for a density
	Solution, Other, Allowed []float64
}

// A Report is the result of a validation.
type Report struct {
	Checks      []Check
	PlottedType int // the type that fires most, from 0

	// With [Settings.FiniteSize], one of these shows how finite systems approach the mean field.
	Finite []FiniteSystem            // Elephant
	Sparse []spiking.NetworkDistance // Vlasov
}

// Named returns the names of the checks that have the given verdict.
func (r *Report) Named(verdict Verdict) (names []string) {
	for _, check := range r.Checks {
		if check.Verdict == verdict {
			names = append(names, check.Name)
		}
	}
	return names
}

// Failed reports whether any check failed.
func (r *Report) Failed() bool { return len(r.Named(Fail)) > 0 }

// Check returns the check with the given name, or the zero Check if the report has none.
func (r *Report) Check(name string) Check {
	for _, check := range r.Checks {
		if check.Name == name {
			return check
		}
	}
	return Check{}
}
