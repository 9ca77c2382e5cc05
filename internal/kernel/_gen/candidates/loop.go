package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Registers are assigned explicitly, since nearly all are in use. MULX multiplies by RDX.
var (
	batch            = reg.R8
	x, carry         = reg.R9, reg.R15  // the population's source
	index, lastReset = reg.R10, reg.R11 // of the current candidate and of the last reset, from 0
	states           = reg.R12
	inputLimit       = reg.R13 // senderCount + 1
	targetPairs      = reg.R13 // only a mean field has senders, and it has no targetPairs
	// The targets of the next candidates are loaded in advance, so that a mispredicted branch resolves sooner.
	nextTargets = []reg.GPPhysical{reg.RSI, reg.R14, reg.RBP}
	target      = reg.RDI // of the candidate that fires
	t0, t1, t2  = reg.RAX, reg.RBX, reg.RCX
	rdx         = reg.RDX
)

// The fields of the current state.
var (
	stateMargin            = Mem{Base: states, Index: target, Scale: 4}
	stateThreshold, stateS = stateMargin.Offset(4), stateMargin.Offset(8)
)

func addressField(path string) Mem { return addressPath(batch, "batch."+path) }

// addressCandidate addresses a later candidate, or the current one, in one of the batch's arrays.
func addressCandidate(array string, distance int) Mem {
	return addressField(array).Idx(index, 4).Offset(4 * distance)
}

// A routing is the kind of coupling, and a part of the name of a function.
type routing string

const (
	byMeanField routing = "MeanField"
	bySending   routing = "Particles"
	toReplicas  routing = "Replicas"
	toNeurons   routing = "Network"
)

// A loop is one variant of applyCandidates.
type loop struct {
	routing                  routing
	tracksResets, prefetches bool
}

func (l loop) formatLabel(name string) string {
	return fmt.Sprintf("%s_%t_%t", name, l.tracksResets, l.prefetches)
}

// generateApply generates the function of a routing, which selects one of three loops.
func generateApply(r routing) {
	TEXT("apply"+string(r)+"AVX2", NOSPLIT, "func(b *batch, states []neuronState32) (neuron int)")
	Pragma("noescape")
	Load(Param("b"), batch)
	Load(Param("states").Base(), states)
	MOVQ(addressField("assembly.source"), t0)
	MOVQ(addressPath(t0, "randomSource.x"), x)
	MOVQ(addressPath(t0, "randomSource.carry"), carry)
	loadCount := func(name string, register reg.GPPhysical, offset int) {
		MOVQ(addressField(name), register)
		ADDQ(I8(offset), register)
	}
	loadCount("appliedCount", index, -1)
	loadCount("lastReset", lastReset, -1)
	if r == byMeanField {
		loadCount("senderCount", inputLimit, 1)
	} else {
		MOVQ(addressField("assembly.targetPairs"), targetPairs)
	}
	loadNextTargets()
	loadWalkConstants()

	plain, tracking, prefetching := loop{routing: r}, loop{routing: r, tracksResets: true}, loop{r, true, true}
	CMPQ(Load(Param("states").Len(), t0), U32(lookupConstant("maxCachedNeurons")))
	JGT(LabelRef(prefetching.formatLabel("next")))
	CMPB(addressField("tracksResets"), U8(0))
	JNE(LabelRef(tracking.formatLabel("next")))
	for _, l := range []loop{plain, tracking, prefetching} {
		l.generate()
	}

	Label("stop")
	SHRQ(U8(2), target)
	CMPQ(index, addressField("candidateCount"))
	JNE(LabelRef("exit"))
	DECQ(index) // the sentinel is not a candidate
	Label("end")
	MOVQ(I32(-1), target)
	Label("exit")
	MOVQ(addressField("assembly.source"), t0)
	MOVQ(x, addressPath(t0, "randomSource.x"))
	MOVQ(carry, addressPath(t0, "randomSource.carry"))
	storeCount := func(name string, register reg.GPPhysical, offset int) {
		ADDQ(I8(offset), register)
		MOVQ(register, addressField(name))
	}
	storeCount("appliedCount", index, 1)
	storeCount("lastReset", lastReset, 1)
	if r == byMeanField {
		storeCount("senderCount", inputLimit, -1)
	}
	storeWalkTotals()
	Store(target, Return("neuron"))
	RET()
}

func loadNextTargets() {
	for i, register := range nextTargets {
		MOVL(addressCandidate("targets", 1+i), register.As32())
	}
}

// emitAlignedLabel aligns a label to a cache line, which maximizes the instruction fetch after a jump.
func emitAlignedLabel(name string) {
	Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []Op{U8(64)}})
	Label(name)
}

// generate emits the loop, which needs no test for its end since the last candidate is followed by a sentinel.
func (l loop) generate() {
	emitAlignedLabel(l.formatLabel("next"))
	for _, register := range nextTargets {
		l.applyCandidate(register)
	}
	JMP(LabelRef(l.formatLabel("next")))
	emitAlignedLabel(l.formatLabel("fire"))
	l.fire()
}

func (l loop) applyCandidate(target reg.GPPhysical) {
	field, margin, leakChange, code := Mem{Base: states, Index: target, Scale: 4}, t0.As32(), t1.As32(), t2.As32()
	MOVL(field, margin)
	MOVL(addressCandidate("codes", 1), code)
	INCQ(index)
	if l.prefetches {
		MOVL(addressCandidate("targets", lookupConstant("prefetchDistance")), rdx.As32())
		PREFETCHT0(Mem{Base: states, Index: rdx, Scale: 4})
	}
	TESTL(margin, code)
	JMI(LabelRef(l.formatLabel("fire")))
	ANDL(I8(-2), target.As32()) // field is now the margin
	if l.tracksResets {
		CMPL(margin, field)
		CMOVQNE(index, lastReset)
	}
	if l.routing == byMeanField {
		ANDNL(field, margin, leakChange)
		SARL(U8(31), leakChange) // −1 if a sender leaks
		CMPL(code, inputLimit.As32())
		SBBL(U8(0), margin) // it borrows if the margin was 0
		ADCL(leakChange, inputLimit.As32())
	} else {
		CMPL(code, U8(1))
		SBBL(U8(0), margin)
	}
	MOVL(margin, field)
	MOVL(addressCandidate("targets", len(nextTargets)), target.As32())
	if l.routing == byMeanField {
		CMPQ(inputLimit, addressField("assembly.maxInputLimit"))
		JGT(LabelRef("end"))
	}
}
