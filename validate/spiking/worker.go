package spiking

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/random"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// The columns after those of every simulator.
const (
	meanX = ensemble.FirstModelColumn + iota
	varX
	columnCount
)

// A worker executes runs on one goroutine, and records them.
type worker struct {
	*simulation
	engine         *engine
	reportedCounts []float64 // by series: the firings up to the previous row
}

func (w *worker) simulateRun(r *ensemble.Recorder) error {
	e := w.engine
	e.beginRun(random.New(w.Seed, r.Run), r.Poll)
	if e.onSpike = nil; r.KeepsSpikes() {
		e.onSpike = func(t float64, i int) { r.AddSpike(t, i/e.size, i%e.size) }
	}
	clear(w.reportedCounts)
	// The window for the narrow peaks' part of beta has a bias O(window) and a variance O(1/(window × sampleCount)).
	windowFactor := 1 / math.Cbrt(float64(len(e.potentials))*float64(w.Runs))
	densityAt, potentialsAt := append(slices.Clip(w.DensityAt), math.Inf(1)), append(slices.Clip(w.PotentialsAt), math.Inf(1))
	for row, densityIndex, potentialsIndex := 0, 0, 0; row < w.plan.Len() && e.err == nil; {
		rowTime := w.plan.Time(row)
		elapsed := rowTime - w.plan.Time(max(row-1, 0))
		peakWindow := min(elapsed, min(w.timeScale, rowTime-w.Start)*windowFactor)
		if e.hasPeaks && peakWindow > 0 {
			peakWindow = min(peakWindow, windowFactor/w.boundStimulusRate(rowTime-peakWindow, rowTime))
		}
		e.peakWindowStart = rowTime - w.Start - peakWindow
		t := min(rowTime, densityAt[densityIndex], potentialsAt[potentialsIndex])
		if t == densityAt[densityIndex] || t == w.Until { // so that a density at Until changes no row
			e.approachTime(w.schedule, t-w.Start)
		} else {
			e.followSchedule(w.schedule, t-w.Start)
		}
		if t == rowTime {
			w.writeRows(r.AppendRows(), elapsed, peakWindow)
			row++
		}
		if t == densityAt[densityIndex] {
			w.recordHistograms(r.Extras, densityIndex)
			densityIndex++
		}
		if t == potentialsAt[potentialsIndex] {
			w.potentials[potentialsIndex][r.Run] = slices.Clone(e.potentials)
			potentialsIndex++
		}
	}
	r.Outcome.Firings = int64(floats.Sum(w.reportedCounts))
	return e.err
}

// boundStimulusRate returns a bound on the increase of Λ by the stimuli between two times of the model's clock.
func (w *worker) boundStimulusRate(from, to float64) (rate float64) {
	for _, s := range w.model.Stimuli {
		maxRate := 0.0
		for t := from; t < to; {
			p := s.Shape.Piece(t)
			end := min(p.End, to)
			maxRate, t = max(maxRate, 4*math.Pi/p.Period()+w.sensitivity*max(p.Max(t, end), -p.Min(t, end))), end
		}
		rate += maxRate
	}
	return rate
}

// writeRows writes the rows of the current time, given the time since the previous rows.
func (w *worker) writeRows(rows []float64, elapsed, peakWindow float64) {
	e := w.engine
	typeCount := e.typeCount / len(w.reportedCounts)
	size := typeCount * e.size
	fraction := 1 / float64(size)
	for series := range w.reportedCounts {
		row, firingCount := rows[series*columnCount:][:columnCount], floats.Sum(e.firingCounts[series*typeCount:][:typeCount])
		row[ensemble.Beta], row[meanX], row[varX] = e.computeMoments(series*typeCount, (series+1)*typeCount)
		for c := series * typeCount; c < (series+1)*typeCount && e.hasPeaks; c++ {
			row[ensemble.Beta] += w.estimatePeakRate(c, peakWindow) / float64(typeCount)
		}
		row[ensemble.Rate], row[ensemble.Firings] = row[ensemble.Beta], firingCount*fraction
		if elapsed > 0 {
			row[ensemble.Rate] = (firingCount - w.reportedCounts[series]) / (float64(size) * elapsed)
		}
		w.reportedCounts[series] = firingCount
	}
}

// estimatePeakRate returns the mean excess intensity of type c, and resets its spike count. Few neurons are ever
// inside a narrow peak, so it uses the spikes of the preceding window, or the initial law in the first row.
func (w *worker) estimatePeakRate(c int, window float64) float64 {
	count := w.engine.peakSpikeCounts[c]
	w.engine.peakSpikeCounts[c] = 0
	if window == 0 {
		return w.initialPeakRates[c]
	}
	return count / (float64(w.Size) * window)
}

// computeMoments returns the mean of the tabulated ν(X), and the mean and variance of X, over the types in
// [firstType, endType).
func (e *engine) computeMoments(firstType, endType int) (beta, mean, variance float64) {
	first, end := firstType*e.size, endType*e.size
	origin, sum, squares := e.potentials[first], 0.0, 0.0
	for i := first; i < end; {
		s := e.findSegment(i)
		for segmentEnd := min(s.end, end); i < segmentEnd; i++ {
			x := e.potentials[i]
			rate := s.intensity.lookUp(x)
			if !(rate >= 0) {
				rate = e.computeIntensity(s.neuronModel, x)
			}
			beta, sum, squares = beta+rate, sum+(x-origin), squares+(x-origin)*(x-origin)
		}
	}
	e.addWork(end - first)
	n := float64(end - first)
	return beta / n, origin + sum/n, max(0, squares-sum*sum/n) / n
}
