package spiking

import "math"

// A neuron crosses a narrow peak of ν, or fires at a hard threshold, within a small part of a step. So the jump phase,
// in which potentials are frozen, has the background of ν only. The excess is thinned during diffusion, along the
// Brownian bridge of the step.

// minBridgeExponent is the −log probability above which a bridge is taken not to reach a peak.
const minBridgeExponent = 25

// A pathState connects the bridges of one neuron.
type pathState struct {
	potential float64 // after the last diffusion phase; the inputs since then are the difference from it
	end       float64 // of the last bridge
	extraTime float64 // the change of the next diffusion time by a spike of the jump phase
}

// beginPaths initializes the paths, the update order and the typical weights of a run.
func (e *engine) beginPaths() {
	e.isReversed = e.stream.IntN(2) == 1
	clear(e.peakSpikeCounts)
	for i, x := range e.potentials {
		e.paths[i] = pathState{potential: x, end: x}
	}
	clear(e.weightSums)
	for source := range e.countGroups() {
		for target, weight := range e.listOutputs(source) {
			sums := &e.weightSums[target*e.groupSize/e.size]
			sums[0], sums[1] = sums[0]+math.Abs(weight), sums[1]+weight*weight
		}
	}
}

// diffuseThroughPeaks replaces diffuseNeurons for an intensity with narrow peaks. The diffusion phase ends at time end.
//
// A spike reaches the neurons that have moved at the end of the phase, and the others at its start. The order
// interleaves the types and is reversed in half of the runs, so the mean delay is 0 and the first-order error cancels.
func (e *engine) diffuseThroughPeaks(h, end float64) {
	for _, r := range e.resets {
		x := e.findSegment(r.neuron).Reset
		e.paths[r.neuron] = pathState{x, x, -r.time}
	}
	e.resets = e.resets[:0]
	for replica := 0; replica < e.size && e.addWork(4*e.typeCount); replica++ {
		for c := range e.typeCount {
			i, offset := c*e.size+replica, new(float64)
			if e.isReversed {
				i, c = len(e.potentials)-1-i, e.typeCount-1-c
			}
			if e.inputGroups != nil {
				offset = &e.inputGroups[c].offset
			}
			x := e.moveThroughPeaks(i, c, e.potentials[i]+*offset, h+e.paths[i].extraTime, end)
			e.potentials[i] = x - *offset // the offset now includes the neuron's own spikes, which it does not receive
		}
	}
	for c := range e.inputGroups {
		e.applyOffset(c)
	}
}

// moveThroughPeaks moves neuron i of type c from x for a time h, applies its spikes, and returns its new potential.
//
// The m inputs of weight w in a step must not cross a peak as one jump m w. The probability of jumping over a peak is
// proportional to the sum of squared jumps, so w √m stays a jump and the rest is a drift of the bridge. On average
// half a step of that drift is still undelivered, and the bridge ends ahead of the potential by as much.
func (e *engine) moveThroughPeaks(i, c int, x, h, end float64) float64 {
	path, s := &e.paths[i], e.segmentsByType[c]
	input := x - path.potential
	jump := input
	if sums := e.weightSums[c]; math.Abs(input)*sums[0] > sums[1] {
		jump = math.Copysign(math.Sqrt(math.Abs(input)*sums[1]/sums[0]), input)
	}
	drift, duration := input-jump, h
	from, shift := path.end+jump, drift/2
	for {
		to := e.diffuseNeuron(s, x, h) + shift
		if h = e.sampleTimeAfterSpike(s.neuronModel, from, to, h); h < 0 {
			*path = pathState{potential: to - drift/2, end: to}
			return path.potential
		}
		x, from, shift = s.Reset, s.Reset, drift*h/duration
		if e.recordSpike(i, end-h); end-h >= e.peakWindowStart {
			e.peakSpikeCounts[i/e.size]++
		}
		for target, weight := range e.listOutputs(i / e.groupSize) {
			if e.work++; e.inputGroups != nil {
				e.inputGroups[target].offset += weight
			} else {
				e.potentials[target] += weight
			}
		}
	}
}

// sampleTimeAfterSpike samples the first spike of the excess intensity along a Brownian bridge from x to y of
// duration h. It returns the time from that spike to the end of the bridge, or −1 if there is none.
//
// Candidates occur at the height of the lowest level whose intervals exclude x. That bound holds until the bridge hits
// one of them, which is a stopping time: the bridge restarts there with the next level.
func (e *engine) sampleTimeAfterSpike(m *neuronModel, x, y, h float64) float64 {
	variance := m.Sigma * m.Sigma
	if m.peaks.point.area > 0 {
		return e.sampleTimeAfterPointSpike(m.peaks.point, x, y, h, variance)
	}
	for h > 0 && e.addWork(4) {
		rate, below, above := m.peaks.locateLevel(x)
		// The bridge hits b with probability exp(−2 (b − x)(b − y) / σ²h), or 1 if that is larger.
		limit := minBridgeExponent * variance * h / 2
		reachesBelow, reachesAbove := (below-x)*(below-y) < limit, (above-x)*(above-y) < limit
		if rate == 0 && !reachesBelow && !reachesAbove {
			break
		}
		// The next point is a candidate, or the end of a time in which at most one barrier is reachable.
		wait, next, isCandidate := h, y, false
		if rate > 0 {
			wait = min(h, e.stream.Exp()/rate)
			isCandidate = wait < h
		}
		if reachesBelow && reachesAbove {
			distance := max(x-below, above-x)
			if maxWait := min(distance*distance/(2*minBridgeExponent*variance), h*distance/(2*math.Abs(y-x))); maxWait < wait {
				wait, isCandidate = maxWait, false
			}
			reachesAbove = above-x < x-below
		}
		if fraction := wait / h; fraction < 1 {
			next = x + fraction*(y-x) + math.Sqrt(variance*wait*(1-fraction))*e.stream.Normal()
		}
		barrier := below
		if reachesAbove {
			barrier = above
		}
		if (reachesBelow || reachesAbove) && 2*(barrier-x)*(barrier-next) <= e.stream.Exp()*variance*wait {
			x, h = barrier, h-wait+wait*e.sampleFractionAfterHit(math.Abs(barrier-x), math.Abs(barrier-next), variance*wait)
			continue
		}
		if x, h = next, h-wait; isCandidate && e.stream.Float64()*rate < m.peaks.evaluateExcess(x) {
			return h
		}
	}
	return -1
}

// sampleTimeAfterPointSpike is sampleTimeAfterSpike for a point peak, whose hazard is its area times the local time.
// By Lévy's theorem, reaching the local time l/σ² takes as long as travelling the further distance l.
func (e *engine) sampleTimeAfterPointSpike(p pointPeak, x, y, h, variance float64) float64 {
	a, b := math.Abs(x-p.centre), math.Abs(y-p.centre)
	computeExponent := func() float64 { return ((a+b)*(a+b) - (x-y)*(x-y)) / (2 * variance * h) }
	if !(computeExponent() < minBridgeExponent) {
		return -1
	}
	if a += variance * e.stream.Exp() / p.area; computeExponent() > e.stream.Exp() {
		return -1
	}
	return h * e.sampleFractionAfterHit(a, b, variance*h)
}

// sampleFractionAfterHit returns the fraction of a bridge that follows its first hit of a barrier, given that it
// hits, for distances a and b from its ends to the barrier. The ratio of the times before and after the hit is
// inverse Gaussian with mean a/b and shape a²/variance, sampled as by Michael, Schucany and Haas (1976).
func (e *engine) sampleFractionAfterHit(a, b, variance float64) float64 {
	b = max(b, 1e-12*a)
	z := e.stream.Normal()
	phi := z * z * variance / (2 * a * b)
	root := 1 + phi + math.Sqrt(phi*(phi+2))
	if e.stream.Float64()*(1+root) < 1 {
		root = 1 / root
	}
	return 1 / (1 + a/(b*root))
}
