package spiking

import (
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/random"
)

const (
	// For the fastest rate Λ, the step is stepFactor / (Λ sampleCount^¼), and at most maxStep / Λ. The bias is O((step
	// × Λ)²), hence a fixed fraction of the sampling error 1/√sampleCount.
	stepFactor, maxStep = 5, 1
	// The pilot's step is pilotStep / Λ. It takes at most maxPilotSteps steps to double its time, even if Λ diverges.
	pilotStep, maxPilotSteps = 1, 1e5
	// pilotBatch is the number of potentials in one estimate of Λ.
	pilotBatch = 1024
)

// A pilot is a small simulation with long steps that estimates the range of the potentials and the fastest rate Λ.
// It has its own random stream, so its result does not depend on the seed.
type pilot struct {
	*engine
	strength             float64              // root mean square of the types' Σ_d |W_cd|
	previous             []float64            // the potentials at the previous sample
	estimators           []timeScaleEstimator // by neuron model
	sampleCount          int                  // in the estimators
	sensitivities        []float64            // by neuron model: the maximum increase of Λ per unit of stimulus
	fastestRate          float64              // the current estimate
	currentSensitivities []float64            // the current estimates
	lastSampleTime       float64              // of the samples in the estimator
	fastestRates         map[int]float64      // by k: the maximum Λ of a batch that ended before time 2^k
	firingsPerNeuron     float64
	spikes               spikeMoments // of all batches

	peakRate  float64  // over the last window of measurePeakRate
	visited   interval // the range of all potentials
	densityAt []float64
	ranges    []interval // of the potentials, around each of those times
}

type interval struct{ lo, hi float64 }

var emptyInterval = interval{math.Inf(1), math.Inf(-1)}

func (a interval) join(b interval) interval { return interval{min(a.lo, b.lo), max(a.hi, b.hi)} }

// runPilot repeats a pilot run on network until it has simulated about neuronCount neurons.
func runPilot(ctx context.Context, d dynamics, network *Network, neuronCount int, densityAt []float64) (*pilot, error) {
	p := &pilot{engine: newEngine(d, network), previous: make([]float64, network.NeuronCount()), densityAt: densityAt, visited: emptyInterval, fastestRates: map[int]float64{}}
	p.estimators, p.sensitivities = make([]timeScaleEstimator, len(d.neuronModels)), make([]float64, len(d.neuronModels))
	p.currentSensitivities, p.ranges = slices.Clone(p.sensitivities), slices.Repeat([]interval{emptyInterval}, len(densityAt))
	for c := range network.typeCount {
		p.strength = math.Hypot(p.strength, d.model.Network.Strength(c)/math.Sqrt(float64(network.typeCount)))
	}
	runCount, stream := max(1, neuronCount/network.NeuronCount()), random.New(0, pilotStream)
	for run := 0; run < runCount && p.err == nil; run++ {
		p.beginRun(stream.Split(), func(float64) error { return ctx.Err() })
		p.peakWindowStart, p.peakRate = 0, 0
		p.simulateRun()
		p.firingsPerNeuron += floats.Sum(p.firingCounts) / float64(runCount*network.NeuronCount())
	}
	if len(p.fastestRates) == 0 || p.sampleCount >= p.getBatchSize()/4 {
		p.finishBatch()
	}
	return p, p.err
}

// buildSchedule returns the steps for a simulation of sampleCount neurons in all runs. Each estimate of Λ limits the
// step up to at least twice the time of its batch.
func (p *pilot) buildSchedule(sampleCount float64) schedule {
	// The relative sampling error of a spike count decreases with its mean, faster for regular firing. Its bias does
	// not.
	sampleCount *= max(1, p.firingsPerNeuron/4, p.firingsPerNeuron/(64*p.spikes.computeIrregularity()))
	factor := min(maxStep, stepFactor/math.Sqrt(math.Sqrt(sampleCount)))
	driftPeakStep := math.Inf(1)
	for _, m := range p.neuronModels {
		driftPeakStep = min(driftPeakStep, m.limitStepByDriftPeaks(p.visited))
	}
	var stages []stage
	for _, k := range slices.Backward(slices.Sorted(maps.Keys(p.fastestRates))) {
		end, step := math.Ldexp(2, k), min(factor/p.fastestRates[k], driftPeakStep)
		switch {
		case len(stages) == 0:
			stages = newFixedSchedule(step).stages
		case step < stages[0].step/2 && end < p.duration:
			stages = slices.Insert(stages, 0, stage{end, step})
		default:
			stages[0].step = min(stages[0].step, step)
		}
	}
	return schedule{stages, factor, p.sensitivities}
}

func (p *pilot) simulateRun() {
	before, next, h := emptyInterval, 0, 0.0
	for p.err == nil {
		now := p.samplePotentials()
		p.visited = p.visited.join(now)
		for ; next < len(p.densityAt) && p.densityAt[next]-p.startTime <= p.t; next++ {
			p.ranges[next] = p.ranges[next].join(before).join(now)
		}
		if p.t == p.duration {
			return
		}
		// The first steps are short, since a narrow initial law samples a small range.
		h = min(pilotStep/p.fastestRate, max(2*h, min(p.duration, 1/p.fastestRate)/16))
		end := min(p.updatePieces(), p.t+h, p.duration)
		h = min(h, pilotStep/p.computeStimulusRate(p.currentSensitivities, end))
		h = max(h, p.t/maxPilotSteps, p.duration*1e-100)
		p.advanceTo(min(p.t+h, p.updatePieces(), p.duration), h)
		before = now
	}
}

// samplePotentials adds a strided sample of the potentials to the estimator, and returns the range of all of them.
func (p *pilot) samplePotentials() interval {
	beta, _, _ := p.computeMoments(0, p.typeCount)
	peakRate := p.measurePeakRate()
	stride := 1 + len(p.potentials)/(2*pilotBatch)
	for i := p.stream.IntN(stride); i < len(p.potentials); i += stride {
		// Half of the samples lie on the path of the last step, so that a long step cannot skip a threshold.
		x := p.potentials[i]
		if pathFraction := 2*p.stream.Float64() - 1; pathFraction > 0 && p.t > 0 {
			x += pathFraction * (p.previous[i] - x)
		}
		s := p.findSegment(i)
		p.estimators[s.modelIndex].add(s.neuronModel, x, p.strength*max(beta, peakRate))
		p.sampleCount++
	}
	p.fastestRate = 0
	for k, m := range p.neuronModels {
		var rate float64
		rate, p.currentSensitivities[k] = p.estimators[k].estimateFastestRate(m, p.duration, p.strength)
		p.fastestRate = max(p.fastestRate, rate, p.estimatePeakInputRate(m, peakRate))
	}
	if p.lastSampleTime = max(p.lastSampleTime, p.t); p.sampleCount >= p.getBatchSize() {
		p.finishBatch()
	}
	copy(p.previous, p.potentials)
	return interval{slices.Min(p.potentials), slices.Max(p.potentials)}
}

func (p *pilot) finishBatch() {
	// A sample also applies to the following step.
	_, k := math.Frexp(p.lastSampleTime + pilotStep/p.fastestRate)
	for i, g := range p.estimators {
		p.spikes, p.sensitivities[i] = p.spikes.add(g.spikes), max(p.sensitivities[i], p.currentSensitivities[i])
	}
	clear(p.estimators)
	p.fastestRates[k], p.sampleCount, p.lastSampleTime = max(p.fastestRates[k], p.fastestRate), 0, 0
}

// getBatchSize returns the number of potentials in a batch, which has at least pilotBatch/8 for each neuron model.
func (p *pilot) getBatchSize() int { return pilotBatch * max(8, len(p.estimators)) / 8 }

// measurePeakRate returns the firing rate through narrow peaks, which the estimator does not see, over the last
// window with at least 16 such spikes. A shorter window would give a noisy rate and needlessly short steps.
func (p *pilot) measurePeakRate() float64 {
	if count := floats.Sum(p.peakSpikeCounts); count >= 16 {
		p.peakRate, p.peakWindowStart = count/(float64(len(p.potentials))*(p.t-p.peakWindowStart)), p.t
		clear(p.peakSpikeCounts)
	}
	return p.peakRate
}

// estimatePeakInputRate returns the inverse time scale of firing through narrow peaks at peakRate. The inputs then
// move the potentials at speed v, and the density at a peak varies over the length σ²/v, hence the time σ²/v².
func (p *pilot) estimatePeakInputRate(m *neuronModel, peakRate float64) float64 {
	speed := p.strength * peakRate / m.Sigma
	return 4*peakRate + min(speed*speed, 64*peakRate)
}
