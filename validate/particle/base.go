package particle

import "github.com/elephant-rmf/rmf/internal/pages"

// Approximate costs in nanoseconds. Both methods are exact, and the selection depends only on the state.
const (
	eventCost     = 30.0 // of an event of the direct method, beyond its cost under uniformization
	candidateCost = 1.2
	recountCost   = 0.4 // for each neuron, after an interval of uniformization
	windowCost    = 100.0
	// switchFactor is the speedup that the other method must offer, to amortize the cost of switching.
	switchFactor = 1.3
)

// A baseSampler samples the base model. It applies the cheaper of two methods to one population.
type baseSampler struct {
	population
	direct           directMethod
	uniformization   uniformization
	usesDirectMethod bool

	_ [64]byte // prevents false sharing with the sampler of another thread
}

func newBaseSampler(sys *system, base *baseSystem) *baseSampler {
	r := &baseSampler{baseSystem: *base, states32: pages.Make[neuronState32](sys.neuronCount + padding)[:sys.neuronCount]}
	r.runState, r.direct.population = newRunState(sys, r), &r.population
	r.uniformization.initialize(&r.population)
	return r
}

func (r *baseSampler) begin() error {
	r.uniformization.batch.lanes.Seed(&r.source)
	r.usesDirectMethod, r.activeCount, r.intensitySum = false, 0, 0
	if err := r.sampleInitialStates(r.setInitialStates); err != nil {
		return err
	}
	r.uniformization.begin()
	return nil
}

func (r *baseSampler) hasEvents() bool { return !r.usesDirectMethod || r.direct.sumRates() > 0 }

func (r *baseSampler) advanceTo(end float64) error {
	for r.t < end || r.getNextArrivalTime() <= end {
		var interval float64
		var err error
		if !r.usesDirectMethod || r.direct.remainingEventCount == 0 {
			interval, err = r.selectMethod()
		}
		switch {
		case err != nil:
		case r.usesDirectMethod:
			err = r.direct.advanceTo(end)
		case r.t+1.5*interval < end && r.t+interval > r.t:
			err = r.uniformization.advanceTo(r.t + interval)
		default:
			err = r.uniformization.advanceTo(end)
		}
		if err != nil {
			return err
		}
	}
	for i := range r.totals {
		if sums := &r.totals[i]; len(r.phi) == 2 || sums.aboveThresholdCount == 0 { // discards the accumulated rounding error
			sums.intensity = r.phi[1] * float64(sums.aboveThresholdCount)
		}
	}
	return r.pollIfDue()
}

// selectMethod switches to the cheaper method. For uniformization it returns the time until the next selection.
func (r *baseSampler) selectMethod() (interval float64, err error) {
	interval, prefersUniformization := r.compareCosts()
	r.direct.remainingEventCount = 64 + r.neuronCount/8
	if prefersUniformization != r.usesDirectMethod {
		return interval, nil
	}
	if r.usesDirectMethod = !prefersUniformization; r.usesDirectMethod {
		return interval, r.direct.begin()
	}
	r.uniformization.begin()
	return interval, nil
}

// compareCosts reports whether uniformization is cheaper, and the interval after which to compare again.
func (r *baseSampler) compareCosts() (interval float64, prefersUniformization bool) {
	rates, n := &r.rates, float64(r.neuronCount)
	var eventRate, baselineRate float64
	if r.usesDirectMethod {
		eventRate = r.direct.sumRates()
	} else {
		eventRate, baselineRate = rates.gamma*float64(r.activeCount)+rates.actionFactor*r.intensitySum, r.uniformization.baselineRate
	}
	eventRate += (rates.eta + baselineRate) * n
	candidateRate := (rates.rate + baselineRate) * n
	if rates.isMeanField {
		candidateRate += rates.ratePerSender * float64(r.totals[0].aboveThresholdCount) * n
	}
	if eventRate*eventCost <= candidateRate*(candidateCost/switchFactor) { // the usual case late in a run; no division
		return 0, false
	}
	recountRate := candidateRate / (4*n + 200)
	if interval = 1 / recountRate; rates.eta*n*eventCost > 2*candidateRate*candidateCost { // η alone keeps uniformization cheaper
		interval, recountRate = r.plan.Until, 0
	}
	if recountRate < rates.rowRate {
		recountRate = rates.rowRate
	}
	cost := candidateRate*candidateCost + recountRate*(n*recountCost+windowCost)
	if r.usesDirectMethod {
		return interval, cost*switchFactor < eventRate*eventCost
	}
	return interval, cost < eventRate*eventCost*switchFactor
}
