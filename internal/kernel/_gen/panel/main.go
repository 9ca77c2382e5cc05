// Command panel generates the assembly of kolmogorov/internal/panel. The reference implementations are in its kernels.go.
package main

//go:generate go run . -out ../../../../kolmogorov/internal/panel/kernels_amd64.s -pkg panel

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/elephant-rmf/rmf/internal/kernel/_gen/avx"
)

const nodeCount, blockSize = 8, 64

// Offsets and sizes in bytes, which a test of package panel checks.
const (
	rowOutward, rowInward, rowFiring, rowInflow      = 512, 576, 640, 704
	rowTable, rowOffset, rowS, rowPositiveS          = 832, 840, 848, 856
	rowCarry, rowExit, rowSize                       = 864, 872, 896
	rowReturnProbability                             = 768
	tableLength, tableGain                           = 8, 24
	levelHazard, levelResponse, levelV, levelSize    = 8, 16, 24, 32
	basisExit, basisEntry                            = 512, 576
	ratesInput, ratesLeak, ratesInputChange          = 0, 8, 16
	sumsFiring, sumsTop, sumsV, sumsS, sumsPositiveS = 0, 1, 2, 3, 4 // in vectors
)

func main() {
	avx.Generate(generateInvert, generateFeedback, generateEliminate, generateEliminateInward, generateSubstituteOutward, generateSubstitute)
}

// A block is 8 floats, in two registers or in memory.
type block [2]Op

func inMemory(m Mem) block { return block{m, m.Offset(avx.VectorSize)} }

// apply emits an instruction of the form (x, y, result) for each half, with new registers for the result.
func apply(instruction func(...Op), x, y block) block {
	result := block{YMM(), YMM()}
	for half := range result {
		instruction(x[half], y[half], result[half])
	}
	return result
}

func load(m Mem) block      { return block{avx.Load(m), avx.Load(m.Offset(avx.VectorSize))} }
func zero() block           { return block{avx.Zero(), avx.Zero()} }
func broadcast(m Mem) block { y := avx.Broadcast(m); return block{y, y} }

func (b block) store(m Mem) {
	VMOVUPD(b[0], m)
	VMOVUPD(b[1], m.Offset(avx.VectorSize))
}

// accumulate emits b ±= x·y for a fused instruction, or b += x for VADDPD with y = b.
func (b block) accumulate(instruction func(...Op), x, y block) block {
	for half := range b {
		instruction(x[half], y[half], b[half])
	}
	return b
}

func (b block) add(x block) block           { return b.accumulate(VADDPD, x, b) }
func (b block) addProduct(x, y block) block { return b.accumulate(VFMADD231PD, x, y) }

// multiply returns the product of the matrix at m and x, which passes through the memory at scratch.
func multiply(m Mem, x block, scratch Mem) block {
	x.store(scratch)
	var sums [2]block // two chains, for latency
	for j := range nodeCount {
		if column, weight := inMemory(m.Offset(j*blockSize)), broadcast(scratch.Offset(8*j)); j < len(sums) {
			sums[j] = apply(VMULPD, column, weight)
		} else {
			sums[j%2].addProduct(column, weight)
		}
	}
	return sums[0].add(sums[1])
}

func loadPointer(name string) Mem { return Mem{Base: Load(Param(name), GP64())} }

func dereference(m Mem) Mem {
	pointer := GP64()
	MOVQ(m, pointer)
	return Mem{Base: pointer}
}

func loadGain(row Mem) block { return broadcast(dereference(row.Offset(rowTable)).Offset(tableGain)) }

// beginKernel starts a function whose pointers are declared as *byte here, and returns the emitter of its return.
func beginKernel(name, signature string) (ret func()) {
	TEXT(name, NOSPLIT, signature)
	return avx.FlushDenormals()
}

// repeat emits a loop that runs body count times, for count >= 1.
func repeat(label string, count reg.Register, body func()) {
	Label(label)
	body()
	DECQ(count)
	JNZ(LabelRef(label))
}

func generateInvert() {
	ret := beginKernel("invertAVX2", "func(inverse, feedback *byte, gain float64)")
	inverse, feedback, gain := loadPointer("inverse"), loadPointer("feedback"), YMM()
	VBROADCASTSD(Load(Param("gain"), XMM()), gain)
	ones, zeros := avx.Broadcast(ConstData("one", F64(1))), avx.Zero()
	setElement := func(b block, j int, value Op) block {
		VBLENDPD(U8(1<<(j%4)), value, b[j/4], b[j/4])
		return b
	}
	for j := range nodeCount {
		column := setElement(zero(), j, ones).accumulate(VFNMADD231PD, inMemory(feedback.Offset(j*blockSize)), block{gain, gain})
		column.store(inverse.Offset(j * blockSize))
	}
	for j := range nodeCount {
		address, reciprocal := inverse.Offset(j*blockSize), YMM()
		VDIVPD(avx.Broadcast(address.Offset(8*j)), ones, reciprocal)
		pivot := apply(VMULPD, setElement(load(address), j, ones), block{reciprocal, reciprocal})
		pivot.store(address)
		for n := 1; n < nodeCount; n++ { // the next pivot first
			other := inverse.Offset((j + n) % nodeCount * blockSize)
			setElement(load(other), j, zeros).accumulate(VFNMADD231PD, pivot, broadcast(other.Offset(8*j))).store(other)
		}
	}
	ret()
}

func generateFeedback() {
	ret := beginKernel("computeFeedbackAVX2", "func(feedback, r, inner, b *byte)")
	feedback, row, inner, basis := loadPointer("feedback"), loadPointer("r"), loadPointer("inner"), loadPointer("b")
	gain, inward := loadGain(row), load(row.Offset(rowInward))
	for j := range nodeCount {
		address, scale := feedback.Offset(j*blockSize), avx.Broadcast(inner.Offset(rowOutward+8*j))
		VMULPD(gain[0], scale, scale)
		returned := multiply(basis, apply(VMULPD, inMemory(row.Offset(j*blockSize)), inward), address)
		apply(VMULPD, returned, block{scale, scale}).store(address)
	}
	ret()
}

// forEachRow emits a loop over the parameter rows. body receives the row, its first level, its number of levels,
// and its first blocks in the parameters x and y.
func forEachRow(body func(row, level Mem, levelCount reg.Register, x, y Mem)) {
	row, count := Mem{Base: Load(Param("rows").Base(), GP64())}, Load(Param("rows").Len(), GP64())
	xBase, yBase := Load(Param("x").Base(), GP64()), Load(Param("y").Base(), GP64())
	repeat("row", count, func() {
		table, offset, x, y := dereference(row.Offset(rowTable)), dereference(row.Offset(rowOffset)).Base, GP64(), GP64()
		LEAQ(Mem{Base: xBase, Index: offset, Scale: 8}, x)
		LEAQ(Mem{Base: yBase, Index: offset, Scale: 8}, y)
		body(row, dereference(table), dereference(table.Offset(tableLength)).Base, Mem{Base: x}, Mem{Base: y})
		ADDQ(U32(rowSize), row.Base)
	})
}

func advanceLevel(level, x, y Mem) {
	ADDQ(U8(levelSize), level.Base)
	ADDQ(U8(blockSize), x.Base)
	ADDQ(U8(blockSize), y.Base)
}

func generateEliminate() {
	ret := beginKernel("eliminateLevelsAVX2", "func(rows []byte, x, y []float64, rates *byte)")
	rates := loadPointer("rates")
	input, change := broadcast(rates.Offset(ratesInput)), broadcast(rates.Offset(ratesInputChange))
	forEachRow(func(row, level Mem, levelCount reg.Register, x, y Mem) {
		zeroLevel := Mem{Base: GP64()}
		MOVQ(x.Base, zeroLevel.Base)
		rising, total, firing := apply(VMULPD, inMemory(y), change), zero(), zero()
		apply(VSUBPD, rising, load(x)).store(x)
		solveLevel := func(source block) block {
			value := apply(VMULPD, source.add(rising), broadcast(level))
			value.store(x)
			total.add(value)
			firing.addProduct(value, broadcast(level.Offset(levelHazard)))
			return value
		}
		advanceLevel(level, x, y)
		SUBQ(U8(2), levelCount)
		JZ(LabelRef("top"))
		repeat("level", levelCount, func() {
			flux := apply(VMULPD, inMemory(y), change)
			flux.addProduct(solveLevel(apply(VSUBPD, flux, load(x))), input)
			VMOVAPD(flux[0], rising[0])
			VMOVAPD(flux[1], rising[1])
			advanceLevel(level, x, y)
		})
		Label("top")
		solveLevel(load(x))
		source := load(zeroLevel).addProduct(total, broadcast(rates.Offset(ratesLeak)))
		source.store(zeroLevel)
		firing.addProduct(source, loadGain(row)).store(row.Offset(rowFiring))
	})
	ret()
}

// loadRange returns the address of rows[first], the stride in bytes and the count.
func loadRange() (row Mem, stride, count reg.Register) {
	first, stride := Load(Param("first"), GP64()), Load(Param("stride"), GP64())
	IMUL3Q(U32(rowSize), first, first)
	IMUL3Q(U32(rowSize), stride, stride)
	ADDQ(Load(Param("rows").Base(), GP64()), first)
	return Mem{Base: first}, stride, Load(Param("count"), GP64())
}

// prefetchRow requests the row that a loop reaches four iterations later.
func prefetchRow(row Mem, stride reg.Register) {
	for offset := 0; offset < rowSize; offset += blockSize {
		if offset != rowReturnProbability {
			PREFETCHT0(Mem{Base: row.Base, Index: stride, Scale: 4, Disp: offset})
		}
	}
}

func generateEliminateInward() {
	ret := beginKernel("eliminateInwardAVX2", "func(rows []byte, first, count, stride int, b, returned *byte)")
	row, stride, count := loadRange()
	basis, scratch := loadPointer("b"), loadPointer("returned")
	returned := load(scratch)
	repeat("row", count, func() {
		prefetchRow(row, stride)
		gain, inflow := loadGain(row), apply(VMULPD, inMemory(basis.Offset(basisEntry)), broadcast(row.Offset(rowCarry)))
		inflow.store(row.Offset(rowInflow))
		firing := multiply(row, load(row.Offset(rowFiring)).addProduct(inflow, gain).addProduct(returned, gain), scratch)
		firing.store(row.Offset(rowFiring))
		next := multiply(basis, apply(VMULPD, inMemory(row.Offset(rowInward)), firing), scratch)
		VMOVAPD(next[0], returned[0])
		VMOVAPD(next[1], returned[1])
		ADDQ(stride, row.Base)
	})
	returned.store(scratch)
	ret()
}

func generateSubstituteOutward() {
	ret := beginKernel("substituteOutwardAVX2", "func(rows []byte, first, count, stride int, b *byte)")
	row, stride, count := loadRange()
	basis, inner, scratch := loadPointer("b"), Mem{Base: GP64()}, Mem{Base: GP64()}
	LEAQ(AllocLocal(2*blockSize).Offset(blockSize), scratch.Base)
	ANDQ(I8(-blockSize), scratch.Base)
	repeat("row", count, func() {
		MOVQ(row.Base, inner.Base)
		ADDQ(stride, row.Base)
		prefetchRow(row, stride)
		inflow := apply(VMULPD, inMemory(inner.Offset(rowOutward)), load(inner.Offset(rowFiring)))
		firing := load(row.Offset(rowFiring)).addProduct(multiply(row, inflow, scratch), loadGain(row))
		firing.store(row.Offset(rowFiring))
		inflow.add(inMemory(row.Offset(rowInflow))).store(row.Offset(rowInflow))
		returning := apply(VMULPD, inMemory(row.Offset(rowInward)), firing)
		multiply(basis, returning, scratch).add(inMemory(inner.Offset(rowInflow))).store(inner.Offset(rowInflow))
		exit, high := fold(apply(VMULPD, inMemory(basis.Offset(basisExit)), returning)), XMM()
		VEXTRACTF128(U8(1), exit, high)
		VADDPD(exit.AsX(), high, high)
		VHADDPD(high, high, high)
		VMOVSD(high, inner.Offset(rowExit))
	})
	ret()
}

// fold returns the sum of the halves of a block in registers.
func fold(b block) reg.VecVirtual {
	sum := YMM()
	VADDPD(b[1], b[0], sum)
	return sum
}

func generateSubstitute() {
	ret := beginKernel("substituteLevelsAVX2", "func(rows []byte, x, y []float64, weight float64, totals *byte)")
	weight, sums := YMM(), []reg.VecVirtual{avx.Zero(), avx.Zero(), avx.Zero(), avx.Zero(), avx.Zero()}
	VBROADCASTSD(Load(Param("weight"), XMM()), weight)
	forEachRow(func(row, level Mem, levelCount reg.Register, x, y Mem) {
		zeroLevel := apply(VMULPD, load(x).add(inMemory(row.Offset(rowInflow))), broadcast(level))
		subtract := func(value block) {
			load(y).accumulate(VFNMADD132PD, block{weight, weight}, value).store(x)
			advanceLevel(level, x, y)
		}
		mass, levelMass := fold(zeroLevel), YMM()
		subtract(zeroLevel)
		DECQ(levelCount)
		repeat("level", levelCount, func() {
			value := load(x).addProduct(zeroLevel, broadcast(level.Offset(levelResponse)))
			VADDPD(value[0], value[1], levelMass)
			VADDPD(levelMass, mass, mass)
			VFMADD231PD(avx.Broadcast(level.Offset(levelV)), levelMass, sums[sumsV])
			subtract(value)
		})
		VADDPD(fold(load(row.Offset(rowFiring))), sums[sumsFiring], sums[sumsFiring])
		VADDPD(levelMass, sums[sumsTop], sums[sumsTop])
		VFMADD231PD(avx.Broadcast(row.Offset(rowS)), mass, sums[sumsS])
		VFMADD231PD(avx.Broadcast(row.Offset(rowPositiveS)), mass, sums[sumsPositiveS])
	})
	totals := loadPointer("totals")
	for n, sum := range sums {
		VMOVUPD(sum, totals.Offset(n*avx.VectorSize))
	}
	ret()
}
