package kolmogorov

import "math"

// An errorBound propagates the local errors of the first pass through a linearisation with one unknown for each class.
// It is conservative, and cheap, so it avoids a second pass where errors are not amplified.
//
// Neurons reach the firing levels at the rate J = β′ + (γ + φ) β, so the relative error r of β obeys
//
//	r_i′ = (J_i/β_i) (κ_i Σ_j w_ij β_j r_j / a_i − r_i) + local errors of the steps and of the truncation.
//
// κ is the elasticity of J with respect to a. A firing takes n inputs; the last contributes 1 − β/φ, and each earlier
// one (γ + g)/(a + γ + g), where g is the rate at which β changes. An error decays n times more slowly than the
// equation says, since it must leave all n levels. The bound requires a single firing rate φ.
type errorBound struct {
	*system
	settings *Settings

	// By class.
	inputsPerFiring []float64 // n, which the state space sets
	absError        []float64 // r β
	inputError      []float64 // Σ_j w_ij β_j r_j
	meanVError      []float64
	firingsError    []float64 // which also bounds those of E[S] and E[S⁺]
}

func newErrorBound(s *system) *errorBound {
	b := &errorBound{system: s, settings: &s.solver.Settings}
	allocateByClass(s.classCount(), &b.inputsPerFiring, &b.absError, &b.inputError, &b.meanVError, &b.firingsError)
	return b
}

// advance takes the bound over the trial step. No column has more than maxDepth levels.
func (b *errorBound) advance(step interval, maxDepth float64) (estimate errorEstimate) {
	y, isLowStorage := b.stepper.TrialState(), b.stepper.IsLowStorage()
	if b.rates.minPositive < b.rates.max || !b.rates.isMonotone {
		return errorEstimate{ratio: math.Inf(1)}
	}
	h, t, n := step.end-step.from, step.endTime(), &b.norm
	if b.external.prescribed == nil {
		for class := range b.inputError {
			b.inputError[class] = b.scaling.network.Input(class, b.absError)
		}
	}
	for class, previous := range b.absError {
		before, after := math.Abs(n.before[class]), math.Abs(n.after[class])
		input, leak := math.Abs(b.input[class]), b.parameters[class].Gamma
		decay, inputCount := h*(leak+b.rates.max), b.inputsPerFiring[class]
		meanPotential, stepError := b.column(y, meanV)[class], 1.5*n.localError[class]
		if isLowStorage {
			// Nothing controls the error of neurons that rise through the levels in phase. It accumulates over as many
			// radians as their oscillation lasts, until the spread of their inputs or the leak dephases them.
			stepError *= math.Sqrt(max(2, min(maxDepth*maxDepth/8, input/max(2*leak, minErrorScale))))
		}
		truncationError := 2 * b.truncation.loss[class] * b.truncation.sensitivity[class] // as much again may have moved to a lower level

		absError := inputCount*stepError + truncationError
		if before > 0 && after > 0 {
			growth := math.Log(after / before)
			inflowRate, change := max(growth+decay, 0), leak+math.Abs(growth)/h // h J/β, and γ + g
			elasticity := max(1-after/b.rates.max, 0) + (inputCount-1)*change/max(input+change, minErrorScale)
			relative := previous / before
			loopGain, remainder := b.splitInputError(class, relative)
			exponent, source := min(inflowRate*(elasticity*loopGain-1), 50), inflowRate*elasticity*remainder
			fastest := max(decay, inflowRate)
			injected := max(math.Abs(growth+exponent), fastest/3)*stepError + fastest*truncationError/inputCount
			if exponent < 0 {
				exponent, source = exponent/inputCount, source/inputCount
			}
			absError = max(after*min(relative+(exponent*relative+source+injected/after)*computeExprel(exponent), 1e3), stepError)
		}
		b.absError[class] = absError
		b.firingsError[class] += h * absError
		b.meanVError[class] = (b.meanVError[class] + h*(b.inputError[class]+inputCount*absError) + 0x1p-50*meanPotential) / (1 + h*(leak+after))

		estimate.update(errorEstimate{b.settings.computeErrorRatio(beta, absError, after, after < before), beta, class, t})
		estimate.update(errorEstimate{b.settings.computeErrorRatio(meanV, b.meanVError[class], meanPotential, false), meanV, class, t})
		estimate.update(errorEstimate{b.settings.computeErrorRatio(firings, b.firingsError[class], b.column(y, firings)[class], false), firings, class, t})
	}
	return estimate
}

// splitInputError returns Σ_j w_ij β_j r_j / a_i at the start of the step as loopGain·r_i + remainder.
// The first term is integrated exactly, so that growth is not underestimated on steps beyond 1/(γ + φ).
func (b *errorBound) splitInputError(class int, relative float64) (loopGain, remainder float64) {
	networkInput := b.scaling.network.Input(class, b.norm.before)
	if !(networkInput > 0 && b.inputError[class] > 0) {
		return 0, 0
	}
	input := networkInput + b.external.rate[class]
	loopGain = min(b.inputError[class]/max(relative, minErrorScale), networkInput) / input
	return loopGain, max(b.inputError[class]/input-loopGain*relative, 0)
}

// computeExprel returns (eˣ − 1)/x to 10 digits, faster than math.Expm1 would.
func computeExprel(x float64) float64 {
	if math.Abs(x) < 1e-5 {
		return 1 + x/2
	}
	return (math.Exp(x) - 1) / x
}
