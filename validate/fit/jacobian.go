package fit

import (
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A point is a value of each free parameter, and the model's curve there.
type point struct {
	x        []float64 // the continuous parameters
	slope    *big.Rat  // nil if none is free
	curve    []float64
	rss      float64
	jacobian *jacobian // evaluated here or nearby; may be nil
}

// A jacobian holds the derivatives J of the curve with respect to the continuous parameters.
type jacobian struct {
	x       []float64 // where it was evaluated
	slope   *big.Rat
	columns [][]float64
	gram    [][]float64 // JᵀJ
}

func newJacobian(at *point, columns [][]float64) *jacobian {
	jac := &jacobian{x: at.x, slope: at.slope, columns: columns}
	for _, a := range columns {
		jac.gram = append(jac.gram, jac.multiplyTranspose(a))
	}
	return jac
}

// multiplyTranspose returns Jᵀr.
func (jac *jacobian) multiplyTranspose(r []float64) []float64 {
	g := make([]float64, len(jac.columns))
	for i, column := range jac.columns {
		g[i] = floats.Dot(column, r)
	}
	return g
}

// addProduct returns curve + scale Jδ.
func (jac *jacobian) addProduct(curve []float64, scale float64, delta []float64) []float64 {
	sum := slices.Clone(curve)
	for i, column := range jac.columns {
		floats.AddScaled(sum, scale*delta[i], column)
	}
	return sum
}

// findZeroColumns marks the parameters on which the curve does not depend.
func (jac *jacobian) findZeroColumns() []bool {
	isZero := make([]bool, len(jac.columns))
	for i := range isZero {
		isZero[i] = jac.gram[i][i] < 1e-200
	}
	return isZero
}

// solveNormalEquations returns the δ that minimises |r − Jδ|² + Σ damping δ², where g = Jᵀr, with δ = 0 where isFixed.
// A relative 1e-13 on the diagonal keeps JᵀJ positive definite when columns are parallel.
func (jac *jacobian) solveNormalEquations(g, damping []float64, isFixed []bool) []float64 {
	if len(g) == 0 {
		return nil
	}
	normal, delta := mat.NewSymDense(len(g), slices.Concat(jac.gram...)), mat.NewVecDense(len(g), slices.Clone(g))
	for i := range g {
		if normal.SetSym(i, i, jac.gram[i][i]*(1+1e-13)+damping[i]); isFixed[i] {
			for j := range g {
				normal.SetSym(i, j, 0)
			}
			normal.SetSym(i, i, 1)
			delta.SetVec(i, 0)
		}
	}
	var factors mat.Cholesky
	if !factors.Factorize(normal) {
		return make([]float64, len(g))
	}
	_ = factors.SolveVecTo(delta, delta) // the error only warns of the condition, which the columns' units make large
	return delta.RawVector().Data
}

// computeBoundedStep returns the least-squares step δ from x for the residual r, and |r|² − |r − Jδ|². It is an
// active-set method: the first parameter to reach a search bound is fixed there, and the others are solved for again.
func (jac *jacobian) computeBoundedStep(ranges []searchRange, x, r []float64) (delta []float64, reduction float64) {
	g, isFixed, fixedSteps := jac.multiplyTranspose(r), jac.findZeroColumns(), make([]float64, len(x))
	for remainder := slices.Clone(g); ; {
		delta = jac.solveNormalEquations(remainder, make([]float64, len(x)), isFixed)
		first, minFraction := -1, 1.0
		for i, d := range delta {
			if distanceToBound := ranges[i].clamp(x[i]+d) - x[i]; !ranges[i].contains(x[i]+d) && distanceToBound/d <= minFraction {
				first, minFraction = i, distanceToBound/d
			}
		}
		if first < 0 {
			break
		}
		isFixed[first], fixedSteps[first] = true, minFraction*delta[first]
		floats.AddScaled(remainder, -fixedSteps[first], jac.gram[first])
	}
	for i, d := range floats.AddTo(delta, delta, fixedSteps) {
		reduction += d * (2*g[i] - floats.Dot(jac.gram[i], delta))
	}
	return delta, reduction
}

// projectOrthogonal returns the part of r that is orthogonal to the columns of the parameters that are not fixed.
func (jac *jacobian) projectOrthogonal(r []float64, isFixed []bool) []float64 {
	return jac.addProduct(r, -1, jac.solveNormalEquations(jac.multiplyTranspose(r), make([]float64, len(isFixed)), isFixed))
}
