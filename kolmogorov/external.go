package kolmogorov

import (
	"fmt"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/internal/fault"
)

// An externalInput holds the inputs that do not come from β: the constant η, the stimuli and any prescribed network input.
type externalInput struct {
	rate        []float64 // by class, at the time of the last update
	peak        []float64 // by class, the maximum of η plus the stimuli
	segmentPeak []float64 // the same within the current segment

	eta        []float64
	sources    []source
	prescribed func(input []float64, t float64)
}

// A source is a stimulus and its current piece.
type source struct {
	Shape
	piece   Piece
	classes []int // none means all
}

func newExternalInput(c *classes, prescribed func(input []float64, t float64)) externalInput {
	d := externalInput{prescribed: prescribed}
	for _, p := range c.parameters {
		d.eta = append(d.eta, p.Eta)
	}
	for _, stimulus := range c.Stimuli {
		d.sources = append(d.sources, source{Shape: stimulus.Shape, classes: stimulus.Types})
	}
	d.rate, d.peak = slices.Clone(d.eta), slices.Clone(d.eta)
	for _, s := range d.sources {
		s.addTo(d.peak, s.Peak())
	}
	return d
}

func (s *source) addTo(rates []float64, rate float64) {
	if len(s.classes) == 0 {
		for class := range rates {
			rates[class] += rate
		}
	}
	for _, class := range s.classes {
		rates[class] += rate
	}
}

// enterSegment selects the pieces that begin at t, and returns the next breakpoint.
func (d *externalInput) enterSegment(t float64) float64 {
	end := math.Inf(1)
	for i := range d.sources {
		s := &d.sources[i]
		if t >= s.piece.End {
			s.piece = s.Piece(t)
		}
		end = min(end, s.piece.End)
	}
	return end
}

// update sets the rates at the time origin + clock, within the current pieces.
func (d *externalInput) update(origin, clock float64) error {
	switch {
	case d.prescribed != nil:
		d.prescribed(d.rate, origin+clock)
		for class, input := range d.rate {
			if !fault.IsNonNegative(input) {
				return fault.NewFloatError("NetworkInput", input, fmt.Sprintf("%s at t = %g", expectedRate, origin+clock)).WithIndex(class)
			}
			d.rate[class] = input + d.eta[class]
		}
	case len(d.sources) > 0:
		copy(d.rate, d.eta)
	}
	for i := range d.sources {
		if rate := d.sources[i].piece.RateAfter(origin, clock); rate != 0 {
			d.sources[i].addTo(d.rate, rate)
		}
	}
	return nil
}

// expand writes to series[n], for n >= 1, the coefficients of θⁿ in the rates at origin + clock + θ h.
func (d *externalInput) expand(series [][]float64, origin, clock, h float64) {
	var buffer [integrate.TaylorOrder]float64
	coefficients := buffer[:len(series)-1]
	for _, rates := range series[1:] {
		clear(rates)
	}
	for i := range d.sources {
		d.sources[i].piece.Expand(coefficients, origin, clock, h)
		for n, coefficient := range coefficients {
			if coefficient != 0 {
				d.sources[i].addTo(series[1+n], coefficient)
			}
		}
	}
}

// boundRates finds the largest rate of each class between two times within the current pieces.
func (d *externalInput) boundRates(from, to float64) {
	d.segmentPeak = append(d.segmentPeak[:0], d.eta...)
	for i := range d.sources {
		d.sources[i].addTo(d.segmentPeak, d.sources[i].piece.Max(from, to))
	}
}

// hasInput reports whether a class receives any external input between those times.
func (d *externalInput) hasInput(class int) bool {
	return d.prescribed != nil || d.segmentPeak[class] > 0
}

// isInputZero reports whether no class does.
func (d *externalInput) isInputZero() bool {
	return d.prescribed == nil && slices.Max(d.segmentPeak) == 0
}

// isLinear reports whether the rates are linear in time within the current pieces.
func (d *externalInput) isLinear() bool {
	return d.prescribed == nil && math.IsInf(d.computeMaxStep(), 1)
}

// computeMaxStep returns a step that cannot skip a cycle of a sine.
func (d *externalInput) computeMaxStep() float64 {
	maxStep := math.Inf(1)
	for _, s := range d.sources {
		maxStep = min(maxStep, s.piece.Period()/4)
	}
	return maxStep
}
