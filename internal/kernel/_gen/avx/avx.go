// Package avx holds the idioms that the generators share.
package avx

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// VectorSize is the size of one vector in bytes.
const VectorSize = 32

// Generate writes the functions that the generators define, for amd64 builds without the tag purego.
func Generate(generators ...func()) {
	build.ConstraintExpr("amd64,!purego")
	for _, generate := range generators {
		generate()
	}
	build.Generate()
}

// Zero returns a new register of zeros.
func Zero() reg.VecVirtual {
	y := build.YMM()
	build.VXORPD(y, y, y)
	return y
}

// Load returns a new register that holds the vector at m.
func Load(m operand.Mem) reg.VecVirtual {
	y := build.YMM()
	build.VMOVUPD(m, y)
	return y
}

// Broadcast returns a new register with the float at m in every lane.
func Broadcast(m operand.Mem) reg.VecVirtual {
	y := build.YMM()
	build.VBROADCASTSD(m, y)
	return y
}

// FlushDenormals makes results below the normal range 0, which some processors need a hundred cycles to round.
// It returns the function that emits the matching return.
func FlushDenormals() (emitReturn func()) {
	const flushToZero = 1 << 15
	modes, mode := build.AllocLocal(8), build.GP32()
	build.VSTMXCSR(modes)
	build.MOVL(modes, mode)
	build.ORL(operand.U32(flushToZero), mode)
	build.MOVL(mode, modes.Offset(4))
	build.VLDMXCSR(modes.Offset(4))
	return func() {
		build.VLDMXCSR(modes)
		build.VZEROUPPER()
		build.RET()
	}
}

// EmitLoop emits a loop that runs body count times, or not at all if count <= 0. It decrements count after each iteration.
func EmitLoop(name string, count reg.Register, body func()) {
	build.TESTQ(count, count)
	build.JLE(operand.LabelRef(name + "_done"))
	build.Label(name)
	body()
	build.DECQ(count)
	build.JNZ(operand.LabelRef(name))
	build.Label(name + "_done")
}
