package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/elephant-rmf/rmf/internal/kernel/_gen/avx"
)

// generateCountStates generates a loop over eight states at a time, for a positive multiple of eight.
func generateCountStates() {
	TEXT("countStates32AVX2", NOSPLIT, "func(states []neuronState32) (v int64, aboveThresholdCount, activeCount int)")
	Pragma("noescape")
	pointer, remaining := Load(Param("states").Base(), GP64()), Load(Param("states").Len(), GP64())
	zero, sum, aboveThresholdCount, active := avx.Zero(), avx.Zero(), avx.Zero(), avx.Zero()
	Label("loop")
	var pairs [2]reg.VecVirtual // the margins and thresholds of four states
	for i := range pairs {
		states := Mem{Base: pointer, Disp: 2 * i * avx.VectorSize}
		pairs[i] = emit(VPUNPCKLQDQ, states.Offset(avx.VectorSize), avx.Load(states))
	}
	margins, thresholds := packHalves(lowerHalves, pairs), packHalves(upperHalves, pairs)
	potentials := emit(VPSUBD, margins, thresholds)
	VPADDQ(widenSums(potentials, zero), sum, sum)
	VPADDD(emit(VPSRLD, U8(31), margins), aboveThresholdCount, aboveThresholdCount)
	VPSUBD(emit(VPCMPGTD, zero, potentials), active, active)
	ADDQ(U32(4*avx.VectorSize), pointer)
	SUBQ(U8(8), remaining)
	JNZ(LabelRef("loop"))
	for i, lanes := range []reg.VecVirtual{sum, widenSums(aboveThresholdCount, zero), widenSums(active, zero)} {
		half, total := XMM(), GP64()
		VEXTRACTI128(U8(1), lanes, half)
		VPADDQ(lanes.AsX(), half, half)
		VPSHUFD(U8(0b01001110), half, lanes.AsX())
		VPADDQ(lanes.AsX(), half, half)
		VMOVQ(half, total)
		Store(total, ReturnIndex(i))
	}
	VZEROUPPER()
	RET()
}

// widenSums returns the sum of the two halves of each 64-bit lane.
func widenSums(y, zero reg.VecVirtual) reg.VecVirtual {
	return emit(VPADDQ, shiftToLowerHalf(y), blend(y, zero))
}
