package vlasov_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

var (
	caseCount  = flag.Int("cases", 1, "number of random models in each family")
	climbCount = flag.Int("climb", 0, "number of hill-climbing steps from the worst model of each family")
)

// measureErrorRatio generates a case and returns its error as a multiple of its tolerance. The reference is
// the closed form where there is one, and otherwise a solve with a tolerance 100 times tighter.
func measureErrorRatio(t *testing.T, generate func(*caseGenerator) testCase, d *caseGenerator) (ratio float64) {
	c := generate(d)
	settings := vlasov.Settings{
		Until: c.until, Every: c.until / math.Round(d.sampleLogUniform(1, 300)), PerType: true, Threads: 1,
		Tol: []float64{1e-3, 1e-4, 1e-5, 1e-6, 1e-6, 1e-6}[d.sampleIndex(6)], Continuous: d.sampleIndex(3) == 0,
	}
	text := fmt.Sprintf("%s, sigma %.4g, initial %.4g, until %.4g, every %.4g, tol %g, continuous %t",
		c.text, c.model.Sigma, c.model.Initial, c.until, settings.Every, settings.Tol, settings.Continuous)
	tight := settings
	tight.Tol /= 100
	actual, err := vlasov.Solve(t.Context(), c.model, settings)
	if err != nil {
		t.Errorf("%s: %v", text, err)
		return 0
	}
	expected, err := vlasov.Solve(t.Context(), c.model, tight)
	if err != nil {
		t.Errorf("%s: reference: %v", text, err)
		return 0
	}
	for i := 0; c.overwriteExact != nil && i < len(expected.Rows); i++ {
		c.overwriteExact(&expected.Rows[i])
	}
	rowError, curveError := measureRowError(actual.Rows, expected.Rows), 0.0
	if settings.Continuous {
		for _, knot := range expected.Beta.Knots() {
			beta := expected.Beta.At(0, knot)
			curveError = max(curveError, math.Abs(actual.Beta.At(0, knot)-beta)/max(1, beta))
		}
	}
	if !(rowError <= settings.Tol && curveError <= settings.Tol) {
		t.Errorf("%s: error %.2g at the rows and %.2g between them, estimate %.2g, estimate of the reference %.2g",
			text, rowError, curveError, actual.Error, expected.Error)
	}
	if ratio = max(rowError, curveError) / settings.Tol; ratio > 0.5 {
		t.Logf("%s: error %.2g tol, estimate %.2g tol, %+v", text, ratio, actual.Error/settings.Tol, actual.Stats)
	}
	return ratio
}

func TestRandomModelsMeetTolerance(t *testing.T) {
	for index, family := range families {
		t.Run(family.name, func(t *testing.T) {
			t.Parallel()
			var (
				worstRatio    float64
				worstUniforms []float64
			)
			evaluate := func(d *caseGenerator) {
				if ratio := measureErrorRatio(t, family.generate, d); ratio > worstRatio {
					worstRatio, worstUniforms = ratio, d.uniforms
				}
			}
			for seed := range uint64(*caseCount) {
				evaluate(&caseGenerator{source: rand.New(rand.NewPCG(seed, uint64(index)))})
			}
			randomRatio, source := worstRatio, rand.New(rand.NewPCG(math.MaxUint64, uint64(index)))
			for range *climbCount {
				uniforms := slices.Clone(worstUniforms)
				for i, u := range uniforms {
					uniforms[i] = min(max(u+0.04*source.NormFloat64(), 0), 0.999)
				}
				evaluate(&caseGenerator{source: source, uniforms: uniforms})
			}
			t.Logf("largest error: %.2g tol in %d random models, %.2g tol after %d climbing steps", randomRatio, *caseCount, worstRatio, *climbCount)
		})
	}
}
