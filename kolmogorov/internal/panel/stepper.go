package panel

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/internal/workerpool"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/statespace"
)

const (
	stageCount = integrate.RosenbrockStageCount
	// MinBeta is the β down to which the steps control its relative error; they do so below relativeBeta.
	MinBeta, relativeBeta = 1e-12, 1e-2
	// The limits of the local error in units of Tol, and of the ratio of consecutive steps.
	errorFactor, maxStepGrowth = 3, 2
	// roundingError is the level below which the error estimate of a step is noise.
	roundingError = 1e-12
)

var tableau = integrate.NewRodas5P()

// A Class is the parameters of neurons that share one law.
type Class struct {
	Threshold func(s int) int // the largest v that does not fire; constant for s <= 0, and non-decreasing
	Phi       []float64       // φ(1), φ(2), ...; the last entry holds for all larger v
	Gamma, P  float64
	Initial   statespace.Law
}

// A Problem is a network of classes, and the accuracy of its solution.
type Problem struct {
	Classes []Class
	Network *coupling.Graph
	// ExternalRates returns the external input rate of each class at a time, and ExternalSlopes its derivative.
	ExternalRates, ExternalSlopes func(t float64) []float64
	// FiringBound bounds the number of firings of a neuron from now to the end. It may be lowered between steps.
	FiringBound float64
	// Tol scales the local errors of the steps, of the panels and of the truncation.
	Tol  float64
	Pool *workerpool.Pool
	// CheckMemory is called with the size of the state in bytes before each step. An error ends the step.
	CheckMemory func(bytes int64) error
}

// An Observable is a number that the state carries for each class.
type Observable int

// The observables.
const (
	Beta Observable = iota
	MeanV
	MeanS
	PositiveS // E[S⁺]
	Firings   // ∫β
	Lost
	topMass      // the probability of the top levels
	lumpedExcess // the part of E[V] above the top levels
	observableCount
)

type observables [observableCount]float64

func (o *observables) addScaled(scale float64, other *observables) {
	for q, value := range other {
		o[q] += scale * value
	}
}

type class struct {
	Class
	*Stepper
	populations []*population
	levelTables map[int]*levelTable // by threshold

	observables [vectorCount]observables // those of the stages are of their whole increments
	inputSteps  [stageCount]float64      // the multiple of inputResponse in each increment
	// The current stage: its argument and its source as combinations of the vectors, and the rates.
	argumentWeights, sourceWeights [trial]float64
	rates                          levelRates
	errorRatio                     float64
	isContained                    bool // the trial step stays within the truncated space
}

// A Stepper is the [integrate.Method] Rodas5P for a [Problem]. Its clock starts at 0.
type Stepper struct {
	Problem
	integrate.Stats
	// MaxStep limits the size of the next step.
	MaxStep float64

	classes          []*class
	t, end, stepSize float64
	controller       integrate.Controller

	// The ratios of width to position: of a panel of m, of one that contains initial atoms, and of a panel of the tail.
	panelGrowth, atomGrowth, tailGrowth float64
	// The closed last panel is less accurate than the others, so a new one follows before it holds this much mass.
	maxLastPanelMass float64
	bases            basisCache

	tasks   []task
	windows []*window
	size    int // of the state
	bytes   int64

	couplingMatrix *mat.Dense // I − diag(β(inputResponse)) W
	couplingLU     mat.LU
	betas          []float64 // workspace, by class
}

var _ integrate.Method = (*Stepper)(nil)

// NewStepper returns a stepper at the initial laws, whose first step is at most firstStep.
func NewStepper(problem Problem, firstStep float64) (*Stepper, error) {
	classCount, refinement := len(problem.Classes), problem.Tol/1e-8
	s := &Stepper{Problem: problem, MaxStep: math.Inf(1), stepSize: firstStep, bases: basisCache{}}
	s.panelGrowth = min(0.93*math.Pow(refinement, 0.1), 2)
	s.atomGrowth, s.tailGrowth = s.panelGrowth/4, s.panelGrowth/3
	s.maxLastPanelMass = min(0.35*math.Cbrt(refinement), 3)
	s.couplingMatrix, s.betas = mat.NewDense(classCount, classCount, nil), make([]float64, classCount)
	for _, parameters := range problem.Classes {
		c := &class{Class: parameters, Stepper: s, levelTables: map[int]*levelTable{}}
		var byParity [2][]statespace.Atom
		for x, probability := range c.Initial.All() {
			parity := (x.K + x.S) % 2
			byParity[parity] = append(byParity[parity], statespace.Atom{State: x, P: probability})
			threshold := c.Threshold(x.S)
			top := max(threshold+1, len(c.Phi))
			atom := observables{MeanV: float64(x.V), MeanS: float64(x.S), PositiveS: float64(max(x.S, 0))}
			if x.V > threshold {
				atom[Beta] = c.Phi[min(x.V, len(c.Phi))-1]
			}
			if x.V >= top {
				atom[topMass], atom[lumpedExcess] = 1, float64(x.V-top)
			}
			c.observables[state].addScaled(probability, &atom)
		}
		c.observables[state][Lost] = max(1-c.Initial.Mass(), 0)
		for _, atoms := range byParity {
			if len(atoms) > 0 {
				c.populations = append(c.populations, c.newPopulation(atoms))
			}
		}
		s.addTasks(c)
		if err := s.CheckMemory(s.bytes); err != nil {
			return nil, err
		}
		s.classes = append(s.classes, c)
	}
	return s, nil
}

// Time returns the clock at the state.
func (s *Stepper) Time() float64 { return s.t }

// Size returns the number of unknowns.
func (s *Stepper) Size() int { return s.size }

// RestartAt implements [integrate.Method].
func (s *Stepper) RestartAt(t float64) { s.t = t }

// TryStep implements [integrate.Method].
func (s *Stepper) TryStep(ctx context.Context, stop float64) (end float64, err error) {
	for ; ; s.Rejected++ {
		if err := s.extend(); err != nil {
			return 0, err
		}
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if s.end, err = integrate.ClampStepEnd(s.t, min(s.stepSize, s.MaxStep), stop); err != nil {
			return 0, err
		}
		h := s.end - s.t
		s.computeStages(h)
		s.runTasks(len(s.classes), func(_, n int) { s.classes[n].estimateStepError(h) })
		errorRatio, isContained := 0.0, true
		for _, c := range s.classes {
			errorRatio, isContained = max(errorRatio, c.errorRatio), isContained && c.isContained
		}
		next, isAccurate := s.controller.AdaptStep(h, errorRatio, 5)
		if !isAccurate || isContained {
			s.stepSize = min(next, maxStepGrowth*h)
		}
		if isAccurate && isContained {
			return s.end, nil
		}
	}
}

// estimateStepError estimates the local error of the trial step and, if that is acceptable, checks the truncation.
func (c *class) estimateStepError(h float64) {
	const errorVector = trial - 1
	beta := max(c.observables[state][Beta], c.observables[trial][Beta], MinBeta)
	norm := 0.0
	for _, p := range c.populations {
		norm += p.measureError(errorVector)
	}
	// On steps that span many firings, most of the error is at the front in s, and diffuses away before β sees it.
	norm /= min(max(math.Sqrt(h*beta/2), 1), 10)
	norm = max(norm, math.Abs(c.observables[errorVector][Beta])/max(min(beta/relativeBeta, 1), beta))
	norm = max(norm, math.Abs(c.observables[errorVector][MeanV])/(10*max(c.observables[trial][MeanV], 1)))
	// The embedded estimate is ten times less conservative on steps that resolve the relaxation of v.
	stiffness := h * (c.rates.input + c.Gamma + slices.Max(c.Phi)) / 1.2
	norm *= 1 + 10/(1+stiffness*stiffness*stiffness*stiffness)
	c.errorRatio, c.isContained = norm/(errorFactor*c.Tol+roundingError), true
	for _, p := range c.populations {
		c.isContained = c.errorRatio <= 1 && p.checkTruncation(h) && c.isContained
	}
}

// extend makes the extensions of the truncated space that the last trial step has called for.
func (s *Stepper) extend() error {
	hasGrown := false
	for _, c := range s.classes {
		for _, p := range c.populations {
			hasGrown = p.extend() || hasGrown
		}
	}
	if hasGrown {
		s.tasks, s.windows, s.size, s.bytes = nil, nil, 0, 0
		for _, c := range s.classes {
			s.addTasks(c)
		}
	}
	return s.CheckMemory(2 * s.bytes) // the replaced vectors last until the next garbage collection
}

// CommitStep implements [integrate.Method].
func (s *Stepper) CommitStep() {
	for _, t := range s.tasks {
		if vectors := &t.strip.vectors; t.rows[0].offset == 0 {
			vectors[state], vectors[trial] = vectors[trial], vectors[state]
		}
	}
	for _, c := range s.classes {
		c.observables[state] = c.observables[trial]
	}
	s.t = s.end
	s.Accepted++
}

// GetValues returns an observable of a class at the start and the end of the trial step.
func (s *Stepper) GetValues(q Observable, class int) (before, after float64) {
	return s.classes[class].observables[state][q], s.classes[class].observables[trial][q]
}

// InterpolateSum returns offset + Σ_j weights[j] q_(class+j) over the trial step; without weights, q of one class.
func (s *Stepper) InterpolateSum(q Observable, class int, weights []float64, offset float64) integrate.Interpolant {
	if weights == nil {
		weights = []float64{1}
	}
	value := offset
	var increments [stageCount]float64
	for j, weight := range weights {
		o := &s.classes[class+j].observables
		value += weight * o[state][q]
		for stage := range increments {
			increments[stage] += weight * o[firstStage+stage][q]
		}
	}
	return tableau.Interpolate(s.t, s.end-s.t, value, &increments)
}
