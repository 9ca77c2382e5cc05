package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The walk uses the vector unit, which the loop leaves idle. Its 32-bit lanes hold s and k.
var (
	zero, ones                = reg.X0, reg.X1
	scaledDrift               = reg.X2
	changes, positiveChanges  = reg.X4, reg.X5
	point, memory, step, both = reg.X6, reg.X7, reg.X8, reg.X9
)

func loadWalkConstants() {
	for _, register := range []reg.VecPhysical{zero, changes, positiveChanges} {
		VPXOR(register, register, register)
	}
	VPCMPEQD(zero, zero, ones)
	VPSRLD(U8(31), ones, ones)
	VMOVSD(addressField("firingSpan"), scaledDrift)
	VMULSD(addressField("assembly.parameters.drift"), scaledDrift, scaledDrift)
}

func storeWalkTotals() {
	VMOVQ(changes, addressField("assembly.sChange")) // and firingCount
	VMOVD(positiveChanges, addressField("assembly.positiveSChange"))
}

// fire advances the neuron's walk, resets it and delivers its units. It returns to Go if s >= assemblyLimitS.
func (l loop) fire() {
	MOVL(addressCandidate("targets", 0), target.As32())
	loadNextTargets()
	MOVL(addressField("assembly.assemblyLimitS"), t0.As32())
	CMPL(t0.As32(), stateS)
	JLE(LabelRef("stop"))
	VCVTSI2SDL(addressCandidate("points", 0), zero, point)
	VADDSD(addressField("pointOffset"), point, point)
	switch l.routing {
	case byMeanField:
		DECQ(inputLimit)
	case bySending:
		l.sendUnlessFiring()
	}
	if l.tracksResets {
		MOVQ(index, lastReset)
	}
	MOVL(U32(0), stateMargin) // it counts the units that the neuron sends to itself
	switch l.routing {
	case toNeurons:
		deliverToNeurons()
	case toReplicas:
		deliverToReplicas()
	}
	stepWalk()
	JMP(LabelRef(l.formatLabel("next")))
}

func stepWalk() {
	VMOVQ(stateS, memory)
	VCVTDQ2PD(memory, both)
	VUNPCKLPD(point, scaledDrift, point)
	VMULPD(point, both, both)
	VUNPCKHPD(both, both, step)
	VCMPSD(U8(1), step, both, step) // −1 if drift × span × s < point × k
	VPSRLQ(U8(32), step, step)
	VPOR(ones, step, step)
	VPADDD(step, changes, changes)
	VPMAXSD(zero, memory, both)
	VPSUBD(both, positiveChanges, positiveChanges)
	VPADDD(step, memory, memory)
	VMOVQ(memory, stateS)
	VPMAXSD(zero, memory, memory)
	VPADDD(memory, positiveChanges, positiveChanges)

	VMOVD(memory, rdx.As32())
	MULXQ(addressField("assembly.parameters.thresholdSlope.fractionalPart"), t0, t0)
	IMULQ(addressField("assembly.parameters.thresholdSlope.integerPart"), rdx)
	ADDQ(t0, rdx)
	MOVL(rdx.As32(), stateThreshold)
	ADDL(rdx.As32(), stateMargin)
}

// drawWord writes the next word of the population's source to RDX, as random.Source.Uint64 does.
func drawWord() {
	MOVQ(U64(0xffebb71d94fcdaf9), rdx)
	MULXQ(x, x, rdx)
	ADDQ(carry, x)
	ADCQ(U8(0), rdx)
	MOVQ(rdx, carry)
	XORQ(x, rdx)
}

// During delivery these hold the receiving neuron, the type of the sender and a replica index.
var receiver, typeIndex, replica = t0, t1, t2

func excite() { DECL(Mem{Base: states, Index: receiver, Scale: 4}) }

func findType() {
	RORXQ(U8(1), target, rdx)
	MULXQ(addressField("assembly.sizeReciprocal"), typeIndex, typeIndex)
}

// pickReplica splits the word in RDX into a replica index and a remainder, which replaces the word.
func pickReplica() { MULXQ(addressField("assembly.size"), rdx, replica) }

func exciteReplica(first Mem) {
	MOVL(first, receiver.As32())
	LEAQ(Mem{Base: receiver, Index: replica, Scale: 4}, receiver)
	excite()
}

// sendUnlessFiring either sends one unit and skips to the next candidate, or falls through to the firing.
func (l loop) sendUnlessFiring() {
	VADDSD(point, point, both)
	VUCOMISD(addressField("firingSpan"), both)
	JCS(LabelRef(l.formatLabel("fires")))
	findType()
	drawWord()
	pickReplica()
	ADDQ(rdx, rdx)
	ADCQ(typeIndex, typeIndex) // the top bit picks one of the pair
	exciteReplica(Mem{Base: targetPairs, Index: typeIndex, Scale: 4})
	JMP(LabelRef(l.formatLabel("next")))
	Label(l.formatLabel("fires"))
}

func deliverToReplicas() {
	findType()
	drawWord()
	for unit := range 2 {
		pickReplica()
		exciteReplica(Mem{Base: targetPairs, Index: typeIndex, Scale: 8, Disp: 4 * unit})
	}
}

func deliverToNeurons() {
	for unit := range 2 {
		MOVL(Mem{Base: targetPairs, Index: target, Scale: 2, Disp: 4 * unit}, receiver.As32())
		excite()
	}
}
