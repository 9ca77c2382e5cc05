//go:build !purego

package kernel

// Every arm64 processor has NEON, so nothing is detected at run time.

func combine(dst []float64, weights []float64, vectors [][]float64, lo, hi int) {
	if vectorEnd := hi - (hi-lo)%Width; vectorEnd > lo {
		combineNEON(dst, weights, vectors, lo, vectorEnd)
		lo = vectorEnd
	}
	if lo < hi {
		combineGo(dst, weights, vectors, lo, hi)
	}
}

func absSum(sum *Vector, x []float64) { absSumNEON(sum, x) }

func runProgram(code []int32, variables, coefficients, factors []float64) {
	runProgramNEON(code, variables, coefficients, factors)
}

func forward(dst, x []float64, start int, rows []Row, rates *Rates, sums *Sums) {
	forwardNEON(dst, x, start, rows, rates, sums)
}

//go:noescape
func combineNEON(dst, weights []float64, vectors [][]float64, lo, hi int)

//go:noescape
func absSumNEON(sum *Vector, x []float64)

//go:noescape
func runProgramNEON(code []int32, variables, coefficients, factors []float64)

//go:noescape
func forwardNEON(dst, x []float64, start int, rows []Row, rates *Rates, sums *Sums)
