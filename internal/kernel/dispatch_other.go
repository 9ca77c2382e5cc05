//go:build (!amd64 && !arm64) || purego

package kernel

func combine(dst []float64, weights []float64, vectors [][]float64, lo, hi int) {
	combineGo(dst, weights, vectors, lo, hi)
}

func absSum(sum *Vector, x []float64) { absSumGo(sum, x) }

func runProgram(code []int32, variables, coefficients, factors []float64) {
	runProgramGo(code, variables, coefficients, factors)
}

func forward(dst, x []float64, start int, rows []Row, rates *Rates, sums *Sums) {
	forwardGo(dst, x, start, rows, rates, sums)
}
