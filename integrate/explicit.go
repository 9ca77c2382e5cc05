package integrate

import (
	"cmp"
	"context"
	"math"

	"github.com/elephant-rmf/rmf/internal/pages"
)

// VectorCount is the maximum number of copies of the state that a [Stepper] holds.
const VectorCount = stageCount + 3

// The roles of a Stepper's vectors.
const (
	current    = 0               // the state where the step starts
	firstStage = 1               // its first stage; the other stage derivatives follow
	scratch    = VectorCount - 2 // intermediate sums
	result     = VectorCount - 1 // the state where the step ends
)

// A method is one of the two that a Stepper switches between.
type method int

const (
	tsitouras method = iota
	ketcheson
)

// A Stepper is the explicit [Method] for a [System].
type Stepper struct {
	// SpectralDiscRadius r, if above 0, states that the eigenvalues of ∂f/∂y that limit the step lie in |z + r| <= r.
	// Steps then stay within the stability region. It may change between steps.
	SpectralDiscRadius float64
	// MaxStep, if above 0, is the maximum step size. It may change between steps.
	MaxStep float64
	// MaxClassicalStep is the longest step that may use the classical method of order 4, which estimates only the error
	// of the outputs. It is tried after a restart, where the stop or MaxStep shortens the step. It may change between steps.
	MaxClassicalStep float64
	// OutputCount, if above 0, is the number of leading components that need an [Interpolant]. They are interpolated
	// through several steps, and their true local error is controlled. It may change at a [Stepper.RestartAt].
	OutputCount int
	// StateControl applies to the other components. It may change between steps.
	StateControl ErrorControl
	// Expand, if set, replaces both Runge-Kutta methods and their dense output. OutputCount must then be 0.
	Expand Expansion
	// Stats count the work so far.
	Stats Stats

	system  System
	slab    []float64 // holds the vectors
	vectors [VectorCount][]float64
	stage   Stage
	control Controller
	history history
	methodSelector

	start, end     float64 // of the trial step; equal if there is none
	proposedStep   float64
	hasDerivative  bool    // vectors[firstStage] holds f
	eulerStep      float64 // if not 0, vectors[firstStage] holds an Euler step of a sixth of this size
	isClassical    bool    // the trial step used that method
	classicalDelay int     // steps until it is tried again
	err            error   // the first that an evaluation of the trial step returned
}

// ErrorControl is how a [Stepper] controls the components that are not outputs. Less control allows longer steps.
type ErrorControl int

const (
	// FullControl bounds their embedded error estimate.
	FullControl ErrorControl = iota
	// RelaxedControl bounds a tenth of that estimate, which is about their true error.
	RelaxedControl
	// OutputOnlyControl also allows the low-storage method, which has no estimate for them.
	// It requires a SpectralDiscRadius.
	OutputOnlyControl
)

// NewStepper returns a Stepper at time t with a copy of the state y. Its first trial step has size h.
func NewStepper(system System, t float64, y []float64, h float64) *Stepper {
	s := &Stepper{system: system, start: t, end: t, proposedStep: h}
	s.resizeVectors(len(y))
	copy(s.vectors[current], y)
	return s
}

// Time returns the time of the state.
func (s *Stepper) Time() float64 { return s.start }

// State returns the committed state. It is valid until the next call that changes the Stepper.
func (s *Stepper) State() []float64 { return s.vectors[current] }

// TrialState returns the state at the end of the trial step.
func (s *Stepper) TrialState() []float64 { return s.vectors[result] }

// IsLowStorage reports whether the trial step used a method without an error estimate for the whole state.
func (s *Stepper) IsLowStorage() bool { return s.method == ketcheson || s.isClassical }

// TryStep implements [Method]. It fails with the error of the context or of the system, or a [*StepError].
func (s *Stepper) TryStep(ctx context.Context, stop float64) (end float64, err error) {
	s.discardTrial()
	for {
		s.selectMethod()
		h := s.selectStepSize()
		if end, err = ClampStepEnd(s.start, h, stop); err != nil {
			return s.start, err
		}
		s.err = nil
		relativeError := s.computeStep(end, math.Nextafter(stop, s.start))
		if err := cmp.Or(ctx.Err(), s.err); err != nil {
			s.hasDerivative, s.eulerStep = false, 0
			return s.start, err
		}
		if s.isClassical || s.adaptStep(h, end, relativeError) {
			s.end = end
			return end, nil
		}
		s.Stats.Rejected++
	}
}

// discardTrial counts a step that was not committed as rejected.
func (s *Stepper) discardTrial() {
	if s.end > s.start {
		s.proposedStep, s.end, s.eulerStep = s.end-s.start, s.start, 0
		s.Stats.Rejected++
	}
}

// RestartAt implements [Method].
func (s *Stepper) RestartAt(t float64) {
	s.RestartAtKink(t)
	s.hasDerivative, s.eulerStep = false, 0
}

// RestartAtKink is [Stepper.RestartAt] for an f that is continuous there. It keeps the last value of f.
func (s *Stepper) RestartAtKink(t float64) {
	s.discardTrial()
	s.start, s.end = t, t
	s.history.count, s.methodSelector = 0, methodSelector{}
}

// Resize replaces the state with one of n components, which move writes in full.
// The output components must keep their meaning.
func (s *Stepper) Resize(n int, move func(dst, src []float64)) {
	s.discardTrial()
	old, slab := s.vectors[current], s.slab
	if n > cap(old) { // so that two whole sets of vectors never take memory at once
		for _, unused := range s.vectors[current+1:] {
			pages.Release(unused[:cap(unused)])
		}
	}
	s.resizeVectors(n)
	if move(s.vectors[scratch], old); len(s.slab) != len(slab) {
		pages.Release(slab)
	}
	s.swap(current, scratch)
	s.hasDerivative, s.eulerStep = false, 0
}

// Release returns the memory of the state to the system. The Stepper must not be used afterwards.
func (s *Stepper) Release() { pages.Release(s.slab) }

// CommitStep implements [Method].
func (s *Stepper) CommitStep() {
	if s.end == s.start {
		return
	}
	s.start = s.end
	s.Stats.Accepted++
	s.swap(current, result)
	if s.hasDerivative = !s.IsLowStorage(); s.hasDerivative {
		s.swap(firstStage, firstStage+stageCount-1)
	}
	if s.OutputCount > 0 && !s.isClassical {
		s.history.commit()
	}
}

// computeStep takes a step to end, with no stage later than latest, and returns its error relative to the tolerance.
func (s *Stepper) computeStep(end, latest float64) float64 {
	switch {
	case s.Expand != nil:
		return s.computeTaylorStep(end)
	case s.method == ketcheson:
		return s.computeKetchesonStep(end, latest)
	case s.tryClassicalStep(end, latest):
		return 0
	}
	return s.computeTsitourasStep(end, latest)
}

// combineStages forms the sum that the stage holds, without an evaluation.
func (s *Stepper) combineStages() {
	s.stage.Y = s.vectors[current]
	s.system.CombineStages(&s.stage)
	s.stage.termCount = 0
}

// evaluate sets dst = stateWeight·y + scale·f(t, y), and forms the sum that the stage holds, if any.
func (s *Stepper) evaluate(dst []float64, t float64, y []float64, stateWeight, scale float64) {
	stage := &s.stage
	stage.Dst, stage.Y, stage.T, stage.StateWeight, stage.Scale = dst, y, t, stateWeight, scale
	if s.err == nil {
		s.err = s.system.Evaluate(stage)
	}
	stage.termCount = 0
	s.Stats.Evaluations++
}

func (s *Stepper) swap(i, j int) { s.vectors[i], s.vectors[j] = s.vectors[j], s.vectors[i] }

// resizeVectors gives every vector the length n. Their contents are then undefined, and the old vectors remain valid.
func (s *Stepper) resizeVectors(n int) {
	if old := cap(s.vectors[current]); old < n {
		capacity := n
		if old > 0 { // it grows, and will again
			capacity += max(n/3, min(n, 1<<21))
		}
		capacity = (capacity+511)&^511 + 40 // keeps the vectors aligned, and out of each other's cache sets
		s.slab = pages.Make[float64](VectorCount * capacity)
		for i := range s.vectors {
			s.vectors[i] = s.slab[i*capacity : i*capacity : (i+1)*capacity]
		}
	}
	for i := range s.vectors {
		s.vectors[i] = s.vectors[i][:n]
	}
}
