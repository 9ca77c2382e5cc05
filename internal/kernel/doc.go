// Package kernel holds the inner loops of the solvers.
//
// Each kernel has a Go reference implementation, which is always built and defines the result. Unless the build has the
// tag purego, amd64 selects AVX2 versions at run time, and arm64 uses NEON versions of [Forward], [Combine], [AbsSum]
// and [Program.Run]. All agree to within rounding. The AVX2 assembly is generated: run go generate ./... in _gen. The NEON assembly is hand-written.
package kernel

// Width is the number of lanes in a SIMD vector.
const Width = 4

// A Vector is one value for each lane.
type Vector = [Width]float64
