// Command candidates generates the assembly for uniformization in validate/particle. The reference implementations,
// in candidates.go, uniformization.go and population.go of that package, explain the arithmetic.
package main

//go:generate go run . -out ../../../../validate/particle/candidates_amd64.s -stubs ../../../../validate/particle/candidates_stubs_amd64.go -pkg particle

import (
	. "github.com/mmcloughlin/avo/build"

	"github.com/elephant-rmf/rmf/internal/kernel/_gen/avx"
)

func main() {
	Package(targetPackage)
	avx.Generate(
		generateCountStates,
		func() { decoder{}.generate("decodeAVX2") },
		func() { decoder{byType: true}.generate("decodeByTypeAVX2") },
		func() { decoder{meanField: true}.generate("decodeMeanFieldAVX2") },
		func() {
			for _, r := range []routing{byMeanField, bySending, toReplicas, toNeurons} {
				generateApply(r)
			}
		},
	)
}
