//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// useAVX2 is a variable so that tests can turn it off.
var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

func combine(dst []float64, weights []float64, vectors [][]float64, lo, hi int) {
	if vectorEnd := hi - (hi-lo)%Width; useAVX2 && vectorEnd > lo {
		combineAVX2(dst, weights, vectors, lo, vectorEnd)
		lo = vectorEnd
	}
	if lo < hi {
		combineGo(dst, weights, vectors, lo, hi)
	}
}

func absSum(sum *Vector, x []float64) {
	if useAVX2 {
		absSumAVX2(sum, x)
	} else {
		absSumGo(sum, x)
	}
}

func runProgram(code []int32, variables, coefficients, factors []float64) {
	if useAVX2 {
		runProgramAVX2(code, variables, coefficients, factors)
	} else {
		runProgramGo(code, variables, coefficients, factors)
	}
}

func forward(dst, x []float64, start int, rows []Row, rates *Rates, sums *Sums) {
	if useAVX2 {
		forwardAVX2(dst, x, start, rows, rates, sums)
	} else {
		forwardGo(dst, x, start, rows, rates, sums)
	}
}

func selectFastestLanes() Lanes {
	if useAVX2 {
		return Width
	}
	return 1
}

func (n Lanes) isVectorized() bool { return useAVX2 && n == Width }

func (n Lanes) factor(lu, a, c []ElementMatrix, g float64, shift *Vector) {
	switch {
	case n.isVectorized():
		bandedFactorAVX2(lu, a, c, -g, shift)
	case useAVX2 && n == 1:
		bandedFactorFMA(lu, a, c, -g, shift)
	default:
		n.factorGo(lu, a, c, g, shift)
	}
}

func (n Lanes) solve(y []float64, lu []ElementMatrix, r []float64) {
	switch {
	case n.isVectorized():
		bandedSolveAVX2(y, lu, r)
	case useAVX2 && n == 1:
		bandedSolveFMA(y, lu, r)
	default:
		n.solveGo(y, lu, r)
	}
}

func (n Lanes) apply(dst []float64, scale *Vector, a []ElementMatrix, u []float64) {
	switch {
	case n.isVectorized():
		bandedApplyAVX2(dst, scale, a, u)
	case useAVX2 && n == 1:
		bandedApplyFMA(dst, scale, a, u)
	default:
		n.applyGo(dst, scale, a, u)
	}
}

func (n Lanes) addScaled(dst []float64, scale *Vector, u []float64) {
	if n.isVectorized() {
		laneAddScaledAVX2(dst, scale, u)
	} else {
		n.addScaledGo(dst, scale, u)
	}
}

func (n Lanes) dot(w, u []float64) (sum Vector) {
	if !n.isVectorized() {
		return n.dotGo(w, u)
	}
	laneDotAVX2(&sum, w, u)
	return sum
}

func (n Lanes) computeWassersteinNorm(spacings, u []float64) (sum Vector) {
	if !n.isVectorized() {
		return n.computeWassersteinNormGo(spacings, u)
	}
	laneWassersteinNormAVX2(&sum, spacings, u)
	return sum
}
