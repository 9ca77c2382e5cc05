package spiking

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/elephant-rmf/rmf/internal/random"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

// dynamics is a model with its drifts and intensities tabulated.
type dynamics struct {
	model        vlasov.Model
	startTime    float64                 // added to the engine's time, which starts at 0, in all outputs
	duration     float64                 // the duration of a run
	neuronModels []*neuronModel          // one for each distinct set of parameters
	modelIndices []int                   // by type: its index in neuronModels
	quantiles    []func(float64) float64 // of the model's initial densities
	finestOctave int                     // the largest octave of an intensity table
	hasPeaks     bool                    // some intensity has an excess, which is sampled along Brownian bridges
}

// A neuronModel is the tabulated form of one set of parameters.
type neuronModel struct {
	vlasov.Parameters
	modelIndex       int     // in neuronModels
	level            int     // of the margin of sparse inputs, in the intensity table
	scale            float64 // a typical distance of the potential from the reset point
	drift, intensity *table  // the intensity table excludes the excess of peaks
	affineDrift      affineDrift
	peaks            narrowPeaks // of the intensity
}

// newDynamics tabulates a model for a simulation of sampleCount neurons in all runs.
func newDynamics(model vlasov.Model, start, duration, sampleCount float64) dynamics {
	d := dynamics{model: model, startTime: start, duration: max(duration, 1e-100), finestOctave: math.MinInt}
	d.modelIndices = make([]int, model.TypeCount())
	for k, types := range model.ListGroups() {
		maxCoordinate := 0.0
		for _, c := range types {
			law := model.InitialLaw(c)
			d.modelIndices[c], maxCoordinate = k, max(maxCoordinate, math.Abs(law.Mean)+3*law.SD)
		}
		m := newNeuronModel(model.Type(types[0]), maxCoordinate, d.duration)
		m.peaks.collapseToPoint(m.scale * min(1e-3, 0.1/math.Sqrt(sampleCount))) // a bias far below the standard errors
		d.neuronModels, d.hasPeaks = append(d.neuronModels, m), d.hasPeaks || m.peaks.supports != nil
		m.modelIndex, d.finestOctave = k, max(d.finestOctave, m.intensity.octave)
	}
	for _, density := range model.InitialDensities {
		d.quantiles = append(d.quantiles, density.BuildQuantile())
	}
	return d
}

// newNeuronModel tabulates p for initial potentials up to maxCoordinate in magnitude.
func newNeuronModel(p vlasov.Parameters, maxCoordinate, duration float64) *neuronModel {
	m := &neuronModel{Parameters: p, scale: estimateScale(p, duration)}
	maxCoordinate = max(maxCoordinate, math.Abs(p.Reset))
	searchScale := max(m.scale, maxCoordinate/16)
	maxCoordinate = max(maxCoordinate, math.Abs(p.Reset)+2*m.scale)
	m.peaks = findNarrowPeaks(p.Intensity, p.IntensityBounds, searchScale, 1e-9*m.scale/duration)
	m.peaks.addThresholds(p.Reset, m.scale, max(p.Sigma*p.Sigma/m.scale, math.Abs(p.Drift(p.Reset)), m.scale/duration)/m.scale)
	m.peaks.buildLevels(p.Sigma * p.Sigma / (m.scale * m.scale))
	m.drift = newTable(p.Drift, -math.MaxFloat64, 1e-9*m.scale/duration, searchScale/64, maxCoordinate)
	m.intensity = newTable(m.peaks.evaluateBackground, 0, 1e-9/duration, searchScale/64, maxCoordinate)
	return m
}

// estimateScale estimates the distance from the reset point that a neuron reaches before it fires, the drift
// reverses it, or the run ends.
func estimateScale(p vlasov.Parameters, duration float64) float64 {
	speed := p.Drift(p.Reset)
	r := 0x1p-60
	for ; r < 0x1p60; r *= 2 {
		travelTime := min(r*r/(p.Sigma*p.Sigma), r/math.Abs(speed))
		restoringRate := max(math.Abs(p.Drift(p.Reset+r)-speed), math.Abs(p.Drift(p.Reset-r)-speed)) / r
		if r < p.Sigma*math.Sqrt(duration)/1024 {
			restoringRate = 0 // a discontinuity of the drift at the reset point would give an unbounded rate
		}
		if !(travelTime*max(1/duration, restoringRate, p.Intensity(p.Reset+r), p.Intensity(p.Reset-r)) < 1) {
			break
		}
	}
	return r
}

// clone returns dynamics for another goroutine.
func (d dynamics) clone() dynamics {
	d.neuronModels = slices.Clone(d.neuronModels)
	for k, shared := range d.neuronModels {
		m := *shared
		m.drift, m.intensity, m.affineDrift = m.drift.clone(), m.intensity.clone(), fitAffineDrift(m.drift)
		d.neuronModels[k] = &m
	}
	return d
}

// newInitialSampler returns a function that samples the initial law of type c.
func (d *dynamics) newInitialSampler(c int, stream *random.Source) func() float64 {
	if len(d.quantiles) > 0 {
		quantile := d.quantiles[min(c, len(d.quantiles)-1)]
		return func() float64 { return quantile(stream.Float64()) }
	}
	law := d.model.InitialLaw(c)
	return func() float64 { return law.Mean + law.SD*stream.Normal() }
}

// computeInitialPeakRate returns the mean excess intensity of type c under its initial law.
func (d *dynamics) computeInitialPeakRate(c int) float64 {
	peaks, law := &d.getNeuronModel(c).peaks, d.model.InitialLaw(c)
	if density, ok := d.model.InitialDensity(c); ok {
		lo, hi := density.Support()
		return max(0, peaks.integrateExcess(density.At, interval{lo, hi})/density.Mass(lo, hi))
	}
	if law.Mean-law.SD == law.Mean+law.SD {
		return peaks.evaluateExcess(law.Mean)
	}
	return peaks.integrateExcess(distuv.Normal{Mu: law.Mean, Sigma: law.SD}.Prob, interval{law.Mean - 8*law.SD, law.Mean + 8*law.SD})
}

func (d *dynamics) getNeuronModel(c int) *neuronModel { return d.neuronModels[d.modelIndices[c]] }

// limitStepByDriftPeaks returns the maximum step that resolves the narrow peaks of |μ| in the visited range.
// A peak of area A changes the density by the factor exp(2A/σ²), so one with A < 1e-5 σ² is ignored.
func (m *neuronModel) limitStepByDriftPeaks(visited interval) float64 {
	maxStep, sigma := math.Inf(1), m.Sigma
	if m.DriftBounds == nil {
		return maxStep
	}
	peaks := findNarrowPeaks(func(x float64) float64 { return math.Abs(m.Drift(x)) }, func(from, to float64) (float64, float64, bool) {
		low, high, isMonotonic := m.DriftBounds(from, to)
		return 0, max(-low, high), isMonotonic
	}, max(m.scale, math.Abs(m.Reset)/16), 1e-5*sigma*sigma)
	for _, s := range peaks.supports {
		if s.hi >= visited.lo && s.lo <= visited.hi {
			resolution := (s.hi - s.lo) / 64
			maxStep = min(maxStep, resolution*resolution/(sigma*sigma), resolution/peaks.maxHeight)
		}
	}
	return maxStep
}
