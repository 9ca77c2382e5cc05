package validate

import "math"

// checkMass checks that the rows lose at most Tol beyond initialLoss, the mass that a type's initial law lacks,
// and that the mass of each law and its reported loss add up to 1.
func (v *validation) checkMass(laws *lawEvidence, massName string, massTolerance float64, initialLoss func(typeIndex int) float64) []Check {
	a := v.newCheck(Mass, "")
	for i := range v.typeCount {
		expected := initialLoss(i)
		for n, t := range v.times {
			a.add(comparison{quantity: "lost", t: t, typeIndex: i, solution: v.candidate.getRows(n)[i].lost, other: expected, tolerance: v.Tol, isUnplotted: true})
		}
	}
	for n, r := range laws.reported {
		s := laws.summaries[n]
		a.add(comparison{quantity: massName, t: s.t, typeIndex: s.typeIndex, solution: s.mass + r.lost, other: 1, tolerance: massTolerance, isUnplotted: true})
	}
	return a.build()
}

// checkPositivity checks that no rate is negative, and that the negative part of each law is within its error bound.
func (v *validation) checkPositivity(laws *lawEvidence) []Check {
	a := v.newCheck(Positivity, "")
	for n, r := range v.candidate.rows {
		for c, value := range r.values[:firstModelColumn] {
			a.add(comparison{quantity: v.columns[c].name, t: r.t, typeIndex: n % v.typeCount, solution: min(value, 0), isUnplotted: true})
		}
	}
	for _, s := range laws.summaries {
		if s.negativeMass != 0 {
			a.add(comparison{quantity: "negative mass", t: s.t, typeIndex: s.typeIndex, solution: s.negativeMass, tolerance: 100 * v.defaultTol, isUnplotted: true})
		}
	}
	return a.build()
}

// checkErrorBounds compares every row with the reference. It returns no tailError if that applies to no row.
func (v *validation) checkErrorBounds() (rateError, meanError, tailError []Check) {
	rates, means, tail := v.newCheck(RateError, v.reference.reason), v.newCheck(MeanError, v.reference.reason), v.newCheck(TailError, "")
	for c := 0; c < len(v.columns) && v.reference != v.candidate; c++ {
		a := means
		if c < firingsColumn {
			a = rates
		}
		for n, t := range v.times {
			for i := range v.typeCount {
				index := n*v.typeCount + i
				actual, expected, previous := v.candidate.rows[index].values[c], v.reference.rows[index].values[c], v.reference.rows[max(index-v.typeCount, i)].values[c]
				tolerance := v.computeErrorBound(c, i, expected, v.candidate.tol+v.reference.tol)
				a.add(comparison{quantity: v.columns[c].name, t: t, typeIndex: i, solution: actual, other: expected, tolerance: tolerance})
				v.compareTail(tail, c, previous, max(v.candidate.tol, v.reference.tol), comparison{t: t, typeIndex: i, solution: expected, other: actual})
			}
		}
	}
	if tail.Comparisons > 0 {
		tailError = tail.build()
	}
	return rates.build(), means.build(), tailError
}

// tailTolerance bounds the relative error of a decaying Elephant β or rate, at the default tolerance or a tighter one.
const tailTolerance = 1e-3

// compareTail compares c.other / c.solution with 1, if tailTolerance applies to a c.solution that follows previous.
// tol is the larger tolerance of the two solves.
func (v *validation) compareTail(a *checkAccumulator, column int, previous, tol float64, c comparison) {
	if v.hasTailBound && tol <= v.defaultTol && column < firingsColumn && c.solution < min(1e-6, previous) && c.solution >= 1e-100 {
		c.quantity, c.solution, c.other, c.tolerance, c.isUnplotted = "relative error of "+v.columns[column].name, 1, c.other/c.solution, tailTolerance, true
		a.add(c)
	}
}

// checkDirect compares beta and firings with the direct integration, whose own error widens the tolerance.
func (v *validation) checkDirect(samples []directSample) []Check {
	if len(samples) == 0 {
		return v.newCheck(DirectError, reasonBudgetExceeded).build()
	}
	a := v.newCheck(DirectError, "")
	for _, s := range samples {
		actual := v.candidate.computeMean(s.column, s.typeIndex, s.t)
		errorBound, ownError := v.computeErrorBound(s.column, s.typeIndex, s.fine, v.candidate.tol+directTolerances[1]), math.Abs(s.coarse-s.fine)
		a.add(comparison{
			quantity: v.columns[s.column].name, t: s.t, typeIndex: s.typeIndex, solution: actual, other: s.fine,
			tolerance: errorBound + ownError, isWeak: ownError > 100*errorBound, isUnplotted: s.column != betaColumn,
		})
	}
	a.noteEndTime(samples[len(samples)-1].t)
	return a.build()
}

// checkCurveOfLaws compares sums over the laws with the given columns of the same solve, and with the candidate's β.
// The candidate need not resolve a transient that ends before minTime.
func (v *validation) checkCurveOfLaws(laws *lawEvidence, minTime float64, columns ...int) []Check {
	a := v.newCheck(CurveOfLaws, laws.reason)
	for n, s := range laws.summaries {
		for _, c := range columns {
			if n < len(laws.reported) {
				a.add(comparison{
					quantity: v.columns[c].name, t: s.t, typeIndex: s.typeIndex, solution: laws.reported[n].values[c], other: s.values[c],
					tolerance: v.computeErrorBound(c, s.typeIndex, s.values[c], 2*v.defaultTol), isUnplotted: true,
				})
			}
		}
		if s.t >= minTime {
			v.compareBeta(a, s.t, s.typeIndex, s.values[betaColumn], 1)
		}
	}
	return a.build()
}

// compareBeta compares the candidate with a β from a further solve at the default tolerance, within factor times the
// sum of their error bounds.
func (v *validation) compareBeta(a *checkAccumulator, t float64, typeIndex int, other, factor float64) {
	if beta, ok := v.candidate.evaluateBeta(typeIndex, t); ok {
		tolerance := factor * v.computeErrorBound(betaColumn, typeIndex, other, v.candidate.tol+max(v.defaultTol, v.reference.tol))
		a.add(comparison{quantity: "beta", t: t, typeIndex: typeIndex, solution: beta, other: other, tolerance: tolerance})
	}
}
