package spiking

import (
	"math"
	"unsafe"
)

// maxSparseLevel limits the margin in a sparse network to 256 cells of the finest intensity table.
const maxSparseLevel = 8 * levelsPerOctave

// sparseInputs is the state of the jump phase in a network of single neurons. A rate bound is valid while the pending
// input of its neuron is within the margin, so most inputs cost one addition and one comparison.
type sparseInputs struct {
	// pending is by neuron: the sum of the inputs that its potential does not include yet, or noMargin.
	pending []float32
	margin  float32
	level   int // of the margin, in the finest intensity table
	// Since the level was last reviewed: sums that exceeded the margin, rejected candidates, and neuron steps.
	overflowCount, rejectedCount, stepCount int
}

// noMargin is the pending input of a neuron whose bound holds only at its potential. Any input then overflows.
var noMargin = float32(math.NaN())

// toInput returns the value of a pending input, which is 0 for noMargin.
func toInput(pending float32) float64 {
	if sum := float64(pending); !math.IsNaN(sum) {
		return sum
	}
	return 0
}

func (e *engine) beginSparseInputs() {
	e.margin = float32(computeCellCount(e.level - levelsPerOctave*e.finestOctave))
	clear(e.pending)
	for _, s := range e.segments {
		s.level = max(0, e.level+levelsPerOctave*(s.intensity.octave-e.finestOctave))
		e.scheduleCandidates(s.neuronModel, s.first, s.end, 0, s.level)
	}
}

// endSparseInputs adds the pending inputs to the potentials, and selects the level that balances the costs of
// overflows and of rejected candidates.
func (e *engine) endSparseInputs() {
	potentials := e.potentials[:len(e.pending)]
	for i, pending := range e.pending {
		potentials[i] += toInput(pending)
	}
	if e.stepCount += len(potentials); e.stepCount < 256 {
		return
	}
	switch {
	case e.overflowCount > 8*e.rejectedCount+e.stepCount/16:
		e.level = min(e.level+levelsPerOctave, maxSparseLevel)
	case e.overflowCount > e.rejectedCount+e.stepCount/256:
		e.level = min(e.level+1, maxSparseLevel)
	case e.overflowCount < e.rejectedCount/8:
		e.level = max(e.level-1, 0)
	}
	e.overflowCount, e.rejectedCount, e.stepCount = 0, 0, 0
}

// restartMargin sets the potential of neuron i to x, with no pending input, and returns its rate bound.
func (e *engine) restartMargin(s *segment, i int, x float64) float32 {
	e.potentials[i], e.pending[i] = x, 0
	if bound := s.intensity.lookUpBound(s.intensity.windows[s.level], x); bound != unknownBound {
		return bound
	}
	return e.computeBound(s.neuronModel, i, s.level)
}

// prefetchCandidates starts to load the state of one upcoming candidate, and the synapses of an earlier one.
func (e *engine) prefetchCandidates() {
	if upcoming := e.queue.sorted[e.queue.next:]; len(upcoming) > 3 {
		i, start, weights := upcoming[3].neuron, e.starts[upcoming[1].neuron], (*float32)(nil)
		if e.sharedCount == 0 {
			weights = unsafe.SliceData(e.weights[start:])
		}
		prefetch(&e.potentials[i], &e.thinning[i], &e.starts[i], unsafe.SliceData(e.targets[start:]), weights)
	}
}

// applySparseCandidate handles a candidate in a sparse network.
func (e *engine) applySparseCandidate(i int, now float64) {
	e.prefetchCandidates()
	s, x, bound := e.findSegment(i), e.potentials[i]+toInput(e.pending[i]), e.thinning[i].bound
	if rate := e.computeIntensity(s.neuronModel, x); e.stream.Float64()*float64(bound) >= rate {
		e.rejectedCount++
		if (float64(bound)-rate)*(e.stepLength-now) > 1 { // more rejections are likely
			e.potentials[i], e.pending[i], bound = x, noMargin, roundUpBound(rate)
		}
		e.rescheduleCandidate(i, now, bound)
		return
	}
	e.recordReset(i, now)
	e.rescheduleCandidate(i, now, e.restartMargin(s, i, s.Reset))
	targets, weights := e.sliceOutputs(i)
	e.work += len(targets)
	for {
		k := deliverUntilOverflow(e.pending, targets, weights, e.margin)
		if k == len(targets) {
			return
		}
		target := int(targets[k])
		bound := e.restartMargin(e.findSegment(target), target, e.potentials[target]+toInput(e.pending[target])+float64(weights[k]))
		if state := &e.thinning[target]; bound > state.bound { // the increase adds an independent Poisson process
			e.sampleCandidate(target, now, float64(bound)-float64(state.bound), &e.hazards[0])
			state.bound = bound
		}
		e.overflowCount, targets, weights = e.overflowCount+1, targets[k+1:], weights[k+1:]
	}
}
