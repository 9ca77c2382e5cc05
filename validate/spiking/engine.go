package spiking

import (
	"cmp"
	"fmt"
	"math"

	"github.com/elephant-rmf/rmf/internal/random"
	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

const (
	// maxPotential is the magnitude at which a potential is treated as infinite.
	maxPotential = 1e100
	// maxFiringCount bounds (firing rate × until), to which the cost of a run is proportional.
	maxFiringCount = 1e9
	// pollInterval is the work, in neurons or synapses visited, between two checks.
	pollInterval = 1 << 17
)

// A reset is a spike of the current jump phase.
type reset struct {
	neuron int
	time   float64 // from the middle of the phase
	x      float64 // the potential at the end of the phase
}

// An engine executes runs sequentially. A step of length h is a Strang splitting: diffusion for h/2, the exact pure
// jump process for h, and diffusion for h/2.
type engine struct {
	dynamics
	*Network
	pollRun func(t float64) error // called about once per millisecond; its error ends the run
	stream  random.Source
	err     error // the first error; once it is set, every loop ends early

	t            float64
	potentials   []float64 // by neuron; during a jump phase, minus its pending input or the offset of its input group
	firingCounts []float64 // by type, since the start
	onSpike      func(t float64, neuron int)

	segments       []*segment
	segmentsByType []*segment
	pieces         []stimulus.Piece // by stimulus: the current piece

	// The jump phase.
	stepLength  float64
	queue       queue
	hazards     [batchSize]float64 // independent exponential variates, for sampleCandidate
	version     uint32             // the latest of any thinningState
	thinning    []thinningState    // by neuron
	resets      []reset
	inputGroups []sharedInputGroup // by type, if coupled all to all
	sparseInputs

	// For an intensity with narrow peaks.
	paths           []pathState  // by neuron
	weightSums      [][2]float64 // by type: Σ |w| and Σ w² over its inputs
	isReversed      bool         // the neurons move in decreasing order
	peakWindowStart float64
	peakSpikeCounts []float64 // by type: the spikes of the excess intensity since peakWindowStart

	work  int
	burst struct { // the spikes since startTime, for recordSpike
		startTime  float64
		spikeCount int
	}
	noise  [batchSize]float64
	slopes [2][batchSize]float64 // scratch for takeHeunSteps
}

func newEngine(d dynamics, network *Network) *engine {
	e := &engine{dynamics: d.clone(), Network: network}
	e.buildSegments()
	e.potentials, e.thinning = make([]float64, network.NeuronCount()), make([]thinningState, network.NeuronCount())
	e.firingCounts = make([]float64, network.typeCount)
	if network.groupSize > 1 {
		e.inputGroups = make([]sharedInputGroup, network.typeCount)
	} else {
		e.pending = make([]float32, len(e.potentials))
	}
	if d.hasPeaks {
		e.paths = make([]pathState, len(e.potentials))
		e.weightSums, e.peakSpikeCounts = make([][2]float64, network.typeCount), make([]float64, network.typeCount)
	}
	return e
}

// beginRun begins a run at time 0.
func (e *engine) beginRun(stream random.Source, pollRun func(t float64) error) {
	e.pollRun, e.stream, e.err = pollRun, stream, nil
	e.resets, e.burst.startTime, e.burst.spikeCount = e.resets[:0], 0, 0
	for i := range min(batchSize, len(e.potentials)) {
		e.hazards[i] = e.stream.Exp()
	}
	clear(e.firingCounts)
	clear(e.inputGroups)
	e.sparseInputs = sparseInputs{pending: e.pending}
	e.resetClock()
	for c := 0; c < e.typeCount && e.err == nil; c++ {
		sample, potentials := e.newInitialSampler(c, &e.stream), e.sliceType(c)
		for i := 0; i < len(potentials) && e.addWork(1); i++ {
			potentials[i] = sample()
		}
	}
	if e.paths != nil {
		e.beginPaths()
	}
}

func (e *engine) sliceType(c int) []float64 { return e.potentials[c*e.size : (c+1)*e.size] }

// advanceTo simulates up to time end, which is at most the next breakpoint, in equal steps of at most step.
// Adjacent half steps of diffusion are merged.
func (e *engine) advanceTo(end, step float64) {
	start := e.t
	if end <= start {
		return
	}
	stepCount := max(1, math.Ceil((end-start)/step-1e-9))
	h := (end - start) / stepCount
	e.diffuseNeurons(h/2, start+h/2)
	for n := 1.0; n < stepCount && e.err == nil; n++ {
		e.simulateJumps(h)
		e.t = start + n*h
		e.diffuseNeurons(h, e.t+h/2)
	}
	e.simulateJumps(h)
	e.t = end
	e.diffuseNeurons(h/2, end)
}

// addWork counts work, polls if that is due, and reports whether the run continues.
func (e *engine) addWork(work int) bool {
	if e.work += work; e.work >= pollInterval {
		e.pollProgress()
	}
	return e.err == nil
}

func (e *engine) pollProgress() {
	e.work = 0
	e.recordError(e.pollRun(e.startTime + e.t))
}

func (e *engine) recordError(err error) { e.err = cmp.Or(e.err, err) }

// failAtPotential ends the run with the error for a potential x at which a table has no value.
func (e *engine) failAtPotential(m *neuronModel, x float64) {
	if e.err != nil {
		return
	}
	if math.Abs(x) < maxPotential {
		_, _, e.err = m.At(x)
	}
	if maximum, found := m.drift.findPoleNear(x); found {
		e.recordError(maximum.NewPoleError("drift"))
	}
	if maximum, found := m.intensity.findPoleNear(x); found {
		e.recordError(maximum.NewPoleError("intensity"))
	}
	e.recordError(&vlasov.BlowUpError{T: e.startTime + e.t, Cause: fmt.Sprintf("a potential has reached %.3g and diverges", x)})
}

// computeIntensity returns ν(x), or ends the run and returns 0.
func (e *engine) computeIntensity(m *neuronModel, x float64) float64 {
	rate := m.intensity.lookUp(x)
	if rate >= 0 {
		return rate
	}
	if rate = m.intensity.evaluate(x); math.IsNaN(rate) {
		e.failAtPotential(m, x)
		return 0
	}
	return rate
}
