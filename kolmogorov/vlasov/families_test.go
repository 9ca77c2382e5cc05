package vlasov_test

import (
	"context"
	"fmt"
	"math"

	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

type testCase struct {
	model vlasov.Model
	until float64
	text  string
	// overwriteExact, if set, replaces the values of a reference row that are known in closed form.
	overwriteExact func(row *vlasov.Row)
}

var families = []struct {
	name     string
	generate func(*caseGenerator) testCase
}{
	{"mixed", generateMixedCase},
	{"heavy-tail", generateHeavyTailCase},
	{"repelling-linear", generateRepellingLinearCase},
	{"step", generateStepCase},
	{"narrow-peak", generateNarrowPeakCase},
	{"stationary-step", generateStationaryStepCase},
	{"stationary-peak", generateStationaryPeakCase},
	{"near-fold", generateNearFoldCase},
	{"oscillating", generateOscillatingCase},
	{"strong-coupling", generateStrongCouplingCase},
	{"extensions", generateExtensionCase},
	{"transport", generateTransportCase},
}

func newRamp(height, position, width float64) func(float64) float64 {
	return func(x float64) float64 { return height * min(1, max(0, (x-position)/width+0.5)) }
}

// newPeak returns base plus a Gaussian peak of the given area, and its bounds.
func newPeak(base, area, position, width float64) (func(float64) float64, vlasov.Bounds) {
	g := func(x float64) float64 {
		z := (x - position) / width
		return base + area*math.Exp(-z*z)/(width*math.SqrtPi)
	}
	return g, func(from, to float64) (low, high float64, monotonic bool) {
		return min(g(from), g(to)), g(min(max(position, from), to)), position <= from || position >= to
	}
}

// generateHeavyTailCase puts a barrier of 5 to 35 e-folds between the reset and a region where the drift repels.
func generateHeavyTailCase(d *caseGenerator) testCase {
	side, threshold, slope, limit := math.Copysign(1, d.sampleUniform(-1, 1)), d.sampleUniform(0.5, 2), d.sampleUniform(1, 5), d.sampleLogUniform(10, 1e6)
	kind, rate, weight := d.sampleIndex(3), d.sampleLogUniform(0.1, 2), d.sampleUniform(-0.1, 0.1)
	drift := []func(float64) float64{
		func(x float64) float64 { return -x + side*(1+slope)*max(side*x-threshold, 0) },
		func(x float64) float64 { return -x + (1+slope)*x*x*x*x*x/(x*x*x*x+slope*math.Pow(threshold, 4)) },
		func(x float64) float64 { return -x + side*min(limit, (1+slope)*max(side*x-threshold, 0)) }, // a second, distant well
	}[kind]
	intensity := []func(float64) float64{newConstant(rate), newSigmoid(rate, 3, 0)}[d.sampleIndex(2)]
	return testCase{
		model: vlasov.Model{
			Drift: drift, Intensity: intensity, Sigma: threshold / math.Sqrt(d.sampleUniform(5, 35)),
			Network: newSingleType(weight), Initial: newInitialLaw(0, max(0, threshold*d.sampleUniform(-0.1, 0.15))),
		},
		until: d.sampleUniform(10, 35) / slope,
		text:  fmt.Sprintf("kind %d, side %g, threshold %.4g, slope %.4g, limit %.4g, rate %.4g, weight %.4g", kind, side, threshold, slope, limit, rate, weight),
	}
}

// generateRepellingLinearCase has μ = a + b x and ν = l, so a power-law tail and moments in closed form.
func generateRepellingLinearCase(d *caseGenerator) testCase {
	a, b, weight, sigma := d.sampleUniform(0.2, 1), d.sampleLogUniform(0.3, 3), d.sampleUniform(0, 0.3), d.sampleLogUniform(0.1, 1)
	rate, law := b*d.sampleUniform(0.3, 4), vlasov.Gaussian{Mean: d.sampleUniform(0, 1), SD: max(0, d.sampleUniform(-0.2, 0.5))}
	return testCase{
		model: vlasov.Model{
			Drift: func(x float64) float64 { return a + b*x }, Intensity: newConstant(rate), Sigma: sigma,
			Network: newSingleType(weight), Initial: []vlasov.Gaussian{law},
		},
		until: d.sampleUniform(2, 15) / b, text: fmt.Sprintf("a %.4g, b %.4g, rate %.4g, weight %.4g", a, b, rate, weight),
		overwriteExact: func(row *vlasov.Row) {
			// m′ = A + g₁ m and q′ = 2 A m + σ² + g₂ q.
			offset, g1, g2, t := a+weight*rate, b-rate, 2*b-rate, row.T
			transient := law.Mean + offset/g1
			row.Beta, row.Rate, row.Firings, row.MeanX = rate, rate, rate*t, transient*math.Exp(g1*t)-offset/g1
			row.VarX = (law.Mean*law.Mean+law.SD*law.SD)*math.Exp(g2*t) + (sigma*sigma-2*offset*offset/g1)*math.Expm1(g2*t)/g2 +
				2*offset*transient*(math.Exp(g2*t)-math.Exp(g1*t))/b - row.MeanX*row.MeanX
		},
	}
}

func generateStepCase(d *caseGenerator) testCase {
	height, position, width := d.sampleLogUniform(1, 1e6), d.sampleUniform(0.6, 1.5), d.sampleLogUniform(1e-14, 1e-2)
	restingPotential, driftJump, weight := d.sampleUniform(0.3, 1.5), max(0, d.sampleUniform(-1, 1)), d.sampleUniform(-1, 0.3)
	intensity := []func(float64) float64{newRamp(height, position, width), newSigmoid(height, 1/width, position)}[d.sampleIndex(2)]
	driftStep := newRamp(driftJump, position*d.sampleUniform(-0.5, 1), width)
	return testCase{
		model: vlasov.Model{
			Drift: func(x float64) float64 { return restingPotential - x - driftStep(x) }, Intensity: intensity,
			Sigma: d.sampleLogUniform(0.15, 0.6), Network: newSingleType(weight), Initial: newInitialLaw(0, max(0, d.sampleUniform(-0.05, 0.05))),
		},
		until: d.sampleLogUniform(1, 40),
		text:  fmt.Sprintf("height %.4g, position %.4g, width %.4g, rest %.4g, drift jump %.4g, weight %.4g", height, position, width, restingPotential, driftJump, weight),
	}
}

func generateNarrowPeakCase(d *caseGenerator) testCase {
	area, position, width, weight := d.sampleLogUniform(1e-3, 5), d.sampleUniform(-1, 1.5), d.sampleLogUniform(1e-8, 1e-2), d.sampleUniform(-1, 0.5)
	model := vlasov.Model{Drift: newLeak(d.sampleUniform(0, 1)), Sigma: d.sampleLogUniform(0.25, 1), Network: newSingleType(weight), Initial: newInitialLaw(0, 0.2)}
	model.Intensity, model.IntensityBounds = newPeak(max(0, d.sampleUniform(-1, 1)), area, position, width)
	return testCase{model: model, until: d.sampleLogUniform(1, 10), text: fmt.Sprintf("area %.4g, position %.4g, width %.4g, weight %.4g", area, position, width, weight)}
}

// newStationaryCase has no drift, ν = base below the position p > 0, and runs to its stationary state. The density
// per unit β is exp(−k|x|)/(2Dk) + c exp(k(x − p)) below p, with k² = base/D, and has the logarithmic slope −slope just
// below p. Its mass above p is massRatio times its value at p. The total mass is 1/β.
func newStationaryCase(model vlasov.Model, base, position, slope, massRatio float64, text string) testCase {
	diffusion := model.Sigma * model.Sigma / 2
	k, until := math.Sqrt(base/diffusion), 25/base
	free := math.Exp(-k*position) / (2 * diffusion * k)
	c := free * (k - slope) / (k + slope)
	beta := 1 / (1/base + (c-free)/k + (free+c)*massRatio)
	model.Drift, model.Network = newConstant(0), newSingleType(0)
	return testCase{model: model, until: until, text: text, overwriteExact: func(row *vlasov.Row) {
		if row.T == until {
			row.Beta = beta
		}
	}}
}

// In these two families the feature is so narrow that its width changes β by less than 1e-8.

func generateStationaryStepCase(d *caseGenerator) testCase {
	base, height, position, width := d.sampleLogUniform(0.3, 2), d.sampleLogUniform(1, 1e6), d.sampleUniform(0.1, 1), d.sampleLogUniform(1e-14, 1e-7)
	ramp, sigma := newRamp(height, position, width), d.sampleLogUniform(0.3, 1)
	decay := math.Sqrt(2*(base+height)) / sigma
	model := vlasov.Model{Intensity: func(x float64) float64 { return base + ramp(x) }, Sigma: sigma}
	return newStationaryCase(model, base, position, decay, 1/decay, fmt.Sprintf("base %.4g, height %.4g, position %.4g, width %.4g", base, height, position, width))
}

func generateStationaryPeakCase(d *caseGenerator) testCase {
	base, area, position, width := d.sampleLogUniform(0.3, 2), d.sampleLogUniform(1e-3, 2), d.sampleUniform(0.1, 1), d.sampleLogUniform(3e-10, 3e-9)
	model := vlasov.Model{Sigma: d.sampleLogUniform(0.5, 1)}
	model.Intensity, model.IntensityBounds = newPeak(base, area, position, width)
	diffusion := model.Sigma * model.Sigma / 2
	k := math.Sqrt(base / diffusion)
	return newStationaryCase(model, base, position, k+area/diffusion, 1/k, fmt.Sprintf("base %.4g, area %.4g, position %.4g, width %.4g", base, area, position, width))
}

// generateNearFoldCase is just past the fold at which the low state of an excitatory population disappears, so the
// time at which it leaves is sensitive to every error.
func generateNearFoldCase(d *caseGenerator) testCase {
	sigma, height, weight, distance := d.sampleUniform(0.15, 0.35), d.sampleLogUniform(3, 10), d.sampleUniform(1.3, 2.5), d.sampleLogUniform(3e-5, 1e-2)
	model := vlasov.Model{Intensity: newSigmoid(height, 8, 1), Sigma: sigma, Network: newSingleType(0)}
	// The stationary states are the pairs (I − w β(I), β(I)) for the total input I. The fold is the first maximum.
	computeRestingPotential := func(input float64) float64 {
		model.Drift = newLeak(input)
		return input - weight*must(vlasov.Solve(context.Background(), model, vlasov.Settings{Until: 30, Every: 30, Tol: 1e-5, Threads: 1})).Final().Beta
	}
	low, high := -0.3, 0.7
	for range 10 {
		if middle := (low + high) / 2; computeRestingPotential(middle-0.01) < computeRestingPotential(middle+0.01) {
			low = middle
		} else {
			high = middle
		}
	}
	restingPotential := computeRestingPotential(low) + distance
	model.Drift, model.Network = newLeak(restingPotential), newSingleType(weight)
	return testCase{model: model, until: 3 / math.Sqrt(distance), text: fmt.Sprintf("rest %.8g, height %.4g, weight %.4g, distance %.4g", restingPotential, height, weight, distance)}
}

func generateOscillatingCase(d *caseGenerator) testCase {
	restingPotential, height, weight := d.sampleUniform(1.1, 1.6), d.sampleLogUniform(10, 60), d.sampleUniform(0.2, 0.7)
	model := vlasov.Model{Drift: newLeak(restingPotential), Intensity: newSigmoid(height, d.sampleUniform(10, 25), 1), Sigma: d.sampleLogUniform(0.08, 0.2), Network: newSingleType(weight)}
	if d.sampleIndex(2) == 0 {
		model.Network = newMatrixNetwork([]float64{2 * weight, -d.sampleUniform(1, 2)}, []float64{d.sampleUniform(0.5, 1), -0.3})
	}
	return testCase{model: model, until: d.sampleUniform(4, 12), text: fmt.Sprintf("rest %.4g, height %.4g, weight %.4g", restingPotential, height, weight)}
}

func generateStrongCouplingCase(d *caseGenerator) testCase {
	strength, height := d.sampleLogUniform(3, 30), d.sampleLogUniform(2, 10)
	model := vlasov.Model{Drift: newLeak(d.sampleUniform(0, 1.5)), Intensity: newSigmoid(height, d.sampleUniform(2, 6), 1), Sigma: d.sampleLogUniform(0.4, 1.5)}
	weights := [][]float64{{d.sampleUniform(-1, 0.5), d.sampleUniform(-1, 0)}, {d.sampleUniform(0, 0.5), d.sampleUniform(-1, 0)}}
	for _, row := range weights {
		row[0], row[1] = strength*row[0], strength*row[1]
	}
	model.Network, model.Initial = newMatrixNetwork(weights...), newInitialLaw(0.2, 0.2)
	return testCase{model: model, until: d.sampleUniform(1, 5), text: fmt.Sprintf("height %.4g, weights %.4g", height, weights)}
}

// generateTransportCase carries a narrow law over a long distance: away from the reset, towards it, or out and back.
func generateTransportCase(d *caseGenerator) testCase {
	distance, leak, intensity := d.sampleLogUniform(10, 300), []float64{0, 1, 1}[d.sampleIndex(3)], d.sampleIntensity()
	model := vlasov.Model{Intensity: intensity.evaluate, Sigma: d.sampleLogUniform(0.2, 1), Network: newSingleType(d.sampleUniform(-0.3, 0.3))}
	offset, mean, until, kind := 1.0, 0.0, d.sampleUniform(1, 4), d.sampleIndex(4)
	switch kind {
	case 0:
		offset = distance
	case 1:
		offset, mean, until = 1+(1-leak)*distance/2, -distance, until+leak*math.Log(distance)
	case 2:
		rate := math.Copysign(distance, d.sampleUniform(-1, 1))
		model.Stimuli = []stimulus.Stimulus{{Shape: stimulus.Table{Times: []float64{0.3, 0.3, 0.7, 0.7}, Rates: []float64{rate, (leak - 1) * rate, (leak - 1) * rate, 0}}}}
		until += leak * math.Log(distance)
	case 3:
		offset = distance
		model.Intensity, model.IntensityBounds = newPeak(d.sampleUniform(0, 3), d.sampleLogUniform(1e-5, 1), distance*d.sampleUniform(0.1, 0.6), d.sampleLogUniform(0.01, 1))
	}
	model.Drift, model.Initial = func(x float64) float64 { return offset - leak*x }, newInitialLaw(mean, max(0, d.sampleUniform(-0.1, 0.3)))
	return testCase{model: model, until: until, text: fmt.Sprintf("kind %d, distance %.4g, leak %g, intensity %s", kind, distance, leak, intensity.text)}
}
