package spiking

import (
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
)

// A segment is a range of consecutive types with the same parameters and stimuli. Its neurons move in batches.
type segment struct {
	*neuronModel
	first, end int     // its neurons
	stimuli    []int   // indices in the model's stimuli
	input      float64 // their sum in the middle of the current diffusion phase
}

// buildSegments partitions the types into segments.
func (e *engine) buildSegments() {
	stimuliByType := make([][]int, e.typeCount)
	for k, s := range e.model.Stimuli {
		for _, c := range s.Types {
			stimuliByType[c] = append(stimuliByType[c], k)
		}
		for c := 0; len(s.Types) == 0 && c < e.typeCount; c++ {
			stimuliByType[c] = append(stimuliByType[c], k)
		}
	}
	for c, stimuli := range stimuliByType {
		if m := e.getNeuronModel(c); c == 0 || m != e.getNeuronModel(c-1) || !slices.Equal(stimuli, stimuliByType[c-1]) {
			e.segments = append(e.segments, &segment{neuronModel: m, first: c * e.size, stimuli: stimuli})
		}
		last := e.segments[len(e.segments)-1]
		last.end, e.segmentsByType = (c+1)*e.size, append(e.segmentsByType, last)
	}
	e.pieces = make([]stimulus.Piece, len(e.model.Stimuli))
}

// findSegment returns the segment of neuron i.
func (e *engine) findSegment(i int) *segment {
	if len(e.segments) == 1 {
		return e.segments[0]
	}
	return e.segmentsByType[int32(i)/int32(e.size)]
}

// resetClock sets the time and the stimuli to the start of a run.
func (e *engine) resetClock() {
	e.t = 0
	for k, s := range e.model.Stimuli {
		e.pieces[k] = s.Shape.Piece(e.startTime)
	}
}

// updatePieces selects the piece of each stimulus that follows the current time, and returns the first breakpoint.
func (e *engine) updatePieces() (breakpoint float64) {
	breakpoint = math.Inf(1)
	for k, s := range e.model.Stimuli {
		for e.pieces[k].End-e.startTime <= e.t {
			e.pieces[k] = s.Shape.Piece(e.pieces[k].End)
		}
		breakpoint = min(breakpoint, e.pieces[k].End-e.startTime)
	}
	return breakpoint
}

// computeStimulusRate returns the increase of Λ by the current pieces up to time end: the highest angular frequency,
// plus the largest magnitude times the sensitivity of its neuron model.
func (e *engine) computeStimulusRate(sensitivities []float64, end float64) (rate float64) {
	for _, s := range e.segments {
		magnitude, frequency := 0.0, 0.0
		for _, k := range s.stimuli {
			p, from, to := e.pieces[k], e.startTime+e.t, e.startTime+end
			magnitude, frequency = magnitude+max(p.Max(from, to), -p.Min(from, to)), max(frequency, 2*math.Pi/p.Period())
		}
		rate = max(rate, 2*frequency+magnitude*sensitivities[s.modelIndex])
	}
	return rate
}
