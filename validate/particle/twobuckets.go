package particle

import (
	"github.com/elephant-rmf/rmf/internal/pages"
	"github.com/elephant-rmf/rmf/internal/random"
)

// twoBuckets replaces the activeSet if φ is constant and all types have equal leak and sending rates. An active neuron
// then has one of two event rates. Only a sampled neuron is removed from a bucket, so no index is needed: a neuron
// that crosses its threshold also stays in the lower bucket, whose candidates only leak neurons below the threshold.
type twoBuckets struct {
	above, below           []int32 // neurons with v > threshold; a superset of those with 0 < v <= threshold
	aboveCount, belowCount int
	isInBelow              []uint8 // by neuron, 0 or 1
	aboveRate, belowRate   float64
}

// reset empties the buckets. An insertion without a branch may write one entry past their ends.
func (b *twoBuckets) reset(neuronCount int, k *neuronParameters, phi float64) {
	if b.above == nil {
		b.above, b.below = pages.Make[int32](neuronCount+padding), pages.Make[int32](neuronCount+padding)
		b.isInBelow = pages.Make[uint8](neuronCount + 4*padding)
	}
	b.aboveCount, b.belowCount, b.aboveRate, b.belowRate = 0, 0, k.computeEventRate(phi), k.gamma
}

// addAll inserts the active neurons of states[from:], without branching.
func (b *twoBuckets) addAll(states []neuronState32, from int) {
	above, below, isInBelow, aboveCount, belowCount := b.above, b.below, b.isInBelow[:len(states)], b.aboveCount, b.belowCount
	for neuron := uint(from); neuron < uint(len(states)); neuron++ {
		x := &states[neuron]
		isBelow := toIndicator(x.isActiveBelowThreshold())
		above[aboveCount], below[belowCount], isInBelow[neuron] = int32(neuron), int32(neuron), uint8(isBelow)
		aboveCount, belowCount = aboveCount-int(x.margin>>31), belowCount+isBelow
	}
	b.aboveCount, b.belowCount = aboveCount, belowCount
}

func (x *neuronState32) isActiveBelowThreshold() bool { return uint32(x.margin) < uint32(x.threshold) }

// exciteInTwoBuckets specializes exciteInBuckets.
func (d *directMethod) exciteInTwoBuckets(neuron, unitCount int) {
	b, x, sums := &d.buckets, &d.states32[neuron], d.getTotals(d.findType(neuron))
	crosses := toIndicator(uint64(x.margin) < uint64(unitCount))
	x.margin -= int32(unitCount)
	sums.v += float64(unitCount)
	sums.aboveThresholdCount += crosses
	isAdded := uint8(toIndicator(x.margin >= 0)) &^ b.isInBelow[neuron]
	b.above[b.aboveCount], b.below[b.belowCount] = int32(neuron), int32(neuron)
	b.aboveCount, b.belowCount = b.aboveCount+crosses, b.belowCount+int(isAdded)
	b.isInBelow[neuron] |= isAdded
}

// applyEventInTwoBuckets specializes applyCandidate.
func (d *directMethod) applyEventInTwoBuckets(rate float64) {
	b := &d.buckets
	point, word := d.source.Float64()*rate, d.source.Uint64()
	if point < b.belowRate*float64(b.belowCount) || b.aboveCount == 0 { // the second case arises by rounding
		i, _ := random.PickIndex(word, b.belowCount)
		neuron := int(b.below[i])
		b.belowCount--
		b.below[i], b.isInBelow[neuron] = b.below[b.belowCount], 0
		if x := &d.states32[neuron]; x.isActiveBelowThreshold() {
			d.getTotals(d.findType(neuron)).v -= float64(x.getPotential())
			x.margin, d.lastReset = x.threshold, d.t
		}
		return
	}
	i, remainder := random.PickIndex(word, b.aboveCount)
	neuron := int(b.above[i])
	typeIndex, phi := d.findType(neuron), d.phi[1]
	if point = random.ToUnitInterval(remainder) * b.aboveRate; point >= phi+b.belowRate {
		d.exciteInTwoBuckets(d.sampleCachedTarget(typeIndex), 1)
		return
	}
	b.aboveCount--
	b.above[i] = b.above[b.aboveCount]
	x, sums := &d.states32[neuron], d.getTotals(typeIndex)
	sums.v -= float64(x.getPotential())
	sums.aboveThresholdCount--
	if x.margin, d.lastReset = x.threshold, d.t; point < phi {
		d.fire(neuron, typeIndex, point-phi/2, phi)
	}
}
