// Command spiking generates the assembly of validate/spiking, whose kernels.go has the reference implementations.
package main

//go:generate go run . -out ../../../../validate/spiking/kernels_amd64.s -stubs ../../../../validate/spiking/kernels_stubs_amd64.go -pkg spiking

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/elephant-rmf/rmf/internal/kernel/_gen/avx"
)

func main() {
	Package("github.com/elephant-rmf/rmf/validate/spiking")
	avx.Generate(emitPrefetch, emitDeliver, emitConsumeHazards, emitHeunSteps, emitAffineSteps)
}

// broadcast returns a new register with a parameter in every lane. It avoids Load, whose SSE instruction would stall
// after an AVX one.
func broadcast(instruction func(...Op), component gotypes.Component, vector reg.VecVirtual) reg.VecVirtual {
	parameter, err := component.Resolve()
	if err != nil {
		panic(err)
	}
	instruction(parameter.Addr, vector)
	return vector
}
