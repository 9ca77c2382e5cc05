package particle

import (
	"math"

	"github.com/elephant-rmf/rmf/internal/random"
)

const (
	// batchSize is the maximum number of candidates in a batch, which fits the L1 cache.
	batchSize = 1024
	// maxCachedNeurons is the neuron count above which prefetching the states is faster.
	maxCachedNeurons = 1 << 14
	// prefetchDistance is the number of candidates by which the assembly prefetches.
	prefetchDistance = 32
)

// A batch holds consecutive candidates of one window. All are decoded before any is applied, which keeps the apply
// loop short and reduces the cost of a mispredicted branch at a firing.
//
// A candidate uses one random word, for its neuron and the upper half of its 64-bit point (see eventThresholds). The
// batch shares one random lower half. Each candidate then has 64-bit probabilities, and is independent of the others
// unless two points fall within 2⁻³² of a threshold.
type batch struct {
	// A target is 4 × neuron, plus 1 for a leak: the index of the int32, margin or threshold, that becomes the margin.
	targets [batchSize + 2*prefetchDistance]uint32
	// A code is −1 if a neuron above its threshold fires or sends. Otherwise the candidate is an input if its code is at
	// most senderCount.
	codes  [batchSize + prefetchDistance]int32
	points [batchSize]int32 // the upper halves, minus 2³¹

	lanes          random.Lanes
	lowerHalf      uint64
	thresholds     []eventThresholds // by type, or one for all
	firingSpan     float64           // the number of upper halves that correspond to the rate maxPhi
	pointOffset    float64           // added to an entry of points, it includes lowerHalf and centers that span at 0
	candidateCount int
	appliedCount   int
	lastReset      int  // appliedCount after the last firing, or leak of an active neuron
	tracksResets   bool // lastReset is needed, for an extinction time

	// A mean field divides the range of points into slotCount equal slots, with codes from 1 at the upper end. Each
	// neuron above its threshold is a sender, up to maxSenderCount. In other systems all three are 0.
	slotCount, senderCount, maxSenderCount int

	assembly assemblyState
	words    [batchSize]uint64
}

// kernels holds the reference implementations of these functions, or bit-identical assembly.
type kernels struct {
	decodeCandidates func(*batch, []neuronState32)
	applyCandidates  func(*batch, []neuronState32) int
	countStates32    func([]neuronState32) (v int64, aboveThresholdCount, activeCount int)
}

var portableKernels = kernels{decodeCandidates, applyCandidates, countStates32}

// decodeCandidates samples the candidates of a batch.
func decodeCandidates(b *batch, states []neuronState32) {
	b.lanes.Fill(b.words[:(b.candidateCount+random.WordsPerRound-1)&^(random.WordsPerRound-1)])
	words := b.words[:min(b.candidateCount, batchSize)]
	if upper := b.thresholds[0].computeUpperHalves(b.lowerHalf); len(b.thresholds) == 1 {
		for i, word := range words {
			b.targets[i], b.codes[i], b.points[i] = upper.decode(random.PickIndex(word, len(states)))
		}
	} else {
		for i, word := range words {
			typeIndex, _ := random.PickIndex(word, len(b.thresholds))
			b.targets[i], b.codes[i], b.points[i] = b.thresholds[typeIndex].computeUpperHalves(b.lowerHalf).decode(random.PickIndex(word, len(states)))
		}
	}
	for i := 0; b.slotCount > 0 && i < len(words); i++ {
		slot, _ := random.PickIndex(^(uint64(b.points[i]+math.MinInt32)<<32 | b.lowerHalf), b.slotCount)
		b.codes[i] += int32(slot) & -int32(toIndicator(b.codes[i] > 0))
	}
	if len(states) > maxCachedNeurons { // Go has no prefetch, but independent loads also overlap
		var sum int32
		for _, target := range b.targets[:b.candidateCount] {
			sum += states[target/4].margin
		}
		b.words[0] = uint64(sum)
	}
}

// upperThresholds are eventThresholds for the entries of batch.points.
type upperThresholds struct{ spikeOrSend, leak, input int64 }

// computeUpperHalves returns the thresholds for points with the given lower half.
func (e eventThresholds) computeUpperHalves(lowerHalf uint64) upperThresholds {
	convert := func(threshold uint64) int64 { return int64((threshold+math.MaxUint32-lowerHalf)^1<<63) >> 32 }
	return upperThresholds{convert(e.spikeOrSend), convert(e.leak), convert(e.input)}
}

// decode returns the entries of a candidate whose point is the upper half of word.
func (u upperThresholds) decode(neuron int, word uint64) (target uint32, code, point int32) {
	x := int64(word) >> 32 // each shift below gives −1 under the threshold, and otherwise 0
	spikeOrSend, leak := int32((x-u.spikeOrSend)>>32), int32((x-u.leak)>>32)
	return uint32(4*int32(neuron) + spikeOrSend - leak), spikeOrSend | (int32((x-u.input)>>32) - leak + 1), int32(x)
}

// applyCandidates applies leaks and inputs without branching, up to a neuron that fires or sends, which it returns.
// It returns noNeuron at the end of the batch, and when senderCount exceeds maxSenderCount.
func applyCandidates(b *batch, states []neuronState32) (neuron int) {
	targets, lastReset, senderCount := b.targets[:b.candidateCount:batchSize], b.lastReset, b.senderCount
	i, neuron := uint(b.appliedCount), noNeuron
	for i < uint(len(targets)) {
		target, code := targets[i], b.codes[i]
		x := &states[target/4]
		oldMargin := x.margin
		if i++; oldMargin&code < 0 {
			neuron = int(target / 4)
			break
		}
		margin := oldMargin
		if threshold := x.threshold; target&1 != 0 {
			margin = threshold
		}
		if margin != oldMargin {
			lastReset = int(i)
		}
		x.margin = margin - int32((uint64(uint32(code))-uint64(senderCount)-1)>>63)
		if b.slotCount > 0 {
			if senderCount += int(oldMargin>>31 - x.margin>>31); senderCount > b.maxSenderCount {
				break
			}
		}
	}
	b.appliedCount, b.lastReset, b.senderCount = int(i), lastReset, senderCount
	return neuron
}
