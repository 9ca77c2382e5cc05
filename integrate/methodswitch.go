package integrate

import (
	"cmp"
	"math"
)

// stableDisc is the radius of the largest disc |z + r| <= r in each method's stability region.
var stableDisc = [...]float64{tsitouras: 1.7, ketcheson: 6}

// trialStepCounts is the number of steps after which a method's step size is known: Ketcheson's must refill the history.
var trialStepCounts = [...]int{tsitouras: 1, ketcheson: historyPointCount}

// A methodSelector chooses the method that covers more time for its cost. A method's step size is known only
// from its own steps, so the inactive method gets periodic trials, with exponential backoff.
type methodSelector struct {
	method           method
	stepCount        int     // with that method
	incumbentStep    float64 // during a trial, the proposed step of the method that it interrupts; else 0
	failedTrialCount int     // consecutive trials that kept the incumbent

	lastError, lastSize float64 // of the last step, if it was accepted
}

// computeStepLimit returns the maximum step size of a method.
func (s *Stepper) computeStepLimit(m method) float64 {
	maxStep, disc := cmp.Or(s.MaxStep, math.Inf(1)), stableDisc[m]
	if s.Expand != nil {
		disc = taylorStableDisc
	}
	if s.SpectralDiscRadius > 0 {
		return min(maxStep, disc/s.SpectralDiscRadius)
	}
	return maxStep
}

// estimateEfficiency returns the time that a method covers per unit of work, with steps of at most h.
// Work counts floats moved, and a fixed overhead for each stage. It is a model, so that no result depends on a timer.
func (s *Stepper) estimateEfficiency(m method, h float64) float64 {
	const perStage = 600
	n := float64(len(s.vectors[current]))
	work := [...]float64{tsitouras: 6 * (perStage + 3.2*n), ketcheson: 10 * (perStage + n)}
	return min(h, s.computeStepLimit(m)) / work[m]
}

// predictAlternateStep estimates the step size of the inactive method from the current step size h: 2h for
// Tsitouras, and (0.4 + 1.6 r²) h for SSPRK(10,4), where r is h over the Tsitouras stability limit.
func (s *Stepper) predictAlternateStep() float64 {
	h := min(s.proposedStep, s.computeStepLimit(s.method))
	if s.method == ketcheson {
		return 2 * h
	}
	stabilityFraction := h * s.SpectralDiscRadius / stableDisc[tsitouras]
	return h * (0.4 + 1.6*stabilityFraction*stabilityFraction)
}

// selectMethod begins or ends a trial, if one is due.
func (s *Stepper) selectMethod() {
	other := tsitouras + ketcheson - s.method
	switch {
	case s.StateControl != OutputOnlyControl || s.SpectralDiscRadius <= 0 || !s.history.isFull():
		if s.method == ketcheson {
			s.methodSelector = methodSelector{}
		}
	case s.incumbentStep > 0 && s.stepCount >= trialStepCounts[s.method]:
		if s.estimateEfficiency(s.method, s.proposedStep) > s.estimateEfficiency(other, s.incumbentStep) {
			s.methodSelector = methodSelector{method: s.method, failedTrialCount: 2}
		} else {
			s.proposedStep, s.methodSelector = s.incumbentStep, methodSelector{method: other, failedTrialCount: min(s.failedTrialCount+1, 5)}
		}
	case s.incumbentStep == 0 && s.stepCount >= 4<<s.failedTrialCount && s.estimateEfficiency(other, s.predictAlternateStep()) > s.estimateEfficiency(s.method, s.proposedStep):
		s.proposedStep = min(s.proposedStep, s.computeStepLimit(s.method))
		s.method, s.stepCount, s.incumbentStep = other, 0, s.proposedStep
		if other == ketcheson {
			s.proposedStep *= 0.8
		}
	}
}

// selectStepSize returns the size of the next trial step.
func (s *Stepper) selectStepSize() float64 {
	h := min(s.proposedStep, s.computeStepLimit(s.method))
	if s.history.isFull() { // the interpolant is most accurate on equal steps
		h = min(h, 1.5*(s.history.times[historyPointCount-2]-s.history.times[historyPointCount-3]))
	}
	switch {
	case s.method == tsitouras:
	case s.eulerStep <= h && s.eulerStep > 0.92*h: // an unchanged step has its first stage already
		return s.eulerStep
	case h == s.computeStepLimit(ketcheson): // and it can stay unchanged while the limit drifts
		return 0.98 * h
	}
	return h
}

// adaptStep accepts or rejects a step of planned size h that ended at end, and proposes the next size.
func (s *Stepper) adaptStep(h, end, err float64) (accepted bool) {
	taken := end - s.start
	if s.lastSize > 0 { // an estimate that passes through 0 does not justify a longer step
		predicted, growth := 0.6*s.lastError, taken/s.lastSize
		for range s.Order() {
			predicted *= growth
		}
		err = max(err, min(predicted, 20*err, 0.9))
	}
	next, accepted := s.control.AdaptStep(taken, err, s.Order())
	if !accepted {
		s.proposedStep, s.eulerStep, s.lastSize = next, 0, 0
		return false
	}
	if taken < 0.99*h && next > taken { // shortened by the stop, so h remains valid
		next = max(next, s.proposedStep)
	}
	s.proposedStep, s.lastError, s.lastSize = next, err, taken
	s.stepCount++
	return true
}
