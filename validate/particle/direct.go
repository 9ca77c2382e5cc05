package particle

import "github.com/elephant-rmf/rmf/validate/ensemble"

// directMethod is Gillespie's direct method on the neurons with v > 0. It keeps the totals of the population current.
type directMethod struct {
	*population
	active              activeSet
	buckets             twoBuckets // in place of active, if hasTwoBuckets
	clock               eventClock
	remainingEventCount int // until the method is selected again
}

// begin builds the buckets from the population, and samples the next event and the next arrivals.
func (d *directMethod) begin() error {
	if d.hasTwoBuckets {
		d.buckets.reset(d.neuronCount, d.parameters[0], d.phi[1])
	} else {
		d.active.reset(d.neuronCount, d.bucketBounds)
	}
	for from := 0; from < d.neuronCount; from += pollInterval {
		to := min(from+pollInterval, d.neuronCount)
		if d.work += to - from; d.hasTwoBuckets {
			d.buckets.addAll(d.states32[:to], from)
		}
		for neuron := from; !d.hasTwoBuckets && neuron < to; neuron++ {
			if x := &d.states32[neuron]; x.getPotential() > 0 {
				d.active.add(neuron, d.active.findBucket(d.parameters[d.findType(neuron)].computeEventRate(d.computeIntensity(x))))
			}
		}
		if err := d.pollIfDue(); err != nil {
			return err
		}
	}
	d.clock.restart(&d.runState)
	return nil
}

// sumRates returns the total rate of candidate events.
func (d *directMethod) sumRates() float64 {
	if b := &d.buckets; d.hasTwoBuckets {
		return b.aboveRate*float64(b.aboveCount) + b.belowRate*float64(b.belowCount)
	}
	return d.active.sumRates()
}

// advanceTo simulates up to time end, or until remainingEventCount is 0.
func (d *directMethod) advanceTo(end float64) error {
	p, clock := d.population, &d.clock
	isArrival := clock.setStop(&p.runState, end)
	for ; d.remainingEventCount > 0; d.remainingEventCount-- {
		if p.work++; p.work >= pollInterval {
			return p.poll()
		}
		rate := d.sumRates()
		if !clock.advance(rate) {
			if p.t = clock.stopTime; !isArrival {
				return nil
			}
			if neuron, err := p.popArrival(); err != nil {
				return err
			} else if neuron != noNeuron {
				d.excite(neuron, 1)
			}
			isArrival = clock.setStop(&p.runState, end)
			continue
		}
		if p.t, clock.hazard = clock.getTime(p.plan.Start), p.source.Exp(); p.hasTwoBuckets {
			d.applyEventInTwoBuckets(rate)
		} else {
			d.applyCandidate(rate)
		}
	}
	return nil
}

// applyCandidate samples an active neuron, and then a leak, a firing, a sent unit or a rejection.
func (d *directMethod) applyCandidate(totalRate float64) {
	neuron, bucket, point := d.active.sampleNeuron(&d.source, totalRate)
	if neuron == noNeuron {
		return
	}
	typeIndex, x, lambda := d.findType(neuron), &d.states32[neuron], d.getIntensity(neuron)
	switch k := d.parameters[typeIndex]; {
	case point < k.gamma+lambda:
		d.active.move(neuron, bucket, len(d.active.ends))
		d.getTotals(typeIndex).recordChange(-float64(x.getPotential()), lambda, 0)
		x.margin, d.lastReset = x.threshold, d.t
		if point >= k.gamma {
			d.fire(neuron, typeIndex, d.source.Float64()-0.5, 1)
		}
	case point < k.computeEventRate(lambda):
		d.excite(d.sampleCachedTarget(typeIndex), 1)
	}
}

// fire records the spike of a neuron that has been reset, advances its walk and delivers its units.
func (d *directMethod) fire(neuron, typeIndex int, point, span float64) {
	if d.keepsSpikes {
		d.recorder.AddSpike(d.t, typeIndex, neuron-typeIndex*d.size)
	}
	d.stepWalk(neuron, typeIndex, point, span)
	if d.plan.System == ensemble.Particles {
		return
	}
	targets, isCached := d.targetCache.getTargets(typeIndex)
	if !isCached {
		_ = d.deliverByRoutes(&d.routes[typeIndex], d.excite) // the next poll returns the error
	}
	for _, firstNeuron := range targets {
		target := int(firstNeuron)
		if d.size > 1 { // sampleReplica and excite, which are too large to be inlined
			target += d.source.IntN(d.size)
		}
		if d.hasTwoBuckets {
			d.exciteInTwoBuckets(target, 1)
		} else {
			d.exciteInBuckets(target, 1)
		}
	}
}

// excite adds unitCount to the potential of a neuron.
func (d *directMethod) excite(neuron, unitCount int) {
	if d.hasTwoBuckets {
		d.exciteInTwoBuckets(neuron, unitCount)
	} else {
		d.exciteInBuckets(neuron, unitCount)
	}
}

func (d *directMethod) exciteInBuckets(neuron, unitCount int) {
	typeIndex, x, set, oldLambda := d.findType(neuron), &d.states32[neuron], &d.active, d.getIntensity(neuron)
	x.margin -= int32(unitCount)
	k, newLambda := d.parameters[typeIndex], d.getIntensity(neuron)
	d.getTotals(typeIndex).recordChange(float64(unitCount), oldLambda, newLambda)
	if x.getPotential() == unitCount {
		set.add(neuron, set.findBucket(k.computeEventRate(newLambda)))
	} else if newLambda != oldLambda {
		set.move(neuron, set.findBucket(k.computeEventRate(oldLambda)), set.findBucket(k.computeEventRate(newLambda)))
	}
}
