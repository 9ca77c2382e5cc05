package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/elephant-rmf/rmf/internal/kernel/_gen/avx"
)

// emit returns a new register with the result of an instruction.
func emit(instruction func(...Op), operands ...Op) reg.VecVirtual {
	y := YMM()
	instruction(append(operands, y)...)
	return y
}

// emitBinary is emit for an instruction with a fixed number of operands.
func emitBinary(instruction func(a, b, result Op), a, b Op) reg.VecVirtual {
	y := YMM()
	instruction(a, b, y)
	return y
}

// blend returns the lower halves of the 64-bit lanes of one vector, with the upper halves of another.
func blend(lower, upper reg.VecVirtual) reg.VecVirtual {
	y := YMM()
	VPBLENDD(U8(0b10101010), upper, lower, y)
	return y
}

// The selectors of packHalves.
const lowerHalves, upperHalves = U8(0b10001000), U8(0b11011101)

// packHalves returns one half of each 64-bit lane of two vectors, in the order of random.Lanes.Fill.
func packHalves(selector U8, pair [2]reg.VecVirtual) reg.VecVirtual {
	return emit(VSHUFPS, selector, pair[1], pair[0])
}

func shiftToLowerHalf(y reg.VecVirtual) reg.VecVirtual { return emit(VPSRLQ, U8(32), y) }

// lanes are the four words of random.Lanes.
type lanes [4]reg.VecVirtual

func (l lanes) next() (words reg.VecVirtual) {
	a, b, c, d := l[0], l[1], l[2], l[3]
	words = emit(VPADDQ, a, d)
	shifted := emit(VPSLLQ, U8(17), b)
	VPXOR(a, c, c)
	VPXOR(b, d, d)
	VPXOR(c, b, b)
	VPXOR(d, a, a)
	VPXOR(shifted, c, c)
	VPOR(emit(VPSLLQ, U8(45), d), emit(VPSRLQ, U8(64-45), d), d)
	return words
}

// pickIndex returns words × n / 2³²: an index in each upper half, and the top of the remainder in each lower half.
func pickIndex(words, n reg.VecVirtual) reg.VecVirtual {
	return emit(VPADDQ, emit(VPMULUDQ, n, shiftToLowerHalf(words)), shiftToLowerHalf(emit(VPMULUDQ, n, words)))
}

// A decoder is one variant of decodeCandidates. It decodes eight candidates at a time, from two words of each lane.
type decoder struct {
	meanField, byType bool
}

func (d decoder) generate(name string) {
	TEXT(name, NOSPLIT, "func(b *batch, states []neuronState32)")
	Pragma("noescape")
	Load(Param("b"), batch)
	var state lanes
	for word := range state {
		state[word] = avx.Load(addressField("lanes").Offset(word * avx.VectorSize))
	}
	count, i := XMM(), GP64()
	VMOVQ(Load(Param("states").Len(), GP64()), count)
	neuronCount := emit(VPBROADCASTQ, count)
	ones := emit(VPCMPEQD, neuronCount, neuronCount)
	maxInt32, one := emit(VPSRLD, U8(1), ones), emit(VPSRLD, U8(31), ones)
	store := func(y reg.VecVirtual, array string) { VMOVDQU(y, addressField(array).Idx(i, 4)) }
	XORQ(i, i)

	Label("round")
	words := [2]reg.VecVirtual{state.next(), state.next()}
	picked := [2]reg.VecVirtual{pickIndex(words[0], neuronCount), pickIndex(words[1], neuronCount)}
	neurons, points, code := packHalves(upperHalves, picked), packHalves(lowerHalves, picked), one
	store(points, "points")
	if d.meanField {
		code = emit(VPADDD, d.emitSlotIndices(emitBinary(VPXOR, maxInt32, points)), one)
	}
	loadThreshold := d.newThresholdLoader(words, maxInt32)
	isBelow := func(name string) reg.VecVirtual { return emit(VPCMPGTD, points, loadThreshold(name)) }
	spikeOrSend, leak := isBelow("spikeOrSend"), isBelow("leak")
	store(emit(VPADDD, emit(VPSLLD, U8(2), neurons), emit(VPSUBD, leak, spikeOrSend)), "targets")
	isInput := emitBinary(VPXOR, leak, isBelow("input"))
	store(emitBinary(VPOR, spikeOrSend, emitBinary(VPANDN, code, isInput)), "codes")
	ADDQ(U8(8), i)
	CMPQ(i, addressField("candidateCount"))
	JLT(LabelRef("round"))

	for word := range state {
		VMOVDQU(state[word], addressField("lanes").Offset(word*avx.VectorSize))
	}
	VZEROUPPER()
	RET()
}

// emitSlotIndices returns the slots of points, given their distances from the upper end.
func (d decoder) emitSlotIndices(fromEnd reg.VecVirtual) reg.VecVirtual {
	slots, carry := emit(VPBROADCASTQ, addressField("slotCount")), emit(VPBROADCASTQ, addressField("assembly.slotCarry"))
	slot := func(y reg.VecVirtual) reg.VecVirtual { return emit(VPADDQ, carry, emit(VPMULUDQ, slots, y)) }
	return blend(shiftToLowerHalf(slot(fromEnd)), slot(shiftToLowerHalf(fromEnd)))
}

// newThresholdLoader returns a function that loads the upper half of a threshold, minus 2³¹, for each candidate.
func (d decoder) newThresholdLoader(words [2]reg.VecVirtual, maxInt32 reg.VecVirtual) func(name string) reg.VecVirtual {
	if !d.byType {
		return func(name string) reg.VecVirtual { return emit(VPBROADCASTD, addressField("assembly.upper."+name)) }
	}
	thresholds := GP64()
	MOVQ(addressField("thresholds"), thresholds)
	var index [2]reg.VecVirtual // of each eventThresholds, in words
	for half := range index {
		typeIndex := shiftToLowerHalf(pickIndex(words[half], emit(VPBROADCASTQ, addressField("thresholds").Offset(8))))
		index[half] = emit(VPADDQ, typeIndex, emit(VPADDQ, typeIndex, typeIndex))
	}
	return func(name string) reg.VecVirtual {
		gather := func(index reg.VecVirtual) reg.VecVirtual {
			values, all := avx.Zero(), emit(VPCMPEQD, maxInt32, maxInt32)
			VPGATHERQQ(all, addressPath(thresholds, "eventThresholds."+name).Idx(index, 8), values)
			return emit(VPADDQ, emit(VPBROADCASTQ, addressField("assembly.roundUp")), values)
		}
		thresholds := packHalves(upperHalves, [2]reg.VecVirtual{gather(index[0]), gather(index[1])})
		return emitBinary(VPXOR, emit(VPSLLD, U8(31), maxInt32), thresholds)
	}
}
