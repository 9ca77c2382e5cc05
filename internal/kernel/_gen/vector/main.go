// Command vector generates the assembly of Combine, AbsSum and Program.Run.
package main

//go:generate go run . -out ../../vector_amd64.s -stubs ../../vector_stubs_amd64.go -pkg kernel

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/elephant-rmf/rmf/internal/kernel/_gen/avx"
)

func main() { avx.Generate(emitCombine, emitAbsSum, emitRunProgram) }

func emitCombine() {
	TEXT("combineAVX2", NOSPLIT, "func(dst, weights []float64, vectors [][]float64, lo, hi int)")
	Pragma("noescape")
	emitReturn := avx.FlushDenormals()
	dst, weights := Load(Param("dst").Base(), GP64()), Load(Param("weights").Base(), GP64())
	vectors, termCount := Load(Param("vectors").Base(), GP64()), Load(Param("vectors").Len(), GP64())
	index, hi := Load(Param("lo"), GP64()), Load(Param("hi"), GP64())

	for _, vectorCount := range []int{8, 1} {
		block, term, done := fmt.Sprint("block", vectorCount), fmt.Sprint("term", vectorCount), fmt.Sprint("done", vectorCount)
		end, header, j, vector := GP64(), GP64(), GP64(), GP64()
		Label(block)
		LEAQ(Mem{Base: index, Disp: 4 * vectorCount}, end)
		CMPQ(end, hi)
		JG(LabelRef(done))
		sums := make([]reg.VecVirtual, vectorCount)
		for i := range sums {
			sums[i] = avx.Zero()
		}
		MOVQ(vectors, header)
		XORQ(j, j)
		Label(term)
		MOVQ(Mem{Base: header}, vector)
		LEAQ(Mem{Base: vector, Index: index, Scale: 8}, vector)
		weight := avx.Broadcast(Mem{Base: weights, Index: j, Scale: 8})
		for i, sum := range sums {
			VFMADD231PD(Mem{Base: vector, Disp: i * avx.VectorSize}, weight, sum)
		}
		ADDQ(U8(24), header)
		INCQ(j)
		CMPQ(j, termCount)
		JL(LabelRef(term))
		for i, sum := range sums {
			VMOVUPD(sum, Mem{Base: dst, Index: index, Scale: 8, Disp: i * avx.VectorSize})
		}
		MOVQ(end, index)
		JMP(LabelRef(block))
		Label(done)
	}
	emitReturn()
}

func emitAbsSum() {
	TEXT("absSumAVX2", NOSPLIT, "func(sum *[4]float64, x []float64)")
	Pragma("noescape")
	x, remaining := Load(Param("x").Base(), GP64()), Load(Param("x").Len(), GP64())
	magnitude := avx.Broadcast(ConstData("magnitude", U64(1<<63-1)))
	sums := []reg.VecVirtual{avx.Zero(), avx.Zero(), avx.Zero(), avx.Zero()}
	for _, vectorCount := range []int{len(sums), 1} {
		block, done := fmt.Sprint("block", vectorCount), fmt.Sprint("done", vectorCount)
		Label(block)
		CMPQ(remaining, U8(4*vectorCount))
		JL(LabelRef(done))
		for i, sum := range sums[:vectorCount] {
			value := YMM()
			VANDPD(Mem{Base: x, Disp: i * avx.VectorSize}, magnitude, value)
			VADDPD(value, sum, sum)
		}
		ADDQ(U32(vectorCount*avx.VectorSize), x)
		SUBQ(U8(4*vectorCount), remaining)
		JMP(LabelRef(block))
		Label(done)
	}
	for _, sum := range sums[1:] {
		VADDPD(sum, sums[0], sums[0])
	}
	VMOVUPD(sums[0], Mem{Base: Load(Param("sum"), GP64())})
	VZEROUPPER()
	RET()
}

func emitRunProgram() {
	TEXT("runProgramAVX2", NOSPLIT, "func(code []int32, variables, coefficients, factors []float64)")
	Pragma("noescape")
	emitReturn := avx.FlushDenormals()
	code, end := Load(Param("code").Base(), GP64()), Load(Param("code").Len(), GP64())
	variables, coefficients := Load(Param("variables").Base(), GP64()), Load(Param("coefficients").Base(), GP64())
	factors := Load(Param("factors").Base(), GP64())
	LEAQ(Mem{Base: code, Index: end, Scale: 4}, end)
	loadWord := func(index int) reg.GPVirtual {
		word := GP64()
		MOVL(Mem{Base: code, Disp: 4 * index}, word.As32())
		return word
	}
	locate := func(base reg.Register, offset reg.GPVirtual, vector int) Mem {
		return Mem{Base: base, Index: offset, Scale: 8, Disp: vector * avx.VectorSize}
	}

	Label("assignment")
	CMPQ(code, end)
	JAE(LabelRef("done"))
	sums, remaining := []reg.VecVirtual{avx.Zero(), avx.Zero(), avx.Zero(), avx.Zero()}, loadWord(0)
	TESTQ(remaining, remaining)
	JZ(LabelRef("store"))
	Label("product")
	coefficient, variable := loadWord(1), loadWord(2)
	for i, sum := range sums {
		VFMADD231PD(locate(variables, variable, i), avx.Load(locate(coefficients, coefficient, i)), sum)
	}
	ADDQ(U8(8), code)
	DECQ(remaining)
	JNZ(LabelRef("product"))
	Label("store")
	dst, factor := loadWord(1), avx.Broadcast(locate(factors, loadWord(2), 0))
	for i, sum := range sums {
		VMULPD(factor, sum, sum)
		VMOVUPD(sum, locate(variables, dst, i))
	}
	ADDQ(U8(12), code)
	JMP(LabelRef("assignment"))
	Label("done")
	emitReturn()
}
