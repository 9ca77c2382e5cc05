// Command dots generates the assembly of WeightedDots.
package main

//go:generate go run . -out ../../dots_amd64.s -stubs ../../dots_stubs_amd64.go -pkg kernel

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/elephant-rmf/rmf/internal/kernel/_gen/avx"
)

func main() { avx.Generate(emitWeightedDots) }

// emitWeightedDots requires a positive length that is a multiple of 4. It leaves the lanes of each sum to be added.
func emitWeightedDots() {
	TEXT("weightedDotsAVX2", NOSPLIT, "func(sums *[4][4]float64, weights, x []float64, y *[4][]float64)")
	Pragma("noescape")
	emitReturn := avx.FlushDenormals()
	weights, x, length := Load(Param("weights").Base(), GP64()), Load(Param("x").Base(), GP64()), Load(Param("x").Len(), GP64())
	headers, index, product := Load(Param("y"), GP64()), GP64(), YMM()
	var y [4]reg.Register
	var sums [4]reg.VecVirtual
	for j := range y {
		y[j], sums[j] = GP64(), avx.Zero()
		MOVQ(Mem{Base: headers, Disp: 24 * j}, y[j])
	}
	XORQ(index, index)
	Label("loop")
	VMOVUPD(Mem{Base: weights, Index: index, Scale: 8}, product)
	VMULPD(Mem{Base: x, Index: index, Scale: 8}, product, product)
	for j, sum := range sums {
		VFMADD231PD(Mem{Base: y[j], Index: index, Scale: 8}, product, sum)
	}
	ADDQ(U8(4), index)
	CMPQ(index, length)
	JL(LabelRef("loop"))
	dst := Load(Param("sums"), GP64())
	for j, sum := range sums {
		VMOVUPD(sum, Mem{Base: dst, Disp: j * avx.VectorSize})
	}
	emitReturn()
}
