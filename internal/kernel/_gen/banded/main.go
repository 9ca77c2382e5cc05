// Command banded generates the assembly of the block-banded kernels. The reference implementations in banded_go.go explain the arithmetic.
package main

//go:generate env GOFLAGS=-tags=purego go run . -out ../../banded_amd64.s -stubs ../../banded_stubs_amd64.go -pkg kernel

import (
	"sync"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/elephant-rmf/rmf/internal/kernel/_gen/avx"
)

// The block-banded kernels hold one node of all lanes in a register, and unroll a whole element matrix.
const (
	elementSize   = 9
	elementStride = elementSize - 1
	nodeBytes     = avx.VectorSize
	elementBytes  = elementSize * elementSize * 8
)

// A laneKind holds the instructions for a number of lanes.
type laneKind struct {
	count                                                      int
	suffix                                                     string
	newRegister                                                func() reg.VecVirtual
	move, broadcast, multiply, divide, fma213, fma231, fnma231 func(...Op)
}

var (
	fourLanes = laneKind{4, "AVX2", YMM, VMOVUPD, VBROADCASTSD, VMULPD, VDIVPD, VFMADD213PD, VFMADD231PD, VFNMADD231PD}
	oneLane   = laneKind{1, "FMA", XMM, VMOVSD, VMOVSD, VMULSD, VDIVSD, VFMADD213SD, VFMADD231SD, VFNMADD231SD}
)

func (k laneKind) load(instruction func(...Op), m Mem) reg.VecVirtual {
	r := k.newRegister()
	instruction(m, r)
	return r
}

// selectOperand returns an operand that has the float at m in every lane.
func (k laneKind) selectOperand(m Mem) Op {
	if k.count == 1 {
		return m
	}
	return k.load(k.broadcast, m)
}

func main() {
	avx.Generate(
		fourLanes.emitBandedFactor, fourLanes.emitBandedSolve, fourLanes.emitBandedApply, emitLaneDot, emitLaneWassersteinNorm, emitLaneAddScaled,
		oneLane.emitBandedFactor, oneLane.emitBandedSolve, oneLane.emitBandedApply,
	)
}

var declareOne = sync.OnceValue(func() Mem { return ConstData("one", F64(1)) })

func loadBase(name string) reg.Register { return Load(Param(name).Base(), GP64()) }

func (k laneKind) node(vector reg.Register, j int) Mem {
	return Mem{Base: vector, Disp: j * 8 * k.count}
}

// entry addresses entry (i, j) of an element matrix, and factor that of the interleaved factors of all lanes.
func entry(matrix reg.Register, i, j int) Mem {
	return Mem{Base: matrix, Disp: (i*elementSize + j) * 8}
}
func (k laneKind) factor(lu reg.Register, i, j int) Mem { return k.node(lu, i*elementSize+j) }

func (k laneKind) emitBandedFactor() {
	TEXT("bandedFactor"+k.suffix, NOSPLIT, "func(lu, a, c [][9][9]float64, negatedWeight float64, shift *[4]float64)")
	Pragma("noescape")
	lu, a, c := loadBase("lu"), loadBase("a"), loadBase("c")
	ones := declareOne()
	one, scaleA, scaleC := k.load(k.broadcast, ones), k.newRegister(), k.newRegister()
	VBROADCASTSD(Load(Param("negatedWeight"), XMM()), scaleA.AsY())
	k.multiply(Mem{Base: Load(Param("shift"), GP64())}, scaleA, scaleC)
	corner := k.load(k.broadcast, ones)
	avx.EmitLoop("element", Load(Param("a").Len(), GP64()), func() {
		for i := range elementSize {
			var row [elementSize]reg.VecVirtual
			for j := range row {
				row[j] = k.load(k.broadcast, entry(a, i, j))
				switch {
				case j != i:
					k.multiply(scaleA, row[j], row[j])
				case i == 0:
					k.fma213(corner, scaleA, row[j])
				default:
					k.fma213(one, scaleA, row[j])
				}
				k.fma231(k.selectOperand(entry(c, i, j)), scaleC, row[j])
			}
			for p := range i {
				for j := p + 1; j < elementSize; j++ {
					k.fnma231(k.factor(lu, p, j), row[p], row[j])
				}
				k.multiply(k.factor(lu, p, p), row[p], row[p])
				k.move(row[p], k.factor(lu, i, p))
			}
			if i == elementStride {
				VMOVAPD(row[i], corner)
			}
			k.divide(row[i], one, row[i])
			k.move(row[i], k.factor(lu, i, i))
			for j := i + 1; j < elementSize; j++ {
				k.multiply(row[i], row[j], row[j])
				k.move(row[j], k.factor(lu, i, j))
			}
		}
		ADDQ(U32(k.count*elementBytes), lu)
		ADDQ(U32(elementBytes), a)
		ADDQ(U32(elementBytes), c)
	})
	VZEROUPPER()
	RET()
}

func (k laneKind) emitBandedSolve() {
	TEXT("bandedSolve"+k.suffix, NOSPLIT, "func(y []float64, lu [][9][9]float64, r []float64)")
	Pragma("noescape")
	emitReturn := avx.FlushDenormals()
	y, lu, r := loadBase("y"), loadBase("lu"), loadBase("r")
	loadElementCount := func() reg.Register {
		n := Load(Param("lu").Len(), GP64())
		if k.count > 1 {
			SHRQ(U8(2), n)
		}
		return n
	}
	shared := k.load(k.move, k.node(r, 0))
	avx.EmitLoop("forward", loadElementCount(), func() {
		x := [elementSize]reg.VecVirtual{shared}
		for i := 1; i < elementSize; i++ {
			x[i] = k.load(k.move, k.node(r, i))
		}
		for j := range elementStride {
			for i := j + 1; i < elementSize; i++ {
				k.fnma231(k.factor(lu, i, j), x[j], x[i])
			}
			k.move(x[j], k.node(y, j))
		}
		VMOVAPD(x[elementStride], shared)
		ADDQ(U32(k.count*elementBytes), lu)
		ADDQ(U32(elementStride*8*k.count), r)
		ADDQ(U32(elementStride*8*k.count), y)
	})
	k.multiply(k.node(lu, -1), shared, shared)
	k.move(shared, k.node(y, 0))
	avx.EmitLoop("backward", loadElementCount(), func() {
		SUBQ(U32(k.count*elementBytes), lu)
		SUBQ(U32(elementStride*8*k.count), y)
		x := [elementSize]reg.VecVirtual{elementStride: shared}
		for i := range elementStride {
			x[i] = k.load(k.move, k.node(y, i))
			k.multiply(k.factor(lu, i, i), x[i], x[i])
		}
		for j := elementStride; j > 0; j-- {
			for i := j - 1; i >= 0; i-- {
				k.fnma231(k.factor(lu, i, j), x[j], x[i])
			}
			k.move(x[j-1], k.node(y, j-1))
		}
		VMOVAPD(x[0], shared)
	})
	emitReturn()
}

func (k laneKind) emitBandedApply() {
	TEXT("bandedApply"+k.suffix, NOSPLIT, "func(dst []float64, scale *[4]float64, a [][9][9]float64, u []float64)")
	Pragma("noescape")
	dst, a, u := loadBase("dst"), loadBase("a"), loadBase("u")
	scale, shared := k.load(k.move, Mem{Base: Load(Param("scale"), GP64())}), k.newRegister()
	VXORPD(shared, shared, shared)
	avx.EmitLoop("element", Load(Param("a").Len(), GP64()), func() {
		var sum [elementSize]reg.VecVirtual
		for j := range elementSize {
			x := k.newRegister()
			k.multiply(k.node(u, j), scale, x)
			for i := range sum {
				if w := k.selectOperand(entry(a, i, j)); j == 0 {
					sum[i] = k.newRegister()
					k.multiply(w, x, sum[i])
				} else {
					k.fma231(w, x, sum[i])
				}
			}
		}
		VADDPD(shared, sum[0], sum[0])
		for i := range elementStride {
			k.move(sum[i], k.node(dst, i))
		}
		VMOVAPD(sum[elementStride], shared)
		ADDQ(U32(elementBytes), a)
		ADDQ(U32(elementStride*8*k.count), u)
		ADDQ(U32(elementStride*8*k.count), dst)
	})
	k.move(shared, k.node(dst, 0))
	VZEROUPPER()
	RET()
}

func emitLaneDot() {
	TEXT("laneDotAVX2", NOSPLIT, "func(sum *[4]float64, w, u []float64)")
	Pragma("noescape")
	w, u := loadBase("w"), loadBase("u")
	sums := [4]reg.VecVirtual{avx.Zero(), avx.Zero(), avx.Zero(), avx.Zero()}
	add := func(count int) func() {
		return func() {
			for j := range count {
				VFMADD231PD(fourLanes.node(u, j), avx.Broadcast(Mem{Base: w, Disp: 8 * j}), sums[j])
			}
			ADDQ(U32(8*count), w)
			ADDQ(U32(nodeBytes*count), u)
		}
	}
	groupCount, remainder := Load(Param("w").Len(), GP64()), Load(Param("w").Len(), GP64())
	SHRQ(U8(2), groupCount)
	ANDQ(U8(3), remainder)
	avx.EmitLoop("four", groupCount, add(4))
	avx.EmitLoop("one", remainder, add(1))
	VADDPD(sums[1], sums[0], sums[0])
	VADDPD(sums[3], sums[2], sums[2])
	VADDPD(sums[2], sums[0], sums[0])
	VMOVUPD(sums[0], Mem{Base: Load(Param("sum"), GP64())})
	VZEROUPPER()
	RET()
}

func emitLaneWassersteinNorm() {
	TEXT("laneWassersteinNormAVX2", NOSPLIT, "func(sum *[4]float64, spacings, u []float64)")
	Pragma("noescape")
	spacings, u := loadBase("spacings"), loadBase("u")
	magnitude, cumulative, sum := avx.Broadcast(ConstData("magnitude", U64(1<<63-1))), avx.Zero(), avx.Zero()
	avx.EmitLoop("node", Load(Param("spacings").Len(), GP64()), func() {
		term := YMM()
		VADDPD(fourLanes.node(u, 0), cumulative, cumulative)
		VANDPD(magnitude, cumulative, term)
		VMULPD(avx.Broadcast(Mem{Base: spacings}), term, term)
		VADDPD(term, sum, sum)
		ADDQ(U8(8), spacings)
		ADDQ(U8(nodeBytes), u)
	})
	VMOVUPD(sum, Mem{Base: Load(Param("sum"), GP64())})
	VZEROUPPER()
	RET()
}

func emitLaneAddScaled() {
	TEXT("laneAddScaledAVX2", NOSPLIT, "func(dst []float64, scale *[4]float64, u []float64)")
	Pragma("noescape")
	dst, u := loadBase("dst"), loadBase("u")
	scale, nodeCount := avx.Load(Mem{Base: Load(Param("scale"), GP64())}), Load(Param("u").Len(), GP64())
	SHRQ(U8(2), nodeCount)
	avx.EmitLoop("node", nodeCount, func() {
		sum := avx.Load(fourLanes.node(dst, 0))
		VFMADD231PD(fourLanes.node(u, 0), scale, sum)
		VMOVUPD(sum, fourLanes.node(dst, 0))
		ADDQ(U8(nodeBytes), u)
		ADDQ(U8(nodeBytes), dst)
	})
	VZEROUPPER()
	RET()
}
