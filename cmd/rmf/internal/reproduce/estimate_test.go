package reproduce

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/elephant-rmf/rmf/validate/fit"
)

// With half of the runs in each subsample, their overlap reduces the standard deviation by 29%.
func TestStandardErrorOfAMean(t *testing.T) {
	t.Parallel()
	const size = 500
	source, runs := rand.New(rand.NewPCG(1, 2)), make([]float64, 2*size)
	for i := range runs {
		runs[i] = 5 + 3*source.NormFloat64()
	}
	s := &study{threadCount: 2}
	actual, err := s.estimateOverAllRuns(t.Context(), runs, size, func(runs []float64) []float64 { return []float64{stat.Mean(runs, nil)} })
	if err != nil {
		t.Fatal(err)
	}
	mean, sd := stat.MeanStdDev(runs, nil)
	expected := estimate{mean, sd / math.Sqrt(2*size), sd / math.Sqrt(size)}
	if e := actual[0]; e.value != mean || !(math.Abs(e.se/expected.se-1) < 0.08) || !(math.Abs(e.paperSD/expected.paperSD-1) < 0.08) {
		t.Errorf("actual %#v, expected %#v", e, expected)
	}
}

func TestZScore(t *testing.T) {
	t.Parallel()
	if z := (estimate{value: 20, se: 3, paperSD: 4}).computeZScore(10); z != -2 {
		t.Errorf("z = %g, expected -2", z)
	}
	if z := (estimate{}).computeZScore(0); z != 0 {
		t.Errorf("z = %g between equal constants, expected 0", z)
	}
}

// The noise is half the power law's misfit, which lowers an uncorrected ΔAIC by about 20.
func TestNoiselessAIC(t *testing.T) {
	t.Parallel()
	const repeats = 40
	var times, curve []float64
	for x := 10.0; x <= 300; x += 5 {
		times, curve = append(times, x), append(curve, 1/math.Sqrt(x)+0.1*math.Exp(-x/40))
	}
	fitMean := func(runs [][]float64) (candidateFits, error) {
		return fitCandidates(t.Context(), fit.Curve{T: times, Y: averageRows(runs)}, 0)
	}
	clean, err := fitMean([][]float64{curve})
	if err != nil {
		t.Fatal(err)
	}
	source, noise := rand.New(rand.NewPCG(3, 4)), clean.power.RMS*math.Sqrt(jackknifeGroupCount/2)
	var values, errs []float64
	for range repeats {
		runs := make([][]float64, jackknifeGroupCount)
		for i := range runs {
			runs[i] = mapSlice(curve, func(y float64) float64 { return y + noise*source.NormFloat64() })
		}
		actual, err := estimateNoiselessAIC(runs, fitMean)
		if err != nil {
			t.Fatal(err)
		}
		values, errs = append(values, actual.value), append(errs, actual.se)
	}
	mean, sd := stat.MeanStdDev(values, nil)
	if !(math.Abs(mean-clean.deltaAIC()) <= 3*sd/math.Sqrt(repeats)) {
		t.Errorf("the estimates average %.1f with a deviation of %.1f, expected %.1f", mean, sd, clean.deltaAIC())
	}
	if se := stat.Mean(errs, nil); !(math.Abs(se/sd-1) <= 0.4) {
		t.Errorf("the mean standard error is %.1f, expected the standard deviation %.1f", se, sd)
	}
}

func TestEstimateString(t *testing.T) {
	t.Parallel()
	for expected, e := range map[string]estimate{
		"0.63558 ± 0.00029": {value: 0.635578, se: 0.000293},
		"−2286 ± 191":       {value: -2285.7, se: 191.3},
		"0.000 ± 0.020":     {value: -1e-5, se: 0.02},
		"0.4955":            {value: 0.49546},
		"0":                 {},
		"–":                 {value: missingValue, se: missingValue},
	} {
		if actual := e.String(); actual != expected {
			t.Errorf("actual %q, expected %q", actual, expected)
		}
	}
}
