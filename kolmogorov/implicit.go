package kolmogorov

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/kolmogorov/internal/panel"
)

const (
	// maxSmallBetaSteps is the number of steps that a first pass may spend on the onset of a β below panel.MinBeta.
	maxSmallBetaSteps = 200
	// Without external input, a β that decays below minUndrivenBeta is taken to become extinct.
	minUndrivenBeta = 1e-4
)

// errSmallBeta ends a first implicit pass in which a β needs the relative accuracy of the explicit method.
var errSmallBeta = errors.New("kolmogorov: beta is too small for the implicit method")

// panelObservables are the observables of a [panel.Stepper]. E[K] is its initial value plus the firings.
var panelObservables = [lost + 1]panel.Observable{
	beta: panel.Beta, meanV: panel.MeanV, meanS: panel.MeanS, positiveS: panel.PositiveS,
	meanK: panel.Firings, firings: panel.Firings, lost: panel.Lost,
}

// An implicitSystem is the integration of one pass by package panel. It is also the dense output of its trial step.
type implicitSystem struct {
	*pass
	*classes
	stepper  *panel.Stepper
	external externalInput
	origin   float64 // the time at which the stepper's clock reads 0
	time     float64 // at the start of the step

	initial, y     []float64 // the observables at the start, and at a checkpoint
	slopes         []float64 // by class, of the external rate
	maxFiringRate  float64   // of one neuron, in the long run
	maxGrowthRate  float64   // of a small β
	smallBetaSteps int
}

// integrateImplicitly runs a pass by the implicit method. A first pass reports nothing, since only the next one
// estimates its error. If it finds the method unsuitable, the solve changes to the explicit one.
func (p *pass) integrateImplicitly() error {
	if p.reference == nil {
		p.maxError.ratio = math.Inf(1)
	}
	system, err := newImplicitSystem(p)
	if err == nil {
		err = system.integrate()
	}
	if !errors.Is(err, errSmallBeta) {
		return err
	}
	s := p.solver
	if err := checkStiffness(s.model, s.Until-s.Start, maxStiffness); err != nil {
		return err
	}
	s.solution.isImplicit, *p = false, *s.newPass(p.tol, nil, p.allowedRatio)
	return newSystem(p).integrate()
}

// computeImplicitTol converts the local tolerance of a pass. The method's global error is at most about a twentieth
// of its local tolerance, but a loose tolerance would reach the widest panels, which all passes would then share.
func (p *pass) computeImplicitTol() float64 {
	return 10 * p.tol * min(1, math.Pow(1e-6/p.solver.Tol, 0.6))
}

func newImplicitSystem(p *pass) (s *implicitSystem, err error) {
	shared := p.solver
	s = &implicitSystem{pass: p, classes: shared.classes, origin: shared.Start, time: shared.Start}
	s.external, s.slopes = newExternalInput(s.classes, nil), make([]float64, s.classCount())
	s.initial, s.y = s.computeInitialObservables(), make([]float64, s.outputCount())
	maxFiringRate, maxInput := s.boundRates()
	maxPhi := s.model.MaxPhi()
	s.maxFiringRate = maxFiringRate
	problem := panel.Problem{
		Network: s.Network, ExternalRates: s.computeExternalRates, ExternalSlopes: s.computeExternalSlopes,
		FiringBound: s.boundFirings(shared.Start), Tol: p.computeImplicitTol(), Pool: shared.pool,
		CheckMemory: func(bytes int64) error { return p.checkMemory(bytes, s.time) },
	}
	maxRate := maxInput + maxPhi
	for class, parameters := range s.parameters {
		phi := s.model.TypePhi(class).Values
		if len(phi) == 0 {
			phi = []float64{1}
		}
		problem.Classes = append(problem.Classes, panel.Class{
			Threshold: parameters.Alpha.Threshold, Phi: phi, Gamma: parameters.Gamma, P: parameters.P, Initial: s.classes.initial[class],
		})
		maxRate, s.maxGrowthRate = max(maxRate, parameters.Gamma), max(s.maxGrowthRate, s.Network.Strength(class)*maxPhi)
	}
	s.stepper, err = panel.NewStepper(problem, 0.01/maxRate)
	return s, err
}

// boundFirings returns a number of firings that almost no neuron exceeds from the time t to the end.
func (s *implicitSystem) boundFirings(t float64) float64 {
	mean := s.maxFiringRate * max(s.solver.Until-t, 0)
	return mean + 8*math.Sqrt(mean) + 30
}

func (s *implicitSystem) computeExternalRates(clock float64) []float64 {
	_ = s.external.update(s.origin, clock) // only a prescribed input can be invalid
	return s.external.rate
}

func (s *implicitSystem) computeExternalSlopes(clock float64) []float64 {
	s.external.expand([][]float64{1: s.slopes}, s.origin, clock, 1)
	return s.slopes
}

// integrate runs the pass as a sequence of segments between the breakpoints of the stimuli.
func (s *implicitSystem) integrate() error {
	stats, stepper := &s.solver.solution.Stats, s.stepper
	defer func() {
		stats.addSteps(stepper.Stats)
		stats.Unknowns = max(stats.Unknowns, stepper.Size())
	}()
	for s.origin < s.solver.Until {
		stop := min(s.external.enterSegment(s.origin), s.solver.Until)
		s.external.boundRates(s.origin, stop)
		for stepper.RestartAt(0); stepper.Time() < stop-s.origin; stepper.CommitStep() {
			if err := s.takeStep(stop); err != nil {
				return err
			}
		}
		s.origin = stop
	}
	return nil
}

// takeStep computes, records and reports one step of the segment that ends at stop.
func (s *implicitSystem) takeStep(stop float64) error {
	stepper, from := s.stepper, s.stepper.Time()
	s.time = s.origin + from
	stepper.FiringBound = s.boundFirings(s.time)
	stepper.MaxStep = min(stepper.MaxStep, s.external.computeMaxStep())
	if s.isRefinement() { // refine the steps that a breakpoint sets, too; a checkpoint spans half a step
		refinement := math.Pow(s.tol/s.reference.tol, 0.2)
		stepper.MaxStep = min(stepper.MaxStep, max(2*s.reference.getNext().stepSize*refinement, 0x1p-40*from))
	}
	end, err := stepper.TryStep(s.solver.ctx, stop-s.origin)
	if err != nil {
		return shiftStepError(err, s.origin)
	}
	if err := s.checkSmallBetas(); err != nil {
		return err
	}
	// The midpoint is a checkpoint too: on a stiff step the dense output can be less accurate than the ends.
	middle := (from + end) / 2
	for _, half := range [...]interval{{s.origin, from, middle, stop}, {s.origin, middle, end, stop}} {
		for q := range lost + 1 {
			for class := range s.classCount() {
				interpolant := s.interpolate(q, class, nil, half.end)
				s.column(s.y, q)[class] = interpolant.At(half.end)
			}
		}
		for class, mass := range s.column(s.y, lost) {
			s.maxError.update(errorEstimate{(mass - s.column(s.initial, lost)[class]) / s.solver.Tol, beta, class, half.endTime()})
		}
		s.checkpoints.record(half, checkpoint{}, s.y, s.column(s.y, lumpedExcess)) // zeros: there are no truncation weights
		if err := s.report(half, s); err != nil {
			return err
		}
	}
	return nil
}

// checkSmallBetas handles a β whose relative error the steps do not control. While one rises it may be a perturbation that
// grows, which a long implicit step would damp, so the next step resolves the fastest possible growth.
// One that decays, or stays small for long, ends a first pass.
func (s *implicitSystem) checkSmallBetas() error {
	minBeta, isOnset := panel.MinBeta, false
	if s.external.isInputZero() {
		minBeta = minUndrivenBeta
	}
	for class := range s.classCount() {
		before, after := s.stepper.GetValues(panel.Beta, class)
		if after < min(before, minBeta) && before > 0 && s.reference == nil {
			return errSmallBeta
		}
		isOnset = isOnset || after != 0 && after < panel.MinBeta
	}
	if s.stepper.MaxStep = math.Inf(1); isOnset {
		if s.smallBetaSteps++; s.smallBetaSteps > maxSmallBetaSteps && s.reference == nil {
			return errSmallBeta
		}
		s.stepper.MaxStep = 0.5 / s.maxGrowthRate
	}
	return nil
}

func (s *implicitSystem) isPolynomial() bool { return true }

func (s *implicitSystem) interpolate(q observable, class int, weights []float64, _ float64) integrate.Interpolant {
	offset := 0.0
	if q == meanK {
		offset = s.column(s.initial, meanK)[class]
		if weights != nil {
			offset = floats.Dot(weights, s.column(s.initial, meanK)[class:][:len(weights)])
		}
	}
	return s.stepper.InterpolateSum(panelObservables[q], class, weights, offset)
}
