package integrate

import "github.com/elephant-rmf/rmf/internal/kernel"

// A System is an equation y′ = f(t, y) in the form that a [Stepper] integrates. [ODE] implements it for a function.
//
// A large System processes its state in ranges, on any number of threads, and calls [Stage.CombineRange] after each.
// The Stepper then forms that range of the next stage while it is still in the cache.
type System interface {
	// Evaluate sets Dst = StateWeight·Y + Scale·f(T, Y), and combines every index once. An error ends the step.
	Evaluate(stage *Stage) error
	// CombineStages combines every index of Y once, without evaluating f.
	CombineStages(stage *Stage)
	// MeasureError returns the norm of the error estimate e of a step between two states. Above 1, the step is rejected.
	MeasureError(kind EstimateKind, e, from, to []float64) float64
}

// An EstimateKind says what an error estimate covers.
type EstimateKind int

const (
	// EmbeddedEstimate is the difference from the lower-order solution, for the whole state.
	EmbeddedEstimate EstimateKind = iota
	// OutputEstimate is the error that the first [Stepper.OutputCount] components accumulate in one relaxation time.
	OutputEstimate
	// TaylorEstimate is the remainder that an [Expansion] estimates.
	TaylorEstimate
)

// A Stage requests one pass of a [System] over the state. Dst and Y do not overlap.
type Stage struct {
	Dst, Y                []float64
	T, StateWeight, Scale float64

	// CombineRange computes sum = Σ weights · vectors, over the first termCount entries.
	sum       []float64
	termCount int
	weights   [stageCount + 1]float64
	vectors   [stageCount + 1][]float64
}

// CombineRange must be called once Dst[lo:hi] is written. Calls on disjoint ranges may run concurrently.
func (s *Stage) CombineRange(lo, hi int) {
	if s.termCount > 0 {
		kernel.Combine(s.sum, s.weights[:s.termCount], s.vectors[:s.termCount], lo, hi)
	}
}

// setSum makes the next pass compute sum = Σ weights · vectors.
func (s *Stage) setSum(sum, weights []float64, vectors ...[]float64) {
	s.sum, s.termCount = sum, 0
	for i, weight := range weights {
		s.addTerm(weight, vectors[i])
	}
}

// addTerm adds weight·vector to that sum.
func (s *Stage) addTerm(weight float64, vector []float64) {
	s.weights[s.termCount], s.vectors[s.termCount] = weight, vector
	s.termCount++
}
