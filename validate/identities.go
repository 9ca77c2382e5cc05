package validate

import "math"

// The identities are written out from the definitions of the models. They must not be derived from a declaration that
// a solver uses, since they would then share its errors.

// An identity states that the derivative of a moment is a combination of other moments.
type identity struct {
	check, quantity string
	computeTerms    func(at lawPoint) identityTerms
	// isApplicable, if set, reports whether the identity holds for a class.
	isApplicable func(class int) bool
	// skipReason, if set, is reported when the identity holds for no class.
	skipReason string
}

// A lawPoint is the law of one class at one node. Where two panels meet there is one for each, since an input may jump.
type lawPoint struct {
	class, summaryIndex int
	betas               []float64 // of every class, from its law
	panelStart, t       float64
}

// identityTerms holds a moment and its derivative, each with the sum of the magnitudes of its terms.
type identityTerms struct{ moment, momentMagnitude, rate, rateMagnitude float64 }

// listIdentities returns the identities of the Elephant model.
func (v *elephantValidation) listIdentities() []identity {
	model, sums, skipReason := &v.reducedModel, v.laws.moments, ""
	for class := range v.classCount {
		if model.Type(class).Forgetting > 0 {
			skipReason = "with forgetting it is conserved only at p = 1"
		}
	}
	return []identity{
		// E[V]′ = a⁺ − a⁻ P(V > 0) − γ E[V] − E[V λ], for both leaks
		{check: IdentityV, quantity: "mean_v", computeTerms: func(at lawPoint) identityTerms {
			p, x, a := model.Type(at.class), &sums[at.summaryIndex], v.computeInputs(at.class, at.betas, at.panelStart, at.t)
			gain, loss := a.excitation*x.mass, a.inhibition*x.activeMass+p.Gamma*x.mean[ofV]+x.mean[ofVLambda]
			return identityTerms{x.mean[ofV], x.mean[ofV], gain - loss, gain + loss}
		}},
		// E[K]′ = β − d E[K 1{K > 1}]
		{check: IdentityK, quantity: "mean_k", computeTerms: func(at lawPoint) identityTerms {
			p, x := model.Type(at.class), &sums[at.summaryIndex]
			gain, loss := x.mean[ofLambda], p.Forgetting*x.forgettableK
			return identityTerms{x.mean[ofK], x.mean[ofK], gain - loss, gain + loss}
		}},
		// E[S]′ = (2p − 1) E[λ S/K] − d E[S 1{K > 1}]
		{check: IdentityS, quantity: "mean_s", computeTerms: func(at lawPoint) identityTerms {
			p, x := model.Type(at.class), &sums[at.summaryIndex]
			rate := (2*p.P-1)*x.mean[ofLambdaSOverK] - p.Forgetting*x.forgettableS
			return identityTerms{x.mean[ofS], math.Abs(x.mean[ofS]), rate, x.mean[ofLambda] + p.Forgetting*x.forgettableK}
		}},
		// E[S/c_K]′ = 0, for p > 0; with forgetting only for p = 1, where c_K = K
		{check: IdentityConserved, quantity: "s_over_c", computeTerms: func(at lawPoint) identityTerms {
			return identityTerms{moment: sums[at.summaryIndex].conserved, momentMagnitude: sums[at.summaryIndex].conservedMagnitude}
		}, skipReason: skipReason, isApplicable: func(class int) bool {
			p := model.Type(class)
			return p.P == 1 || p.P > 0 && p.Forgetting == 0
		}},
	}
}

// listIdentities returns the identities of the Vlasov model, in which m = E[X], Y = X − m, r is the reset point,
// and I is Σ w β plus the stimuli.
func (v *vlasovValidation) listIdentities() []identity {
	return []identity{
		// m′ = E[μ] + I + r E[ν] − E[X ν]
		{check: IdentityMean, quantity: "mean_x", computeTerms: func(at lawPoint) identityTerms {
			p, x := v.reducedModel.Type(at.class), &v.laws.integrals[at.summaryIndex]
			input := v.Network.Input(at.class, at.betas) + v.sumStimuli(at.class, at.panelStart, at.t)
			magnitude := x.absMu + math.Abs(input) + math.Abs(p.Reset)*x.nu + x.absXNu
			return identityTerms{x.mean, math.Abs(x.mean), x.mu + input*x.mass + p.Reset*x.nu - x.xNu, magnitude}
		}},
		// Var′ = 2 E[Y μ] + σ² + (m − r)² E[ν] − E[Y² ν]
		{check: IdentityVariance, quantity: "var_x", computeTerms: func(at lawPoint) identityTerms {
			p, x := v.reducedModel.Type(at.class), &v.laws.integrals[at.summaryIndex]
			gain := p.Sigma*p.Sigma*x.mass + (x.mean-p.Reset)*(x.mean-p.Reset)*x.nu
			return identityTerms{x.variance, x.variance, 2*x.yMu + gain - x.yyNu, 2*math.Abs(x.yMu) + gain + x.yyNu}
		}},
	}
}
