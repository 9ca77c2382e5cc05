package spiking

import "math"

// A timeScaleEstimator sums, over sampled potentials, the terms on which the splitting error depends.
type timeScaleEstimator struct {
	count                  float64
	spikes                 spikeMoments
	rate2, speed2          float64 // Σ ν², Σ speed²
	effectiveRate2         float64 // Σ ν², with ν at least its value at the penetration depth
	slope2, advectedSlope2 float64 // Σ ν'², Σ (speed × ν')²
	leak2, curvature       float64 // Σ μ'², Σ |μ''|
	narrowPeakHeight       float64 // the maximum height of a peak of ν that is narrower than a cell
}

// spikeMoments holds Σ ν, Σ ν x and Σ ν x², the moments of the distance x from the reset point at a spike.
type spikeMoments struct{ rate, x, x2 float64 }

func (a spikeMoments) add(b spikeMoments) spikeMoments {
	return spikeMoments{a.rate + b.rate, a.x + b.x, a.x2 + b.x2}
}

// computeIrregularity returns the squared coefficient of variation of the potential at a spike. It is small for
// periodic firing.
func (a spikeMoments) computeIrregularity() float64 {
	if noiseScale := 1 - a.x/a.rate*a.x/a.x2; noiseScale < 1 {
		return max(noiseScale, 1e-4)
	}
	return 1
}

// add accumulates one potential, which inputs move at inputSpeed.
func (g *timeScaleEstimator) add(d *neuronModel, x, inputSpeed float64) {
	drift, leak, curvature := d.drift.computeDifferences(x)
	rate, slope, _ := d.intensity.computeDifferences(x)
	speed := math.Abs(drift) + inputSpeed
	advectedSlope := slope * speed
	if !(rate*rate+leak*leak+advectedSlope*advectedSlope < math.MaxFloat64) {
		return // a run that reaches x reports the error
	}
	g.count++
	g.narrowPeakHeight = max(g.narrowPeakHeight, d.intensity.findNarrowPeakHeight(x))
	g.spikes = g.spikes.add(spikeMoments{rate, rate * (x - d.Reset), rate * (x - d.Reset) * (x - d.Reset)})
	g.rate2, g.speed2 = g.rate2+rate*rate, g.speed2+speed*speed
	// Where ν rises from 0 with this slope, neurons fire at a depth of about (σ²/slope)^⅓. A single sample closer to
	// the kink would overestimate slope/ν without bound.
	penetrationRate := math.Cbrt(d.Sigma*d.Sigma*slope*slope) / 2
	g.effectiveRate2 += max(rate*rate, penetrationRate*penetrationRate)
	g.slope2, g.advectedSlope2 = g.slope2+slope*slope, g.advectedSlope2+advectedSlope*advectedSlope
	g.leak2, g.curvature = g.leak2+leak*leak, g.curvature+math.Abs(curvature)
}

// computeDifferences returns f and its first two derivatives, averaged over a cell's width around x.
func (t *table) computeDifferences(x float64) (value, first, second float64) {
	dx := 0.5 / t.perUnit
	below, middle, above := t.evaluate(x-dx), t.evaluate(x), t.evaluate(x+dx)
	return (below + 2*middle + above) / 4, (above - below) / (2 * dx), (above - 2*middle + below) / (dx * dx)
}

// findNarrowPeakHeight returns the height of a peak in the cell of x that computeDifferences misses, or 0.
func (t *table) findNarrowPeakHeight(x float64) float64 {
	bound := t.lookUpBound(t.cellBounds, x)
	if bound == unknownBound || !math.IsNaN(t.lookUp(x)) {
		return 0
	}
	// The bound of such a cell is twice the height of the peak.
	if height, dx := float64(bound)/2, 1/t.perUnit; height > 2*max(t.evaluate(x-dx), t.evaluate(x+dx)) {
		return height
	}
	return 0
}

// estimateFastestRate returns the inverse Λ of the model's fastest time scale. The constants weight the error terms
// so that the bias, in standard deviations of one neuron, is at most about 0.01 (step × Λ)². It also returns
// the increase of Λ per unit of additional drift.
func (g *timeScaleEstimator) estimateFastestRate(d *neuronModel, duration, strength float64) (fastestRate, sensitivity float64) {
	if g.count == 0 {
		return 1 / duration, 1 / d.scale
	}
	rms := func(sum float64) float64 { return math.Sqrt(sum / g.count) }
	sigma2, leak := d.Sigma*d.Sigma, rms(g.leak2)+math.Pow(d.Sigma*g.curvature/g.count, 2.0/3)

	// The splitting error arises where motion changes μ and ν. The jumps are exact, and contribute only through
	// products with motion. A firing rate far below the mixing rate has a negligible effect on the law.
	negligibleRate := (1/duration + leak + rms(g.speed2)/d.scale + sigma2/(d.scale*d.scale)) / 8
	rate2 := g.effectiveRate2 + g.count*negligibleRate*negligibleRate
	motionRate := leak + math.Sqrt(g.advectedSlope2/rate2) + sigma2/2*g.slope2/rate2
	jumpRate := g.rate2/(g.spikes.rate+g.count*negligibleRate) + strength*rms(g.slope2)

	// Heun's step has errors in the variance and in the mean; the latter dominates for a narrow law.
	sd := math.Sqrt((sigma2 + g.spikes.x2/g.count) / (2*leak + g.spikes.rate/g.count + 1/duration))
	heunError := 16 * leak * max(leak, rms(g.speed2)/(2*sd))

	// The potential is frozen during a jump phase, so step × narrowPeakHeight must be small. A step must also not
	// diffuse across the whole scale of the model, even if the pilot sampled no feature.
	fastestRate = max(math.Sqrt(motionRate*(motionRate+jumpRate)+heunError), 16*g.narrowPeakHeight, 4*sigma2/(d.scale*d.scale), 1/duration)
	return fastestRate, max(1/d.scale, math.Sqrt(g.slope2/rate2)+4*leak/(sd*fastestRate))
}
