//go:build !purego

package particle

import (
	"math"

	"golang.org/x/sys/cpu"

	"github.com/elephant-rmf/rmf/internal/random"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// assemblyState holds the further inputs and outputs of the assembly, which internal/kernel/_gen/candidates
// generates.
type assemblyState struct {
	upper         upperThresholds // of the first type
	roundUp       uint64          // the offset that computeUpperHalves adds to a threshold
	slotCarry     uint64          // the contribution of lowerHalf to a slot index, in units of 2⁻³²
	maxInputLimit int             // maxSenderCount + 1

	// The assembly applies a firing itself, as applyBatch would, if s < assemblyLimitS.
	assemblyLimitS       int32
	source               *randomSource
	parameters           neuronParameters
	targetPairs          [][2]uint32 // by type: 4 × the first neuron of each target type
	size, sizeReciprocal uint64

	sChange, firingCount, positiveSChange int32 // increments for the totals
}

// randomSource names the source within this package, for the generator.
type randomSource = random.Source

// selectKernels returns the fastest kernels for the system and the processor.
func selectKernels(u *uniformization) kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI1 || !cpu.X86.HasBMI2 {
		return portableKernels
	}
	decode, apply := decodeAVX2, applyReplicasAVX2
	switch {
	case u.rates.isMeanField:
		decode, apply = decodeMeanFieldAVX2, applyMeanFieldAVX2
	case u.plan.System == ensemble.Particles:
		apply = applyParticlesAVX2
	case u.size == 1:
		apply = applyNetworkAVX2
	}
	if len(u.batch.thresholds) > 1 {
		decode = decodeByTypeAVX2
	}
	u.states32[:u.neuronCount+1][u.neuronCount] = neuronState32{margin: -1, s: math.MaxInt32} // a sentinel, whose firing ends the batch
	a := &u.batch.assembly
	*a = assemblyState{
		assemblyLimitS: math.MinInt32, source: &u.source, parameters: *u.parameters[0], size: uint64(u.size), sizeReciprocal: u.sizeReciprocal,
	}
	k := kernels{applyCandidates: apply, countStates32: countStates32Vectorized}
	k.decodeCandidates = func(b *batch, states []neuronState32) {
		a.upper, a.roundUp = b.thresholds[0].computeUpperHalves(b.lowerHalf), math.MaxUint32-b.lowerHalf
		a.slotCarry, a.maxInputLimit = a.roundUp*uint64(b.slotCount)>>32, b.maxSenderCount+1
		decode(b, states)
		b.targets[b.candidateCount], b.codes[b.candidateCount] = 4*uint32(len(states)), -1
	}
	if a.canFireInAssembly(u) {
		k.applyCandidates = func(b *batch, states []neuronState32) int {
			if a.assemblyLimitS = int32(a.parameters.fixedPointLimit) - 1; u.keepsSpikes {
				a.assemblyLimitS = math.MinInt32
			}
			neuron, sums := apply(b, states), &u.totals[0]
			sums.firingCount += int64(a.firingCount)
			sums.kChange += int64(a.firingCount)
			sums.sChange += int64(a.sChange)
			sums.positiveSChange += a.parameters.relativeAlpha * float64(a.positiveSChange)
			return neuron
		}
	}
	return k
}

// canFireInAssembly reports whether the assembly can apply firings, and sets targetPairs. It requires equal
// parameters, one series, a constant φ, and either a mean field or two cached targets for each type.
func (a *assemblyState) canFireInAssembly(u *uniformization) bool {
	for typeIndex := 0; !u.rates.isMeanField && typeIndex < len(u.parameters); typeIndex++ {
		targets, _ := u.targetCache.getTargets(typeIndex)
		if len(targets) != 2 || *u.parameters[typeIndex] != a.parameters {
			return false
		}
		a.targetPairs = append(a.targetPairs, [2]uint32{4 * uint32(targets[0]), 4 * uint32(targets[1])})
	}
	sendsNothing := u.plan.System == ensemble.Particles && a.parameters.actionFactor == 1 // 1 + Σ w rounds to 1
	return !sendsNothing && !u.rates.isGraded && len(u.totals) == 1
}

func countStates32Vectorized(states []neuronState32) (v int64, aboveThresholdCount, activeCount int) {
	if length := len(states) &^ 7; length > 0 {
		v, aboveThresholdCount, activeCount = countStates32AVX2(states[:length])
	}
	tailV, tailAbove, tailActive := countStates32(states[len(states)&^7:])
	return v + tailV, aboveThresholdCount + tailAbove, activeCount + tailActive
}
