package validate

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/validate/spiking"
)

// binCount is the number of bins in the histograms of integrate-and-fire neurons.
const binCount = 32

// spikingEvidence holds runs of integrate-and-fire neurons that are coupled all to all.
type spikingEvidence struct {
	checkpoints []densityCheckpoint // one for each row of the result after the first
	result      *spiking.Result
	reason      string // set if and only if result is nil
}

func (v *vlasovValidation) collectSpiking(ctx context.Context) (*spikingEvidence, error) {
	const pilotNeuronCount, overhead = 1024, 30
	s := &spikingEvidence{checkpoints: subsample(v.laws.checkpoints, maxCheckpointCount)}
	if len(s.checkpoints) == 0 || len(v.laws.reported) < len(v.laws.summaries) { // the rates need the reported firings
		return &spikingEvidence{reason: cmp.Or(v.laws.reason, "the solver returned no rows with its laws")}, nil
	}
	// A pilot run gives the time step, which then falls as the fourth root of the number of neurons.
	times, classCount := listCheckpointTimes(s.checkpoints), float64(v.classCount)
	settings := spiking.Settings{Settings: v.newEnsemble(times[len(times)/2:][:1], streamParticles, max(2, pilotNeuronCount/v.classCount), 1)}
	settings.Progress = nil
	pilot, err := spiking.Simulate(ctx, v.reducedModel, settings)
	if s.reason, err = handleResourceLimit(err); pilot == nil {
		return s, err
	}
	pilotSize := float64(settings.Size) * classCount
	times, size := fitToBudget(times, v.computeMinSize(), func(t float64) float64 {
		return pilotSize * math.Pow(v.scaleSampleWork(neuronWork)/(pilotSize*((t-v.Start)/pilot.Step+overhead)), 0.8) / (classCount * interactingRunCount)
	})
	if s.checkpoints = s.checkpoints[:len(times)]; len(times) == 0 {
		return &spikingEvidence{reason: reasonBudgetExceeded}, nil
	}
	histogramPoints := subsample(s.checkpoints[len(times)/3:], maxHistogramCount)
	settings.Settings = v.newEnsemble(times, streamParticles, size, interactingRunCount)
	settings.DensityAt, settings.Edges = listCheckpointTimes(histogramPoints), computeBinEdges(histogramPoints)
	s.result, err = spiking.Simulate(ctx, v.reducedModel, settings)
	s.reason, err = handleResourceLimit(err)
	return s, err
}

func listCheckpointTimes(checkpoints []densityCheckpoint) (times []float64) {
	for _, c := range checkpoints {
		times = append(times, c.T)
	}
	return times
}

// computeBinEdges returns equal bins that span three standard deviations on each side of every mean.
func computeBinEdges(checkpoints []densityCheckpoint) []float64 {
	low, high := math.Inf(1), math.Inf(-1)
	for _, c := range checkpoints {
		for _, x := range c.integrals {
			halfWidth := 3 * math.Sqrt(x.variance)
			low, high = min(low, x.mean-halfWidth), max(high, x.mean+halfWidth)
		}
	}
	return floats.Span(make([]float64, binCount+1), low, high)
}
