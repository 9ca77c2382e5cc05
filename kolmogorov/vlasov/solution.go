package vlasov

import (
	"fmt"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// AllTypes is the Type of a row that describes the mixture of all types.
const AllTypes = meanfield.AllTypes

// A Row describes one type, or the mixture of all types in equal proportions, at one time.
type Row struct {
	T    float64
	Type int // or [AllTypes]

	Beta    float64 // mean firing intensity E[ν(X)]
	Rate    float64 // firings per neuron and unit time since the previous row; Beta in the first
	Firings float64 // firings per neuron since the start

	MeanX, VarX float64 // the variance of a mixture includes the spread of the types' means

	Lost float64 // probability that has left the domain
}

// A Snapshot holds the density of each type at one time. After the start, types with equal parameters share one
// mesh, so their tables have the same points. At the start a point mass is shown as a Gaussian of negligible width.
type Snapshot struct {
	T         float64
	Densities []Density
}

// Stats count the work of a solve, over all its passes.
type Stats struct {
	Passes             int // integrations from the start to the end
	Accepted, Rejected int // steps
	Meshes             int
	Unknowns           int // the maximum size of the state
}

// A Solution is the result of [Solve].
type Solution struct {
	Rows      []Row                // ordered by time, then type; empty if [Settings.OnRow] took them
	Snapshots []Snapshot           // for [Settings.DensitiesAt]; empty if [Settings.OnDensities] took them
	Beta      meanfield.Trajectory // for [Settings.Continuous]
	// Error estimates the largest error of any type on the scale of [Settings.Tol]. It covers the rows, the
	// densities and Beta, and exceeds Tol only where rounding prevents refinement, by a factor
	// of at most 100. It is mainly the distance to a coarser solution, so the true error is usually several times less.
	Error float64
	Stats Stats
	final Row
}

// Final returns the mixture of all types at the last time.
func (s *Solution) Final() Row { return s.final }

// An AccuracyError says that the estimated error exceeds the tolerance after the last pass.
type AccuracyError = meanfield.AccuracyError

// A RoundingError says that at time T the rounding error exceeds every tolerance: the potentials cover too wide a Range,
// or the model has too narrow a feature.
type RoundingError struct{ T, Range, Tol float64 }

func (e *RoundingError) Error() string {
	return fmt.Sprintf("the rounding error exceeds tol = %.12g at t = %.6g, where the potentials have spread over a range of %.3g: "+
		"lower --until, or widen the narrowest peak of the drift", e.Tol, e.T, e.Range)
}

// A BlowUpError says that the solution could not be integrated past time T.
type BlowUpError struct {
	T     float64
	Cause string
}

func (e *BlowUpError) Error() string {
	return fmt.Sprintf("the solution blows up at t = %.6g: %s", e.T, e.Cause)
}
