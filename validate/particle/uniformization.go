package particle

import (
	"math"

	"github.com/elephant-rmf/rmf/internal/random"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// uniformization gives every neuron candidate events at one rate that bounds its event rate. The candidates
// of a time window are then a Poisson number, and need no times. A window ends at each external arrival.
// The sums over potentials in the totals are current only after advanceTo.
type uniformization struct {
	*population
	batch           *batch
	kernels         kernels
	baselineRate    float64 // the sum of the arrivals' baselines, which adds to η
	rate            float64 // of candidates on one neuron
	lastResetWindow window  // the last window in which a potential became 0
	spikes          []pendingSpike
}

// A window is a time interval with a known number of candidates. Their times are sampled on demand from a
// separate stream, so that recording spikes does not change the run.
type window struct {
	from, to       float64
	candidateCount int
	pivot          int // the last candidate whose time may be needed, counted from 1
	seed           uint64
}

// A pendingSpike is a spike of the current window whose time has not been sampled.
type pendingSpike struct{ candidate, neuron int }

// samplePivotTime returns the time of the pivot, and the stream for the earlier times.
func (w window) samplePivotTime() (float64, random.Source) {
	source := random.New(w.seed, 0)
	return min(w.from+(w.to-w.from)*source.OrderStatistic(w.pivot, w.candidateCount), w.to), source
}

func (u *uniformization) initialize(p *population) {
	u.population, u.batch = p, &batch{thresholds: p.rates.thresholds, tracksResets: !p.external.hasInputAfterEnd}
	if len(u.batch.thresholds) == 1 { // they change within a run, so each thread needs a copy
		u.batch.thresholds = append(make([]eventThresholds, 0, padding), u.batch.thresholds...)
	}
	u.kernels = selectKernels(u)
}

// begin samples the next arrivals.
func (u *uniformization) begin() {
	u.restartArrivals(true, len(u.batch.thresholds) == 1)
	u.batch.senderCount = u.totals[0].aboveThresholdCount * toIndicator(u.rates.isMeanField)
	u.updateBaselineRate()
}

// advanceTo simulates up to time end.
func (u *uniformization) advanceTo(end float64) error {
	for u.t < end || u.getNextArrivalTime() <= end {
		if next := u.arrivalHeap[0]; u.t < next.time {
			u.simulateWindow(min(end, next.time))
		} else if next.isBoundary {
			next.enterInterval(next.to, &u.external)
			u.advanceEarliestArrival()
			u.updateBaselineRate()
		} else if neuron, err := u.popArrival(); err != nil {
			return err
		} else if neuron != noNeuron {
			u.excite(neuron, 1)
		}
		u.work++
		if err := u.pollIfDue(); err != nil {
			return err
		}
	}
	if u.recountTotals(); u.activeCount == 0 && u.lastResetWindow.pivot > 0 {
		u.lastReset, _ = u.lastResetWindow.samplePivotTime()
	}
	u.lastResetWindow.pivot = 0
	return nil
}

// simulateWindow applies the candidates of one window, which ends no later than end.
func (u *uniformization) simulateWindow(end float64) {
	maxCandidateCount := float64(pollInterval)
	if u.rates.isMeanField {
		u.setMeanFieldSlots()
		maxCandidateCount = min(maxCandidateCount, max(256, float64(u.neuronCount)))
	}
	rate := u.rate * float64(u.neuronCount)
	w := window{from: u.t, to: end}
	if rate*(end-u.t) > maxCandidateCount {
		w.to = min(end, max(u.t+maxCandidateCount/rate, math.Nextafter(u.t, end)))
	}
	w.candidateCount, u.t = u.rates.candidateCounts.sample(&u.source, rate*(w.to-w.from)), w.to
	if w.candidateCount == 0 {
		return
	}
	w.seed, u.spikes = u.source.Uint64(), u.spikes[:0]
	u.work += w.candidateCount
	b := u.batch
	for offset := 0; offset < w.candidateCount; offset += b.appliedCount {
		b.candidateCount, b.appliedCount, b.lastReset, b.lowerHalf = min(batchSize, w.candidateCount-offset), 0, 0, u.source.Uint64()>>32
		b.pointOffset = float64(int64(b.lowerHalf))*0x1p-32 + 0x1p31 - b.firingSpan/2
		u.kernels.decodeCandidates(b, u.states32)
		if u.applyBatch(offset) != nil {
			return // the next poll returns the error
		}
		if b.tracksResets && b.lastReset > 0 {
			w.pivot = offset + b.lastReset
		}
		if b.senderCount > b.maxSenderCount { // the rate is no longer a bound, so the window ends here
			w.pivot = offset + b.appliedCount
			u.t, _ = w.samplePivotTime()
			break
		}
	}
	if w.pivot > 0 {
		u.lastResetWindow = w
	} else {
		w.pivot = w.candidateCount
	}
	if len(u.spikes) > 0 {
		u.recordSpikes(w)
	}
}

// applyBatch applies the batch, which follows offset candidates of its window.
func (u *uniformization) applyBatch(offset int) error {
	p, b := u.population, u.batch
	for {
		neuron := u.kernels.applyCandidates(b, p.states32)
		if neuron == noNeuron {
			return nil
		}
		typeIndex, point := p.findType(neuron), float64(b.points[b.appliedCount-1])+b.pointOffset
		switch {
		case p.rates.isGraded && p.source.Float64()*p.rates.maxPhi >= p.getIntensity(neuron):
			continue
		case p.rates.isMeanField:
			b.senderCount--
		case p.parameters[typeIndex].actionFactor > 1 && 2*point >= b.firingSpan:
			p.states32[p.sampleCachedTarget(typeIndex)].margin--
			continue
		}
		p.stepWalk(neuron, typeIndex, point, b.firingSpan)
		b.lastReset = b.appliedCount
		if p.keepsSpikes {
			u.spikes = append(u.spikes, pendingSpike{offset + b.appliedCount, neuron})
		}
		if p.plan.System != ensemble.Particles {
			targets, isCached := p.targetCache.getTargets(typeIndex)
			if !isCached {
				if err := p.deliverByRoutes(&p.routes[typeIndex], u.excite); err != nil {
					return err
				}
			}
			var word uint64
			for i, neuron := range targets {
				if p.size > 1 {
					if i%2 == 0 { // a word selects two replicas
						word = p.source.Uint64()
					}
					replica, remainder := random.PickIndex(word, p.size)
					neuron, word = neuron+int32(replica), remainder
				}
				p.states32[neuron].margin--
			}
		}
	}
}

// excite adds unitCount to the potential of a neuron. For a mean field, unitCount must be 1.
func (u *uniformization) excite(neuron, unitCount int) {
	state := &u.states32[neuron]
	if u.rates.isMeanField && state.margin == 0 {
		u.batch.senderCount++
	}
	state.margin -= int32(unitCount)
}

// recordSpikes samples the times of the window's spikes in order, conditional on the time of its pivot.
func (u *uniformization) recordSpikes(w window) {
	end, source := w.samplePivotTime()
	start := u.plan.Start // times are summed relative to it, so that short intervals keep their precision
	elapsed, previous := w.from-start, 0
	for _, spike := range u.spikes {
		t := end
		if spike.candidate != w.pivot {
			fraction := source.OrderStatistic(spike.candidate-previous, w.pivot-1-previous)
			elapsed, previous = min(elapsed+(end-start-elapsed)*fraction, end-start), spike.candidate
			t = min(max(start+elapsed, w.from), end)
		}
		typeIndex := u.findType(spike.neuron)
		u.recorder.AddSpike(t, typeIndex, spike.neuron-typeIndex*u.size)
	}
}

// recountTotals recomputes the sums over potentials, activeCount and intensitySum.
func (u *uniformization) recountTotals() {
	u.activeCount, u.intensitySum = 0, 0
	for series := range u.totals {
		sums, states := &u.totals[series], u.states32[series*u.neuronsPerSeries:][:u.neuronsPerSeries]
		var v int64
		var intensity float64
		var aboveThresholdCount, activeCount int
		if len(u.phi) == 2 && u.phi[1] > 0 {
			v, aboveThresholdCount, activeCount = u.kernels.countStates32(states)
			intensity = u.phi[1] * float64(aboveThresholdCount)
		} else {
			for i := range states {
				x := &states[i]
				lambda := u.computeIntensity(x)
				v, intensity = v+int64(x.getPotential()), intensity+lambda
				aboveThresholdCount, activeCount = aboveThresholdCount+toIndicator(lambda > 0), activeCount+toIndicator(x.getPotential() > 0)
			}
		}
		sums.v, sums.intensity, sums.aboveThresholdCount = float64(v), intensity, aboveThresholdCount
		u.activeCount, u.intensitySum = u.activeCount+activeCount, u.intensitySum+intensity
	}
	u.work += u.neuronCount
}

// updateBaselineRate includes the current baselines of the arrivals in the candidate rate.
func (u *uniformization) updateBaselineRate() {
	baselineRate := 0.0
	for i := range u.arrivals {
		baselineRate += u.arrivals[i].baseline
	}
	if rate := (u.rates.rate + baselineRate) * rateSafetyFactor; baselineRate != u.baselineRate || rate != u.rate {
		u.baselineRate = baselineRate
		u.setRate(rate)
	}
	u.work += len(u.arrivals)
}

// setRate sets the candidate rate. It changes only if all types share their event thresholds.
func (u *uniformization) setRate(rate float64) {
	u.rate, u.batch.firingSpan = rate, 0x1p32*u.rates.maxPhi/rate
	if len(u.batch.thresholds) == 1 {
		u.batch.thresholds[0] = newEventThresholds(u.rates.actionRate, u.parameters[0].gamma, u.rates.eta+u.baselineRate, rate)
	}
}

// setMeanFieldSlots sets a candidate rate that stays a bound if senderCount grows by about √n + n/128.
func (u *uniformization) setMeanFieldSlots() {
	rates, b, n := &u.rates, u.batch, u.neuronCount
	b.maxSenderCount = min(n, b.senderCount+4+int(math.Sqrt(float64(n)))+n/128)
	b.slotCount = int(((rates.rate+u.baselineRate)/rates.ratePerSender+float64(b.maxSenderCount))*rateSafetyFactor) + 1
	u.setRate(float64(b.slotCount) * rates.ratePerSender)
}
