package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/elephant-rmf/rmf/internal/kernel/_gen/avx"
)

// The constants of validate/spiking.
const cellBias, batchSize = 1 << 20, 64

const notLess, notLessOrEqual = U8(5), U8(6) // predicates of VCMPPD that are true for NaN

// emit returns a new register with the result of an instruction.
func emit(instruction func(...Op), operands ...Op) reg.VecVirtual {
	y := YMM()
	instruction(append(operands, y)...)
	return y
}

// emitLoop emits a loop over four of the potentials at a time, from the last, for a positive multiple of four. The body
// receives a function that addresses the current elements of a parameter.
func emitLoop(label string, emitBody func(address func(base reg.Register) Mem)) {
	index := Load(Param("potentials").Len(), GP64())
	Label(label)
	emitBody(func(base reg.Register) Mem { return Mem{Base: base, Index: index, Scale: 8, Disp: -avx.VectorSize} })
	SUBQ(U8(4), index)
	JNZ(LabelRef(label))
}

// emitMaskLoop is emitLoop for a body that returns a comparison, and returns from the function with the bit mask of all.
func emitMaskLoop(emitBody func(address func(base reg.Register) Mem) reg.VecVirtual) {
	mask, bits := GP64(), GP64()
	XORQ(mask, mask)
	emitLoop("loop", func(address func(reg.Register) Mem) {
		VMOVMSKPD(emitBody(address), bits.As32())
		SHLQ(U8(4), mask)
		ORQ(bits, mask)
	})
	Store(mask, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func broadcastRegister(instruction func(...Op), r reg.Register, vector reg.VecVirtual) reg.VecVirtual {
	VMOVQ(r, vector.AsX())
	instruction(vector.AsX(), vector)
	return vector
}

func broadcastConstant(value float64) reg.VecVirtual {
	bits := GP64()
	MOVQ(U64(math.Float64bits(value)), bits)
	return broadcastRegister(VBROADCASTSD, bits, YMM())
}

// A lattice holds the parameter grid, and the index of the last cell.
type lattice struct{ perUnit, bias, first, last reg.VecVirtual }

func loadLattice(table string) lattice {
	last := Load(Param(table).Len(), GP64())
	DECQ(last)
	return lattice{
		broadcast(VBROADCASTSD, Param("grid").Field("perUnit"), YMM()), broadcastConstant(cellBias),
		broadcastRegister(VPBROADCASTD, Load(Param("grid").Field("first"), GP64()), XMM()), broadcastRegister(VPBROADCASTD, last, XMM()),
	}
}

// locate returns the positions of x within their cells, and the cells, with the last one for any that is out of range.
func (l lattice) locate(x Op) (s, cell reg.VecVirtual) {
	u, cell, floor := emit(VADDPD, l.bias, emit(VMULPD, x, l.perUnit)), XMM(), YMM()
	VCVTTPD2DQY(u, cell)
	VCVTDQ2PD(cell, floor)
	VPSUBD(l.first, cell, cell)
	VPMINUD(l.last, cell, cell)
	return emit(VSUBPD, floor, u), cell
}

func emitConsumeHazards() {
	TEXT("consumeHazardsAVX2", NOSPLIT, "func(hazards *[batchSize]float64, states []thinningState, potentials []float64, grid lattice, bounds []float32, version uint32, duration float64) uint64")
	Pragma("noescape")
	hazards, states := Load(Param("hazards"), GP64()), Load(Param("states").Base(), GP64())
	potentials, bounds := Load(Param("potentials").Base(), GP64()), Load(Param("bounds").Base(), GP64())
	grid, duration := loadLattice("bounds"), broadcast(VBROADCASTSD, Param("duration"), YMM())
	version := GP64()
	Load(Param("version"), version.As32())
	versions := broadcastRegister(VPBROADCASTD, version, YMM())
	emitMaskLoop(func(address func(reg.Register) Mem) reg.VecVirtual {
		_, cell := grid.locate(address(potentials)) // the last window bound is unknownBound
		bound, all, state, hazard, isExpired := XMM(), XMM(), YMM(), YMM(), YMM()
		VPCMPEQD(cell, cell, all)
		VPXOR(cell, cell, bound)
		VGATHERDPS(all, Mem{Base: bounds, Index: cell, Scale: 4}, bound)
		VPMOVZXDQ(bound, state)
		VPBLENDD(U8(0b10101010), versions, state, state)
		VMOVDQU(state, address(states))
		VCVTPS2PD(bound, hazard)
		VMULPD(duration, hazard, hazard)
		remaining := avx.Load(address(hazards))
		VCMPPD(notLessOrEqual, remaining, hazard, isExpired)
		VMOVUPD(emit(VSUBPD, emit(VANDNPD, hazard, isExpired), remaining), address(hazards))
		return isExpired
	})
}

// lookUp evaluates the cubics at x. The result is NaN out of range, and in the last cell.
func (l lattice) lookUp(cubics reg.Register, x Op) reg.VecVirtual {
	s, cell := l.locate(x)
	var addresses [4]Mem
	for lane := range addresses {
		offset := GP64()
		VPEXTRD(U8(lane), cell, offset.As32())
		SHLQ(U8(5), offset)
		addresses[lane] = Mem{Base: cubics, Index: offset, Scale: 1}
	}
	// evaluateLinear transposes two adjacent coefficients a and b of the four cubics, and returns a + s b.
	evaluateLinear := func(offset int) reg.VecVirtual {
		pairs := [2]reg.VecVirtual{YMM(), YMM()}
		for k, pair := range pairs {
			VBROADCASTF128(addresses[k].Offset(offset), pair)
			VINSERTF128(U8(1), addresses[k+2].Offset(offset), pair, pair)
		}
		return emit(VADDPD, emit(VMULPD, s, emit(VUNPCKHPD, pairs[1], pairs[0])), emit(VUNPCKLPD, pairs[1], pairs[0]))
	}
	y, isLast := emit(VADDPD, evaluateLinear(0), emit(VMULPD, evaluateLinear(16), emit(VMULPD, s, s))), YMM()
	VPCMPEQD(l.last, cell, cell)
	VPMOVSXDQ(cell, isLast)
	return emit(VORPD, isLast, y)
}

// emitHeunSteps has a short loop for each stage, so that the processor overlaps more iterations.
func emitHeunSteps() {
	TEXT("takeHeunStepsAVX2", NOSPLIT, "func(potentials, increments []float64, scratch *[2][batchSize]float64, grid lattice, cubics []cubic, h float64) uint64")
	Pragma("noescape")
	potentials, increments := Load(Param("potentials").Base(), GP64()), Load(Param("increments").Base(), GP64())
	cubics, slopes, predictedSlopes := Load(Param("cubics").Base(), GP64()), Load(Param("scratch"), GP64()), GP64()
	LEAQ(Mem{Base: slopes, Disp: 8 * batchSize}, predictedSlopes)
	grid, h, half := loadLattice("cubics"), broadcast(VBROADCASTSD, Param("h"), YMM()), broadcastConstant(0.5)
	predict := func(address func(reg.Register) Mem) (shift, predicted reg.VecVirtual) {
		shift = emit(VADDPD, address(increments), emit(VMULPD, address(slopes), h))
		return shift, emit(VADDPD, address(potentials), shift)
	}
	emitLoop("initial", func(address func(reg.Register) Mem) {
		VMOVUPD(grid.lookUp(cubics, address(potentials)), address(slopes))
	})
	emitLoop("predicted", func(address func(reg.Register) Mem) {
		_, predicted := predict(address)
		VMOVUPD(grid.lookUp(cubics, predicted), address(predictedSlopes))
	})
	emitMaskLoop(func(address func(reg.Register) Mem) reg.VecVirtual {
		shift, predicted := predict(address)
		change, isUnstable, next := emit(VMULPD, h, emit(VSUBPD, address(slopes), avx.Load(address(predictedSlopes)))), YMM(), YMM()
		VCMPPD(notLessOrEqual, emit(VMULPD, shift, shift), emit(VMULPD, change, change), isUnstable)
		VBLENDVPD(isUnstable, address(potentials), emit(VADDPD, predicted, emit(VMULPD, half, change)), next)
		VMOVUPD(next, address(potentials))
		return isUnstable
	})
}

// emitAffineSteps generates a loop over four potentials at a time, up to the first vector with one out of range.
func emitAffineSteps() {
	TEXT("takeAffineStepsAVX2", NOSPLIT, "func(potentials, noise []float64, step affineStep) (movedCount int)")
	Pragma("noescape")
	potentials, noise := Load(Param("potentials").Base(), GP64()), Load(Param("noise").Base(), GP64())
	count, step, index, failures := Load(Param("potentials").Len(), GP64()), Param("step"), GP64(), GP32()
	field := func(name string) reg.VecVirtual { return broadcast(VBROADCASTSD, step.Field(name), YMM()) }
	decay, shift, noiseScale, centre, squaredRadius := field("decay"), field("shift"), field("noiseScale"), field("centre"), field("squaredRadius")
	isOutside := func(x reg.VecVirtual) reg.VecVirtual {
		distance, result := emit(VSUBPD, centre, x), YMM()
		VCMPPD(notLess, squaredRadius, emit(VMULPD, distance, distance), result)
		return result
	}
	XORQ(index, index)
	Label("loop")
	x := avx.Load(Mem{Base: potentials, Index: index, Scale: 8})
	next := emit(VADDPD, emit(VMULPD, Mem{Base: noise, Index: index, Scale: 8}, noiseScale), emit(VADDPD, shift, emit(VMULPD, decay, x)))
	VMOVMSKPD(emit(VORPD, isOutside(x), isOutside(next)), failures)
	TESTL(failures, failures)
	JNZ(LabelRef("done"))
	VMOVUPD(next, Mem{Base: potentials, Index: index, Scale: 8})
	ADDQ(U8(4), index)
	CMPQ(index, count)
	JNE(LabelRef("loop"))
	Label("done")
	Store(index, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
