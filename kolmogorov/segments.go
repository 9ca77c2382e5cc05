package kolmogorov

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/integrate"
)

// integrate runs the pass as a sequence of segments between the breakpoints of the stimuli and the times of laws.
// The stepper's clock restarts with each segment, so a pulse at t = 1e8 is resolved like one at 0.
func (s *system) integrate() error {
	defer s.stepper.Release()
	for t := s.solver.Start; ; {
		if err := s.reportLaws(t); err != nil {
			return err
		}
		if t == s.solver.Until {
			s.solver.solution.Stats.addSteps(s.stepper.Stats)
			return nil
		}
		stop, err := s.beginSegment(t)
		if err == nil {
			t, err = s.integrateSegment(stop)
		}
		if err != nil {
			return err
		}
	}
}

// beginSegment prepares the segment that starts at t, and returns its end.
func (s *system) beginSegment(t float64) (stop float64, err error) {
	lawStop, disableLumping := s.findLawStop(t)
	s.origin, stop = t, min(s.external.enterSegment(t), lawStop, s.solver.Until)
	s.external.boundRates(t, stop)
	s.previousRate = append(s.previousRate[:0], s.external.rate...)
	if err := s.external.update(t, 0); err != nil {
		return 0, err
	}
	if floats.EqualFunc(s.previousRate, s.external.rate, func(a, b float64) bool { return math.Abs(a-b) <= 1e-14*b }) {
		s.stepper.RestartAtKink(0)
	} else {
		s.stepper.RestartAt(0)
	}
	y := s.stepper.State()
	for class := range s.input {
		s.input[class] = s.computeInputRate(class, y)
	}
	s.norm.controlsLaws = s.lawCount < len(s.solver.LawsAt)
	if s.size == 0 {
		s.updateErrorScales(y, y)
	} else if disableLumping == s.truncation.disableLumping {
		return stop, nil
	}
	s.truncation.disableLumping = disableLumping
	return stop, s.reindex(nil)
}

// integrateSegment advances towards stop, and returns the time reached.
func (s *system) integrateSegment(stop float64) (float64, error) {
	length, isInputZero := stop-s.origin, s.external.isInputZero()
	for from, h := 0.0, 0.0; from < length; from = s.stepper.Time() {
		if !isInputZero {
			s.lastActiveTime = stop
		} else if s.isExtinct(from) {
			return stop, s.advanceAnalytically(from, stop)
		}
		if exponents := s.selectExponents(); exponents != nil {
			return min(s.origin+from, stop), s.rescale(exponents)
		}
		s.setStepLimits(from, h, length)
		end, err := s.stepper.TryStep(s.ctx, length)
		if err != nil {
			return 0, shiftStepError(err, s.origin)
		}
		h = end - from
		accepted, isReindexDue := s.truncation.checkLoss(s.origin+end, h)
		if accepted {
			if err := s.observeStep(interval{s.origin, from, end, stop}); err != nil {
				return 0, err
			}
			s.stepper.CommitStep()
		}
		if isReindexDue && s.stepper.Time() < s.solver.Until-s.origin {
			if err := s.reindex(nil); err != nil {
				return 0, err
			}
		}
	}
	return stop, nil
}

// shiftStepError converts the time in an [integrate.StepError] from a clock that reads 0 at origin.
func shiftStepError(err error, origin float64) error {
	if stalled, ok := errors.AsType[*integrate.StepError](err); ok {
		stalled.T += origin
	}
	return err
}

// setStepLimits configures the next step, after one of size h that ended at segmentTime in a segment of the given length.
func (s *system) setStepLimits(segmentTime, h, length float64) {
	stepper, allowsLowStorage := s.stepper, true
	stepper.StateControl, stepper.MaxStep = integrate.FullControl, s.external.computeMaxStep()
	if s.isRefinement() { // refine the steps that stability or a breakpoint sets, too, and never lower the order
		coarse := s.reference.getNext()
		stepper.MaxStep = min(stepper.MaxStep, max(coarse.stepSize*math.Pow(s.tol/s.reference.tol, 1/float64(stepper.Order())), 0x1p-40*segmentTime))
		allowsLowStorage = coarse.isLowStorage
	}
	s.space.setStepLimits(segmentTime, h, allowsLowStorage)
	if h == 0 {
		stepper.MaxClassicalStep = indicator(allowsLowStorage) * s.computeMaxClassicalStep(length)
	}
}

// computeMaxClassicalStep returns the longest step in a new segment whose errors beyond the estimate are negligible,
// or 0 if the segment needs several of them. With the fastest rate r, the laws accumulate an error of order (hr)⁴.
// An input a with the slope a′ adds the relative error (h² a′ (a + γ + φ)/2a)²/200 to β and its dense output.
// The dense output also has an absolute error of up to φ (h² a′)²/64, where the mass is concentrated below the threshold.
// The input must be linear, since the estimate does not include the error of its quadrature.
func (s *system) computeMaxClassicalStep(length float64) float64 {
	maxStep := math.Sqrt(math.Sqrt(6*s.norm.tol)) / (2 * s.stepper.SpectralDiscRadius)
	if !(length <= 4*maxStep) || s.joint == nil || !s.external.isLinear() {
		return 0
	}
	s.external.expand([][]float64{1: s.roughness}, s.origin, 0, 1)
	maxRoughness := 0.0
	for class, slope := range s.roughness {
		input := max(s.input[class]+slope*length/2, minErrorScale)
		s.roughness[class] = math.Abs(slope) * (input + s.parameters[class].Gamma + s.rates.max) / (2 * input)
		sensitivity := s.rates.max / max(1, s.stepper.State()[class]) // of β to probability, relative to its bound
		maxRoughness = max(maxRoughness, s.roughness[class], math.Abs(slope)*math.Sqrt(4*max(1, sensitivity)))
	}
	return min(maxStep, math.Sqrt(math.Sqrt(100*s.norm.tol)/maxRoughness))
}

// selectControl allows the low-storage method once stability, and not the error of the laws, limits the step size h.
func (s *system) selectControl(discRadius, h float64, allowsLowStorage bool) {
	s.stepper.SpectralDiscRadius = discRadius
	s.isStabilityLimited = h > 0 && (s.isStabilityLimited || h*discRadius > 1.5)
	switch {
	case s.norm.controlsLaws:
	case allowsLowStorage && (s.isStabilityLimited || s.isRefinement()):
		s.stepper.StateControl = integrate.OutputOnlyControl
	case h > 0:
		s.stepper.StateControl = integrate.RelaxedControl
	}
}

// observeStep records and reports the trial step.
func (s *system) observeStep(step interval) error {
	y := s.stepper.TrialState()
	point := checkpoint{isLowStorage: s.stepper.IsLowStorage()}
	s.checkpoints.record(step, point, y, s.truncation.advanceSensitivity(step.end-step.from, y))
	if s.reference == nil && s.isWithinTolerance() {
		if h := step.end - step.from; point.isLowStorage && h <= s.stepper.MaxClassicalStep {
			for class, roughness := range s.roughness { // the part of that error that accumulates
				s.norm.localError[class] += (h * h * roughness) * (h * h * roughness) / 1000 * s.norm.after[class]
			}
		}
		estimate := s.space.boundError(step)
		s.maxError.update(estimate)
		// Shorter steps as the bound approaches the tolerance cost less than further passes.
		if target := s.tol * min(max(2.4-2.5*estimate.ratio, 0.1), 1); s.isWithinTolerance() {
			s.norm.tol = min(max(target, 0.85*s.norm.tol), 1.02*s.norm.tol)
		} else {
			s.norm.tol = s.tol
		}
	}
	if err := s.checkMemoryLimit(s.size); err != nil {
		return err
	}
	return s.report(step, s.output)
}
