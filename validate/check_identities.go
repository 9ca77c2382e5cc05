package validate

// restartThreshold is the relative error of a right side at which its integral restarts from the law, so that one
// unresolved panel does not weaken the rest. Ten times that supports no pass.
const restartThreshold = 1e-3

// An identityIntegral holds an identity in integral form: moment(t) = moment(start of the window) + ∫ rate.
type identityIntegral struct {
	identity
	// sides compares the two, by class and then node. It is nil for a class to which the identity does not apply.
	// The start of a window has a tolerance of 0.
	sides [][]comparison
}

func (v *validation) integrateIdentities(laws *lawEvidence, identities []identity) (integrals []identityIntegral) {
	betas := make([]float64, len(laws.summaries))
	for n, s := range laws.summaries {
		betas[n] = s.values[betaColumn]
	}
	for _, id := range identities {
		sides := make([][]comparison, v.classCount)
		for class := range sides {
			if id.isApplicable == nil || id.isApplicable(class) {
				sides[class] = v.integrateIdentity(laws, betas, id, class)
			}
		}
		integrals = append(integrals, identityIntegral{id, sides})
	}
	return integrals
}

// integrateIdentity returns both sides for a class at each node. betas holds the β of each summary.
func (v *validation) integrateIdentity(laws *lawEvidence, betas []float64, id identity, class int) (sides []comparison) {
	var right, errorBound float64 // at the start of the panel
	for n, p := range laws.panels {
		isWindowStart, firstNode := n == 0 || laws.panels[n-1].to < p.from, len(sides)
		if !isWindowStart {
			firstNode--
		}
		var terms [degree + 1]identityTerms
		var rates nodalValues
		rateMagnitude := 0.0
		for j := range terms {
			first := (firstNode + j) * v.classCount
			terms[j] = id.computeTerms(lawPoint{class, first + class, betas[first:][:v.classCount], p.from, laws.nodes[firstNode+j]})
			rates[j], rateMagnitude = terms[j].rate, max(rateMagnitude, terms[j].rateMagnitude)
		}
		if isWindowStart || errorBound > restartThreshold*max(1, terms[0].momentMagnitude) {
			right, errorBound = terms[0].moment, 0
		}
		if isWindowStart {
			sides = append(sides, comparison{t: p.from, solution: right, other: right})
		}
		increments := p.integrate(&rates)
		errorBound += (p.to - p.from) * (10*v.defaultTol*rateMagnitude + estimateInterpolationError(&rates))
		for j := 1; j <= degree; j++ {
			scale := max(1, terms[j].momentMagnitude)
			tolerance := 100*v.defaultTol*scale + errorBound
			sides = append(sides, comparison{
				quantity: id.quantity, t: laws.nodes[firstNode+j], typeIndex: v.FirstType[class], solution: terms[j].moment, other: right + increments[j],
				tolerance: tolerance, isWeak: tolerance > 10*restartThreshold*scale,
			})
		}
		right += increments[degree]
	}
	return sides
}

// checkIdentities returns a check for each identity, except one that was applied to no class and has no skipReason.
func (v *validation) checkIdentities(laws *lawEvidence, integrals []identityIntegral) (checks []Check) {
	coveredTime := 0.0
	for _, p := range laws.panels {
		coveredTime += p.to - p.from
	}
	for _, integral := range integrals {
		a := v.newCheck(integral.check, laws.reason)
		for _, sides := range integral.sides {
			for _, c := range sides {
				if c.tolerance != 0 {
					a.add(c)
				}
			}
		}
		if a.Partial = laws.reason == "" && coveredTime <= (1-1e-9)*v.duration(); a.Partial {
			a.addNote("laws cover %.3g%% of the time, up to t = %.4g", 100*coveredTime/v.duration(), laws.panels[len(laws.panels)-1].to)
		}
		if a.Comparisons > 0 || integral.isApplicable == nil {
			checks = append(checks, a.build()...)
		} else if integral.skipReason != "" && laws.reason == "" {
			checks = append(checks, newSkippedCheck(integral.check, integral.skipReason)...)
		}
	}
	return checks
}

// emitMoments passes the sides of the identities to OnMoment, for every type. The first identity applies to every class.
func (v *validation) emitMoments(integrals []identityIntegral) (err error) {
	for node := 0; node < len(integrals[0].sides[0]) && v.OnMoment != nil && err == nil; node++ {
		for typeIndex, class := range v.Class {
			for _, integral := range integrals {
				if sides := integral.sides[class]; sides != nil && err == nil {
					err = v.OnMoment(Moment{sides[node].t, typeIndex, integral.quantity, sides[node].solution, sides[node].other})
				}
			}
		}
	}
	return err
}
