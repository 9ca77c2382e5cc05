package particle

import "github.com/elephant-rmf/rmf/validate/ensemble"

// totals are sums over the neurons of one series. Events update them, so the cost of a row is independent of the
// size.
type totals struct {
	v, intensity        float64
	aboveThresholdCount int // neurons with λ > 0

	// The initial sums of s, k and relativeAlpha × s⁺, which may be huge, and their changes since.
	initialS, initialK, initialPositiveS float64
	sChange, kChange                     int64
	positiveSChange                      float64

	firingCount, reportedFiringCount int64 // up to now, and up to the previous row
}

// getTotals returns the totals of the series that contains a type.
func (p *runState) getTotals(typeIndex int) *totals {
	if len(p.totals) == 1 {
		return &p.totals[0]
	}
	return &p.totals[typeIndex]
}

// recordChange updates the totals for a change of one neuron's potential and intensity.
func (s *totals) recordChange(dv, oldIntensity, newIntensity float64) {
	s.v += dv
	s.intensity += newIntensity - oldIntensity
	s.aboveThresholdCount += toIndicator(newIntensity > 0) - toIndicator(oldIntensity > 0)
}

// recordMemoryStep updates the totals for a change of one neuron's s and k.
func (s *totals) recordMemoryStep(parameters *neuronParameters, oldS, newS, dk int) {
	s.sChange += int64(newS - oldS)
	s.kChange += int64(dk)
	s.positiveSChange += parameters.relativeAlpha * float64(max(newS, 0)-max(oldS, 0))
}

// writeRows writes the rows of the current time, given the time since the previous rows.
func (p *runState) writeRows(rows []float64, elapsed float64) {
	count, columnCount := float64(p.neuronsPerSeries), VLambda+2*toIndicator(p.mixedMoments)
	for i := range p.totals {
		sums, row := &p.totals[i], rows[i*columnCount:][:VLambda]
		row[ensemble.Beta] = clampAtZero(sums.intensity) / count
		row[ensemble.Rate] = row[ensemble.Beta]
		if elapsed > 0 {
			row[ensemble.Rate] = float64(sums.firingCount-sums.reportedFiringCount) / (count * elapsed)
		}
		row[ensemble.Firings], sums.reportedFiringCount = float64(sums.firingCount)/count, sums.firingCount
		row[MeanV] = sums.v / count
		row[MeanS] = (sums.initialS + float64(sums.sChange)) / count
		row[MeanK] = (sums.initialK + float64(sums.kChange)) / count
		row[Threshold] = p.maxAlpha.Scale(clampAtZero(sums.initialPositiveS+sums.positiveSChange) / count)
	}
	if p.mixedMoments {
		p.writeMixedMoments(rows, columnCount)
	}
	p.work += len(p.totals)
}

// clampAtZero is faster than the built-in max, which handles NaN.
func clampAtZero(x float64) float64 {
	if x < 0 {
		return 0
	}
	return x
}

// writeMixedMoments writes E[V λ] and E[λ S/K].
func (p *runState) writeMixedMoments(rows []float64, columnCount int) {
	count := p.neuronsPerSeries
	for series := range p.totals {
		var vLambda, lambdaSOverK float64
		if p.totals[series].aboveThresholdCount > 0 {
			for neuron := series * count; neuron < (series+1)*count; neuron++ {
				x, lambda := p.sampler.getState(neuron), p.sampler.getIntensity(neuron)
				vLambda += lambda * float64(x.V)
				lambdaSOverK += lambda * float64(x.S) / float64(x.K)
			}
		}
		row := rows[series*columnCount:]
		row[VLambda], row[LambdaSOverK] = vLambda/float64(count), lambdaSOverK/float64(count)
	}
	p.work += p.neuronCount
}

// writeOutcome sets the firing count and, if the run is extinct, the extinction time.
func (p *runState) writeOutcome(outcome *ensemble.Outcome) {
	isExtinct := !p.external.hasInputAfterEnd
	for i := range p.totals {
		outcome.Firings += p.totals[i].firingCount
		isExtinct = isExtinct && p.totals[i].v == 0 && p.totals[i].aboveThresholdCount == 0
	}
	if isExtinct {
		outcome.Extinction, outcome.Censored = p.lastReset, false
	}
}

// countStates32 returns Σ v and the numbers of neurons with v > threshold and with v > 0.
func countStates32(states []neuronState32) (v int64, aboveThresholdCount, activeCount int) {
	for i := range states {
		x := &states[i]
		v += int64(x.getPotential())
		aboveThresholdCount -= int(x.margin >> 31)
		activeCount -= int((x.margin - x.threshold) >> 31)
	}
	return v, aboveThresholdCount, activeCount
}
