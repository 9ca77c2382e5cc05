package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func emitPrefetch() {
	TEXT("prefetch", NOSPLIT, "func(potential *float64, state *thinningState, start *int, targets *int32, weights *float32)")
	Pragma("noescape")
	for _, name := range []string{"potential", "state", "start"} {
		PREFETCHT0(Mem{Base: Load(Param(name), GP64())})
	}
	// A fixed number of lines avoids a mispredicted branch. The hardware prefetcher continues from there.
	const lineSize, lineCount = 64, 7
	for _, name := range []string{"targets", "weights"} {
		pointer := Load(Param(name), GP64())
		TESTQ(pointer, pointer)
		JZ(LabelRef("done"))
		for line := range lineCount {
			PREFETCHT0(Mem{Base: pointer, Disp: line * lineSize})
		}
	}
	Label("done")
	RET()
}

// emitDeliver generates a loop over four synapses at a time, and one over single synapses for an overflow or the rest.
func emitDeliver() {
	TEXT("deliverAVX2", NOSPLIT, "func(pending []float32, targets []int32, weights []float32, margin float32) int")
	Pragma("noescape")
	pending, targets := Load(Param("pending").Base(), GP64()), Load(Param("targets").Base(), GP64())
	weights, count := Load(Param("weights").Base(), GP64()), Load(Param("targets").Len(), GP64())
	margin, absMask, index, end := broadcast(VBROADCASTSS, Param("margin"), XMM()), XMM(), GP64(), GP64()
	VPCMPEQD(margin, margin, absMask)
	VPSRLD(U8(1), absMask, absMask)
	XORQ(index, index)
	MOVQ(count, end)
	ANDQ(I8(-4), end)
	JZ(LabelRef("single"))
	addressSum := func(lane int) Mem {
		target := GP64()
		MOVL(Mem{Base: targets, Index: index, Scale: 4, Disp: 4 * lane}, target.As32())
		return Mem{Base: pending, Index: target, Scale: 4}
	}
	weight, sum, magnitude, overflows := Mem{Base: weights, Index: index, Scale: 4}, XMM(), XMM(), GP32()

	Label("vector")
	sums := []Mem{addressSum(0), addressSum(1), addressSum(2), addressSum(3)}
	VMOVSS(sums[0], sum)
	for lane := 1; lane < 4; lane++ {
		VINSERTPS(U8(lane<<4), sums[lane], sum, sum)
	}
	VADDPS(weight, sum, sum)
	VANDPS(absMask, sum, magnitude)
	VPCMPGTD(margin, magnitude, magnitude)
	VMOVMSKPS(magnitude, overflows)
	TESTL(overflows, overflows)
	JNZ(LabelRef("single"))
	VMOVSS(sum, sums[0])
	for lane := 1; lane < 4; lane++ {
		VEXTRACTPS(U8(lane), sum, sums[lane])
	}
	ADDQ(U8(4), index)
	CMPQ(index, end)
	JNE(LabelRef("vector"))

	Label("single")
	CMPQ(index, count)
	JEQ(LabelRef("done"))
	address := addressSum(0)
	VMOVSS(address, sum)
	VADDSS(weight, sum, sum)
	VANDPS(absMask, sum, magnitude)
	VUCOMISS(magnitude, margin)
	JCS(LabelRef("done")) // below or unordered
	VMOVSS(sum, address)
	INCQ(index)
	JMP(LabelRef("single"))
	Label("done")
	Store(index, ReturnIndex(0))
	RET()
}
