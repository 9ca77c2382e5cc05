package vlasov

import (
	"fmt"
	"math"
	"slices"
)

const (
	// maxUnproductiveSteps bounds the steps that rounding noise makes negligible, or rejects at random.
	maxUnproductiveSteps = 1000
	// A pass has stalled if stallWork steps of one element, about a second's work, advance it by less than
	// minRelativeAdvance of the time since the last breakpoint, and of the time scale.
	stallWork, minRelativeAdvance = 500_000, 0.02
)

// A progressMonitor counts the work of a pass that does not advance it.
type progressMonitor struct {
	tinyStepCount, remeshCount int
	// The attempted steps so far, and their elements since the elapsed time windowStart.
	attemptCount, work int
	windowStart        float64
}

// checkProgress counts a trial step to the elapsed time end, which could not pass stop, and fails if the pass has stalled.
func (p *refinementPass) checkProgress(end, stop float64) error {
	m, elementCount, timeScale := &p.progressMonitor, 0, math.Inf(1)
	if p.output.isRoundoffDominated = slices.ContainsFunc(p.systems, (*system).isRoundoffDominated); p.output.isRoundoffDominated {
		if end < stop && end-p.getElapsedTime() < 1e-6*(p.getElapsedTime()-p.segment.start) {
			m.tinyStepCount++
		}
		if m.tinyStepCount > maxUnproductiveSteps || p.stepper.Rejected-m.remeshCount > maxUnproductiveSteps+p.stepper.Accepted/4 {
			return p.newStepFailure("")
		}
	}
	for _, s := range p.systems {
		elementCount, timeScale = max(elementCount, len(s.elements)), min(timeScale, s.timeScale)
	}
	attemptCount := p.stepper.Accepted + p.stepper.Rejected
	m.work, m.attemptCount = m.work+elementCount*(attemptCount-m.attemptCount), attemptCount
	if m.work < stallWork {
		return nil
	}
	if advance := p.getElapsedTime() - m.windowStart; advance <= minRelativeAdvance*min(timeScale, p.getElapsedTime()-p.segment.start) {
		return p.newStepFailure(fmt.Sprintf("the step size is %.3g on %d elements, and t no longer advances", end-p.getElapsedTime(), elementCount))
	}
	m.work, m.windowStart = 0, p.getElapsedTime()
	return nil
}

// isRoundoffDominated reports whether the domain is so wide, or an element so narrow, that rounding alone can reject a step.
func (s *system) isRoundoffDominated() bool {
	return rounding*max(s.width(), s.diffusionLength/s.minWidth) > s.tolerances.step
}

// newStepFailure returns a RoundingError if rounding exceeds the step tolerance, and otherwise a BlowUpError.
func (p *refinementPass) newStepFailure(cause string) error {
	if n := slices.IndexFunc(p.systems, (*system).isRoundoffDominated); n >= 0 {
		return p.systems[n].newRoundingError()
	}
	return &BlowUpError{T: p.clockTime(), Cause: cause}
}

func (s *system) newRoundingError() error {
	return &RoundingError{T: s.clockTime(), Range: s.width(), Tol: s.settings.Tol}
}

// checkMoments fails if a variance is not finite, or if the terms of a mean cancel so far that their rounding exceeds
// the tolerances.
func (s *system) checkMoments() error {
	if slices.ContainsFunc(s.tails, func(w tailWeights) bool { return s.getElapsedTime() >= w.divergenceTime }) {
		return &BlowUpError{T: s.clockTime(), Cause: "the tail of the law diverges faster than it fires, so the variance is not finite"}
	}
	for n := 0; n < len(s.types) && s.isRoundoffDominated(); n++ {
		var magnitude float64
		y, l := s.stepper.State(s.blocks[n/int(s.lanes)].index), n%int(s.lanes)
		for j, x := range s.x {
			magnitude += math.Abs(x * s.selectNode(y, j)[l])
		}
		if rounding*magnitude > 1e3*s.tolerances.step*s.start[s.types[n]].value.scale(colMean) {
			return s.newRoundingError()
		}
	}
	return nil
}
