package particle

import (
	"cmp"
	"fmt"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/internal/pages"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/statespace"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

const (
	// generalNeuronBytes is the memory of a generalNeuron and its two entries of the active set.
	generalNeuronBytes = 5*8 + 8
	// maxEventRate and maxPotential keep the sum of all rates finite, and v from overflowing.
	maxEventRate = 1e290
	maxPotential = 1 << 62
)

// A generalSampler is Gillespie's direct method for the transitions that a model declares, with 64-bit states.
// It samples a neuron by composition and rejection over the buckets of the active set, so the cost of an event is
// independent of the number of neurons.
type generalSampler struct {
	runState
	dynamics []*dynamics // by type
	neurons  []generalNeuron
	active   activeSet // the neurons with eventRate > 0
	clock    eventClock
	peaks    []peakTotals // by series
	err      error        // the first invalid rate or potential

	_ [64]byte // prevents false sharing with the sampler of another thread
}

// A generalNeuron is a state with the results of [dynamics.computeRates].
type generalNeuron struct {
	statespace.State
	eventRate, intensity float64
}

// peakTotals are the largest values of Σ v and Σ λ since they were last recounted, which set their rounding errors.
type peakTotals struct{ v, intensity float64 }

func newGeneralSampler(sys *system, dynamics []*dynamics) *generalSampler {
	g := &generalSampler{
		dynamics: dynamics, neurons: pages.Make[generalNeuron](sys.neuronCount + padding)[:sys.neuronCount],
		peaks: make([]peakTotals, sys.plan.SeriesCount, sys.plan.SeriesCount+padding),
	}
	g.runState = newRunState(sys, g)
	return g
}

func (g *generalSampler) getState(neuron int) statespace.State { return g.neurons[neuron].State }
func (g *generalSampler) getIntensity(neuron int) float64      { return g.neurons[neuron].intensity }
func (g *generalSampler) hasEvents() bool                      { return g.active.sumRates() > 0 }

func (g *generalSampler) begin() error {
	g.active.reset(g.neuronCount, nil)
	clear(g.peaks)
	err := g.sampleInitialStates(func(from, to int, x statespace.State) {
		for neuron := from; neuron < to; neuron++ {
			g.neurons[neuron] = generalNeuron{}
			g.setState(neuron, g.findType(neuron), x)
		}
	})
	g.clock.restart(&g.runState)
	return cmp.Or(g.err, err)
}

func (g *generalSampler) advanceTo(end float64) error {
	for ; g.err == nil; g.work++ {
		if err := g.pollIfDue(); err != nil {
			return err
		}
		rate, isArrival := g.active.sumRates(), g.clock.setStop(&g.runState, end)
		isCandidate := g.clock.advance(rate)
		switch g.t = g.clock.getTime(g.plan.Start); {
		case isCandidate:
			g.clock.hazard = g.source.Exp()
			g.applyCandidate(rate)
		case isArrival:
			channel := kolmogorov.Excitation
			if g.arrivalHeap[0].source.isInhibitory {
				channel = kolmogorov.Inhibition
			}
			if neuron, err := g.popArrival(); err != nil {
				return err
			} else if neuron != noNeuron {
				g.receiveUnits(neuron, channel, 1)
			}
		default:
			g.removeRoundingErrors()
			return nil
		}
	}
	return g.err
}

// applyCandidate samples an active neuron, and then a sent unit, one of its intrinsic jumps, or a rejection.
func (g *generalSampler) applyCandidate(totalRate float64) {
	neuron, _, point := g.active.sampleNeuron(&g.source, totalRate)
	if neuron == noNeuron || point >= g.neurons[neuron].eventRate {
		return
	}
	typeIndex, x := g.findType(neuron), g.neurons[neuron]
	d := g.dynamics[typeIndex]
	if sendingRate := d.sendingWeight * x.intensity; point >= sendingRate {
		target, emitsSpike := d.selectJump(x.State, point-sendingRate)
		g.getTotals(typeIndex).recordMemoryStep(g.parameters[typeIndex], x.S, target.S, target.K-x.K)
		if g.setState(neuron, typeIndex, target); emitsSpike {
			g.emitSpike(neuron, typeIndex)
		}
	} else if point < g.routes[typeIndex].totalWeight*x.intensity {
		g.receiveUnits(g.sampleTarget(&g.routes[typeIndex]), kolmogorov.Excitation, 1)
	} else {
		g.receiveUnits(g.sampleTarget(&g.inhibitoryRoutes[typeIndex]), kolmogorov.Inhibition, 1)
	}
}

// emitSpike records the spike of a neuron that has jumped, and delivers its units. The next poll returns any error.
func (g *generalSampler) emitSpike(neuron, typeIndex int) {
	g.getTotals(typeIndex).firingCount++
	if g.keepsSpikes {
		g.recorder.AddSpike(g.t, typeIndex, neuron-typeIndex*g.size)
	}
	if g.plan.System != ensemble.Particles {
		_ = g.deliverByRoutes(&g.routes[typeIndex], func(target, unitCount int) { g.receiveUnits(target, kolmogorov.Excitation, unitCount) })
		_ = g.deliverByRoutes(&g.inhibitoryRoutes[typeIndex], func(target, unitCount int) { g.receiveUnits(target, kolmogorov.Inhibition, unitCount) })
	}
}

func (g *generalSampler) receiveUnits(neuron int, channel kolmogorov.Channel, unitCount int) {
	typeIndex := g.findType(neuron)
	g.setState(neuron, typeIndex, g.dynamics[typeIndex].applyUnits(g.neurons[neuron].State, channel, unitCount))
}

// setState moves a neuron to state x, and updates its rates, its bucket and the sums over potentials.
func (g *generalSampler) setState(neuron, typeIndex int, x statespace.State) {
	n, series := &g.neurons[neuron], min(typeIndex, len(g.totals)-1)
	eventRate, intensity := g.dynamics[typeIndex].computeRates(x)
	if !(eventRate <= maxEventRate) || x.V > maxPotential {
		g.err = cmp.Or(g.err, g.newRangeError(typeIndex, x.V))
		return
	}
	sums, peak := &g.totals[series], &g.peaks[series]
	if sums.recordChange(float64(x.V-n.V), n.intensity, intensity); sums.v > peak.v || sums.intensity > peak.intensity {
		*peak = peakTotals{max(peak.v, sums.v), max(peak.intensity, sums.intensity)}
	}
	if eventRate != n.eventRate {
		g.active.changeRate(neuron, n.eventRate, eventRate)
	}
	if x.V == 0 && n.V > 0 {
		g.lastReset = g.t
	}
	n.State, n.eventRate, n.intensity = x, eventRate, intensity
}

// newRangeError explains why a neuron of a type cannot have the potential v.
func (g *generalSampler) newRangeError(typeIndex, v int) error {
	if v > maxPotential {
		return &fault.Input{Field: "network", Expected: fmt.Sprintf("weights that keep v below 2^62, but v = %d at t = %g", v, g.t)}
	}
	phi := g.dynamics[typeIndex].phi
	expected := fmt.Sprintf("rates of at most %g, but phi is %g at v = %d", maxEventRate, phi.At(v), v)
	return cmp.Or(phi.CheckAt(v), error(&fault.Input{Field: "phi", Expected: expected}))
}

// removeRoundingErrors recounts the sums over potentials that huge terms have made inaccurate.
func (g *generalSampler) removeRoundingErrors() {
	for series := range g.totals {
		sums, peak := &g.totals[series], &g.peaks[series]
		if sums.aboveThresholdCount == 0 {
			sums.intensity, peak.intensity = 0, 0
		}
		if peak.v < 1<<53 && sums.intensity >= 1e-6*peak.intensity {
			continue
		}
		sums.v, sums.intensity = 0, 0
		for _, n := range g.neurons[series*g.neuronsPerSeries:][:g.neuronsPerSeries] {
			sums.v, sums.intensity = sums.v+float64(n.V), sums.intensity+n.intensity
		}
		*peak, g.work = peakTotals{sums.v, sums.intensity}, g.work+g.neuronsPerSeries
	}
}
