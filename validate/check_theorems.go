package validate

import "fmt"

// checkSolve returns the check of the candidate against a further solve, or none if s is nil.
func (v *validation) checkSolve(name string, s *solveEvidence) []Check {
	if s == nil {
		return nil
	}
	a := v.newCheck(name, s.reason)
	a.notes = s.notes
	for n, r := range s.rows {
		v.compareBeta(a, r.t, s.types[n%len(s.types)], r.values[betaColumn], s.toleranceFactor)
	}
	if len(s.rows) > 0 {
		a.noteEndTime(s.rows[len(s.rows)-1].t)
	}
	a.Series = nil // several types of the solve may correspond to the plotted one
	return a.build()
}

// checkExtinction returns the check that extinct laws are stationary (Theorem 5.1), or none if x is nil.
func (v *validation) checkExtinction(x *extinctionEvidence) []Check {
	if x == nil {
		return nil
	}
	if x.skipReason != "" {
		return newSkippedCheck(ExtinctLaws, x.skipReason)
	}
	a := v.newCheck(ExtinctLaws, x.reason)
	for class, r := range x.finalRows[:min(len(x.finalRows), v.classCount)] {
		a.add(comparison{quantity: "firings", t: v.Until, typeIndex: v.FirstType[class], solution: r.values[firingsColumn], isUnplotted: true})
	}
	for class, distance := range x.distances {
		a.add(comparison{quantity: "total variation", t: v.Until, typeIndex: v.FirstType[class], solution: distance, tolerance: v.defaultTol, isUnplotted: true})
	}
	return a.build()
}

// checkStationary returns the check that a solve from a stable stationary law keeps the β of that state, or none if
// there is no such state.
func (v *validation) checkStationary(x stationaryEvidence) []Check {
	if len(x.states) == 0 && x.reason == "" {
		return nil
	}
	a := v.newCheck(StationaryLaw, x.reason)
	for k, c := range x.solves {
		quantity := fmt.Sprintf("beta of stable state %d", k+1)
		for n, r := range c.rows {
			class := n % v.classCount
			expected := x.states[k].Beta[class]
			tolerance := v.computeErrorBound(betaColumn, 0, expected, 2*v.Tol+c.tol) // of the state, its law and the solve
			a.add(comparison{quantity: quantity, t: r.t, typeIndex: v.FirstType[class], solution: r.values[betaColumn], other: expected, tolerance: tolerance, isUnplotted: true})
		}
	}
	if a.Partial = len(x.solves) < len(x.states); a.Partial {
		a.addNote("%d of %d stable states", len(x.solves), len(x.states))
	}
	return a.build()
}
