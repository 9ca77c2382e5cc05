package spiking

import (
	"math"
	"slices"
)

// A stage is a time interval with a constant step. It starts at the end of the previous stage.
type stage struct{ end, step float64 }

// A schedule determines the steps of a run.
type schedule struct {
	// stages have increasing steps, so that a fast initial transient does not limit the step of the whole run. The last
	// stage ends at +Inf.
	stages []stage
	// A stimulus adds its rate of change divided by factor to the inverse step. With no sensitivities it does not.
	factor        float64
	sensitivities []float64 // by neuron model: the increase of Λ per unit of stimulus
}

func newFixedSchedule(step float64) schedule { return schedule{stages: []stage{{math.Inf(1), step}}} }

// selectStep returns the end of the next interval with a constant step, which is at most t, and that step.
func (e *engine) selectStep(s schedule, t float64) (end, step float64) {
	current := s.stages[slices.IndexFunc(s.stages, func(s stage) bool { return e.t < s.end })]
	end, step = min(t, current.end, e.updatePieces()), current.step
	if len(e.pieces) > 0 && s.sensitivities != nil {
		step = 1 / (1/step + e.computeStimulusRate(s.sensitivities, end)/s.factor)
	}
	return end, step
}

// countSteps returns the approximate number of steps of a run. It overwrites the engine's time.
func (e *engine) countSteps(s schedule) (count float64) {
	for e.resetClock(); e.t < e.duration && count <= maxSteps; {
		end, step := e.selectStep(s, e.duration)
		count, e.t = count+max(1, (end-e.t)/step), end
	}
	return count
}

// followSchedule advances to time t with the schedule's steps.
func (e *engine) followSchedule(s schedule, t float64) {
	for e.t < t && e.err == nil {
		e.advanceTo(e.selectStep(s, t))
	}
}

// approachTime advances to time t in geometrically decreasing steps. The error of the density near the reset point
// is proportional to the last step.
func (e *engine) approachTime(s schedule, t float64) {
	end, step := e.selectStep(s, t)
	for end < t && e.err == nil {
		e.advanceTo(end, step)
		end, step = e.selectStep(s, t)
	}
	for remaining := min(step, t-e.t); remaining > step/16; remaining /= 2 {
		e.followSchedule(s, t-remaining)
	}
	e.followSchedule(s, t)
}
