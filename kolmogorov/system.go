package kolmogorov

import (
	"cmp"
	"context"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/internal/workerpool"
	"github.com/elephant-rmf/rmf/statespace"
)

const (
	taskSize     = 2000  // floats in a task
	parallelSize = 14000 // floats from which an evaluation takes longer than a barrier
)

// A stateSpace is a truncation of the states of all classes, with the forward equations on it.
// The laws follow the observables in the state of a [system].
type stateSpace interface {
	// measureLawError returns the norm of the laws' embedded error estimate e, in units of probability.
	measureLawError(e, from []float64) float64
	// measureBoundaryFlux writes, by class, the rate at which truncation alters the law at the end of the trial step.
	measureBoundaryFlux(flux []float64)
	// reindex moves the state to a truncation that fits it. It first applies change, if that is not nil.
	reindex(change lawChange) error
	// setStepLimits configures the stepper after a step of size h that ended at segmentTime; h is 0 in a new segment.
	setStepLimits(segmentTime, h float64, allowsLowStorage bool)
	// boundError returns a bound on the global error after the trial step of a first pass; +Inf if it has none.
	boundError(step interval) errorEstimate
}

// A jointSpace is a stateSpace that holds the joint law of (v, s, k), and takes Runge-Kutta steps.
type jointSpace interface {
	stateSpace
	// evaluate computes the system's stage for the laws and the observables, and records the input rates.
	// It calls combineTask for each of the system's taskRanges.
	evaluate()
	// visitLaws calls visit with the atoms of each class, possibly concurrently.
	visitLaws(visit func(class int, atoms []statespace.Atom))
}

// A lawChange rewrites the atoms of a class.
type lawChange func(class int, atoms []statespace.Atom) []statespace.Atom

// A system is the forward equations as an [integrate.System], and their explicit integration in one pass.
type system struct {
	*pass
	*classes
	ctx  context.Context
	pool *workerpool.Pool

	space      stateSpace
	joint      jointSpace  // the same, or nil
	output     denseOutput // of the trial step
	rates      rateBounds
	external   externalInput
	norm       norm
	truncation truncation
	scaling    scaling
	stepper    *integrate.Stepper

	// The argument of the tasks, and a task as a value, so that a step does not allocate.
	stage           *integrate.Stage
	combineTaskFunc func(worker, task int)
	taskRanges      [][2]int // of the state

	size               int       // of the state; 0 before the first index
	origin             float64   // the time at which the stepper's clock reads 0
	lastActiveTime     float64   // at which some β or external input was not negligible
	input              []float64 // by class, the total input rate in the last stage
	previousRate       []float64 // by class, the external rate before the last breakpoint
	roughness          []float64 // by class: see computeMaxClassicalStep
	isStabilityLimited bool      // a step of this segment has been
	lawCount           int       // of the law times that the pass has reached
}

// rateBounds describe the firing rates of all classes. The state space sets them.
type rateBounds struct {
	max, minPositive float64
	lumped           float64 // the lowest on a lumped level
	isMonotone       bool    // φ never falls with v, so a leak never makes a neuron more excitable
	// firesWithoutInput says that a neuron may reach a firing state with no input.
	firesWithoutInput bool
}

func newSystem(p *pass) *system {
	shared := p.solver
	s := &system{pass: p, classes: shared.classes, ctx: shared.ctx, pool: shared.pool, origin: shared.Start}
	s.external = newExternalInput(s.classes, shared.NetworkInput)
	allocateByClass(s.classCount(), &s.input, &s.roughness)
	s.scaling, s.lastActiveTime = newScaling(s.classes), s.origin
	s.norm, s.truncation = s.newNorm(p.tol), newTruncation(s)
	s.combineTaskFunc = s.combineTask
	firstStep := 0.02
	switch {
	case !shared.usesGeneralSpace && shared.hasMarginalForm():
		s.space, firstStep = newMarginalSpace(s), 0.2
	case s.isExtended || shared.usesGeneralSpace:
		s.space = newGeneralSpace(s)
	default:
		s.space = newPackedSpace(s)
	}
	s.stepper = integrate.NewStepper(s, 0, s.computeInitialObservables(), firstStep/cmp.Or(s.rates.max, 1))
	if marginal, ok := s.space.(*marginalSpace); ok {
		s.stepper.Expand, s.output = marginal.expand, marginal
	} else {
		s.joint, s.stepper.OutputCount, s.output = s.space.(jointSpace), s.outputCount(), stepOutput{s.stepper, s.paddedClassCount}
	}
	return s
}

// runTasks calls body for each of count tasks, on the worker pool if the state is large. The tasks do not depend on
// the number of threads, and partial sums are added in a fixed order, so no result does.
func (s *system) runTasks(count int, body func(worker, task int)) {
	if s.size >= parallelSize {
		s.pool.Run(count, body)
		return
	}
	for task := range count {
		body(0, task)
	}
}

// computeInputRate returns a⁺ for a class, after an update of the external input.
func (s *system) computeInputRate(class int, y []float64) float64 {
	if s.external.prescribed != nil {
		return s.external.rate[class]
	}
	return s.external.rate[class] + s.scaling.network.Input(class, y) // β is the first observable
}

// Evaluate implements [integrate.System].
func (s *system) Evaluate(stage *integrate.Stage) error {
	if err := s.ctx.Err(); err != nil { // a whole step of a huge state takes seconds
		return err
	}
	if err := s.external.update(s.origin, stage.T); err != nil {
		return err
	}
	s.norm.isCurrent = false
	for q := range int(observableCount) { // the padding
		clear(stage.Dst[q*s.paddedClassCount+s.classCount() : (q+1)*s.paddedClassCount])
	}
	s.stage = stage
	s.joint.evaluate()
	stage.CombineRange(0, s.outputCount())
	return nil
}

// CombineStages implements [integrate.System].
func (s *system) CombineStages(stage *integrate.Stage) {
	s.stage = stage
	s.runTasks(len(s.taskRanges), s.combineTaskFunc)
	stage.CombineRange(0, s.outputCount())
}

func (s *system) combineTask(_, task int) {
	s.stage.CombineRange(s.taskRanges[task][0], s.taskRanges[task][1])
}

// assignTasks partitions the chunks of a state, which follow its observables and each other, into tasks.
// It sets the size of the state.
func (s *system) assignTasks[Chunk any](chunks []Chunk, countFloats func(Chunk) int) (tasks [][]Chunk) {
	s.size, s.taskRanges = s.outputCount(), s.taskRanges[:0]
	first, start := 0, s.size
	for i, chunk := range chunks {
		if s.size += countFloats(chunk); s.size-start >= taskSize || i == len(chunks)-1 {
			tasks, s.taskRanges = append(tasks, chunks[first:i+1]), append(s.taskRanges, [2]int{start, s.size})
			first, start = i+1, s.size
		}
	}
	return tasks
}

// reindex moves the state to a new truncation, after applying change if that is not nil.
func (s *system) reindex(change lawChange) error {
	err := s.space.reindex(change)
	s.truncation.stepCount, s.truncation.elapsed = 0, 0
	s.solver.solution.Stats.Unknowns = max(s.solver.solution.Stats.Unknowns, s.size)
	return err
}

// checkMemoryLimit returns an error if a state of floatCount components would exceed the memory limit.
func (s *system) checkMemoryLimit(floatCount int) error {
	const vectorCount = integrate.VectorCount + 4 // the old and new indexes take about as much as four vectors
	return s.checkMemory(int64(floatCount)*8*vectorCount, s.origin+s.stepper.Time())
}

// checkConstantRate rejects a total rate of leaving a state that needs too many steps. It names the key that contributes most.
func (s *system) checkConstantRate(total, firing, forgetting float64) error {
	key := "gamma"
	if 3*firing >= total {
		key = "phi"
	} else if 3*forgetting >= total {
		key = "forgetting"
	}
	return checkStepCount(key, total, s.solver.Until-s.origin-s.stepper.Time(), maxStiffness)
}
