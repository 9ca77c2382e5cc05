package spiking

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

// A thinningState holds the rate of a neuron's candidates. Only the candidates of its current version are valid.
type thinningState struct {
	bound   float32
	version uint32
}

// simulateJumps simulates the pure jump process for a time h exactly, by thinning. Each neuron has candidates at the
// rate of its own bound, and fires at one with probability ν(X) / bound.
func (e *engine) simulateJumps(h float64) {
	e.stepLength = h
	e.queue.reset()
	if e.inputGroups != nil {
		e.beginGroups()
		defer e.endGroups()
	} else {
		e.beginSparseInputs()
		defer e.endSparseInputs()
	}
	for e.queue.sort(h); e.addWork(16); {
		switch c, found := e.queue.pop(); {
		case !found:
			return
		case c.version != e.thinning[c.neuron].version:
		case e.inputGroups != nil:
			e.applyGroupCandidate(int(c.neuron), c.time)
		default:
			e.applySparseCandidate(int(c.neuron), c.time)
		}
	}
}

// scheduleCandidates sets the bounds of the neurons in [first, end), with the margin of level, and samples their
// candidates after time now.
func (e *engine) scheduleCandidates(m *neuronModel, first, end int, now float64, level int) {
	for e.version++; first < end && e.addWork(min(end-first, batchSize)); first += batchSize {
		potentials, bounds := e.potentials[first:min(end, first+batchSize)], m.intensity.getWindowBounds(level)
		mask := consumeHazards(&e.hazards, e.thinning[first:], potentials, m.intensity.lattice, bounds, e.version, e.stepLength-now)
		for ; mask != 0; mask &= mask - 1 {
			k := bits.TrailingZeros64(mask)
			state := &e.thinning[first+k]
			if state.bound == unknownBound {
				state.bound = e.computeBound(m, first+k, level)
			}
			e.sampleCandidate(first+k, now, float64(state.bound), &e.hazards[k])
		}
	}
}

// computeBound returns a bound on ν within the margin of level around the potential of neuron i. Where the table has
// none, a neuron of a sparse network gets no margin.
func (e *engine) computeBound(m *neuronModel, i, level int) float32 {
	x := e.potentials[i]
	if bound := m.intensity.findWindowBound(x, level); bound != unknownBound {
		return bound
	}
	rate := e.computeIntensity(m, x)
	if e.inputGroups != nil {
		return m.intensity.sampleBound(x, level)
	}
	e.pending[i] = noMargin
	return roundUpBound(rate)
}

// rescheduleCandidate discards the candidates of neuron i, and samples one under a new bound.
func (e *engine) rescheduleCandidate(i int, now float64, bound float32) {
	e.version++
	e.thinning[i] = thinningState{bound, e.version}
	e.sampleCandidate(i, now, float64(bound), &e.hazards[0])
}

// sampleCandidate gives neuron i the first point after time now of a Poisson process with the given rate, if it lies
// within the step. remaining is an exponential variate. It is memoryless, so what is left of it serves the next call.
func (e *engine) sampleCandidate(i int, now, rate float64, remaining *float64) {
	if hazard := float64(rate * (e.stepLength - now)); hazard <= *remaining {
		*remaining -= hazard
		return
	}
	e.queue.push(candidate{min(now+*remaining/rate, e.stepLength), int32(i), e.thinning[i].version})
	*remaining = e.stream.Exp()
}

// recordReset records a spike of the jump phase. diffuseNeurons needs only the last one of each neuron, so the list is
// compacted when it exceeds twice the neuron count.
func (e *engine) recordReset(i int, now float64) {
	if len(e.resets) > 2*len(e.potentials)+1024 {
		slices.SortFunc(e.resets, func(a, b reset) int { return cmp.Or(a.neuron-b.neuron, cmp.Compare(b.time, a.time)) })
		e.resets = slices.CompactFunc(e.resets, func(a, b reset) bool { return a.neuron == b.neuron })
	}
	e.resets = append(e.resets, reset{neuron: i, time: now - e.stepLength/2})
	e.recordSpike(i, e.t+now)
}

// recordSpike counts a spike, and ends a run whose firing rate × duration exceeds maxFiringCount.
func (e *engine) recordSpike(i int, t float64) {
	e.firingCounts[uint32(i)/uint32(e.size)]++
	if e.onSpike != nil {
		e.onSpike(e.startTime+t, i)
	}
	if e.burst.spikeCount++; e.burst.spikeCount < 1<<16+16*len(e.potentials) {
		return
	}
	rate := float64(e.burst.spikeCount) / float64(len(e.potentials)) / math.Abs(t-e.burst.startTime) // spikes of narrow peaks are unordered
	if e.burst.startTime, e.burst.spikeCount = t, 0; rate*e.duration > maxFiringCount {
		cause := fmt.Sprintf("each neuron fires at rate %.3g, and (rate x until) may be at most 1e9", rate)
		e.recordError(&vlasov.BlowUpError{T: e.startTime + t, Cause: cause})
	}
}
