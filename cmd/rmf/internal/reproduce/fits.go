package reproduce

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/validate/fit"
)

const (
	fitFrom             = 10  // the first time that the paper fits
	paperResampleCount  = 200 // of its bootstrap
	jackknifeGroupCount = 20  // of runs, for [estimateNoiselessAIC]
)

// candidateFits are the fits of the paper's two forms to one curve.
type candidateFits struct{ power, exponential *fit.Result }

// newFitSettings returns the settings with which the paper fits.
func newFitSettings(seed uint64, threadCount int) fit.Settings {
	return fit.Settings{From: fitFrom, AllowNegativeAsymptote: true, Resamples: paperResampleCount, Seed: seed, Threads: threadCount}
}

// fitCandidates fits both forms. A curve of runs is bootstrapped.
func fitCandidates(ctx context.Context, curve fit.Curve, seed uint64) (candidateFits, error) {
	power, powerErr := fit.Describe(ctx, curve, fit.PowerLaw, newFitSettings(seed, 1))
	exponential, err := fit.Describe(ctx, curve, fit.Exponential, newFitSettings(seed, 1))
	return candidateFits{power, exponential}, cmp.Or(powerErr, err)
}

func (r candidateFits) exponent() float64 { return r.power.Parameter("b").Value }
func (r candidateFits) tau() float64      { return r.exponential.Parameter("tau").Value }

// deltaAIC is positive if the power law is preferred.
func (r candidateFits) deltaAIC() float64 { return r.exponential.AIC - r.power.AIC }

func computeResiduals(r *fit.Result) []float64 {
	return floats.SubTo(make([]float64, len(r.Y)), r.Y, r.Fitted)
}

var fitQuantities = []quantity{
	{"power_exponent", "exponent b"}, {"exponential_time", "time constant τ"},
	{"delta_aic_mean_of_50_run_samples", "ΔAIC of 50 runs"}, {"bootstrap_fraction", "bootstrap fraction"},
}

// noiselessAIC is ΔAIC in the limit of many runs.
var noiselessAIC = quantity{name: "delta_aic_on_true_mean_curve"}

type settingFits struct{ ring, meanField candidateFits }

// measureFits records the values of one setting. ΔAIC and the bootstrap fraction increase with the number of runs, so
// they are averaged over subsamples of the paper's size.
func (s *study) measureFits(ctx context.Context, setting string, p ringAndMeanField) (settingFits, error) {
	t, seed, sampleCount := p.ring.Times, s.newSeed(), min(s.runCount, maxSubsampleCount)
	fitMean := func(runs [][]float64) (candidateFits, error) {
		return fitCandidates(ctx, fit.Curve{T: t, Y: averageRows(runs)}, 0)
	}
	ring, ringErr := fitMean(p.rates)
	meanField, meanFieldErr := fitCandidates(ctx, fit.Curve{T: t, Y: p.meanField["rate"]}, 0)
	fitted, fittedErr := s.estimateOverSubsamples(ctx, p.rates, drivenRunCount, sampleCount, func(runs [][]float64) ([]float64, error) {
		r, err := fitMean(runs)
		if err != nil {
			return nil, err
		}
		return []float64{r.exponent(), r.tau(), r.deltaAIC()}, nil
	})
	fraction, fractionErr := s.estimateOverSubsamples(ctx, p.rates, drivenRunCount, sampleCount/10, func(runs [][]float64) ([]float64, error) {
		r, err := fitCandidates(ctx, fit.Curve{T: t, Runs: runs}, seed)
		if err != nil {
			return nil, err
		}
		return []float64{r.power.Wins(r.exponential)}, nil
	})
	noiseless, err := estimateNoiselessAIC(p.rates, fitMean)
	if err := cmp.Or(ringErr, meanFieldErr, fittedErr, fractionErr, err); err != nil {
		return settingFits{}, err
	}
	fitted[0].value, fitted[1].value = ring.exponent(), ring.tau()
	s.recordValues("6.2", fitQuantities, setting, append(fitted, fraction...), meanField.exponent(), meanField.tau(), missingValue, missingValue)
	s.recordValue("6.2", noiselessAIC, setting, noiseless, meanField.deltaAIC())
	return settingFits{ring, meanField}, nil
}

// estimateNoiselessAIC estimates ΔAIC = n ln(RSS_exp / RSS_pow) on the ring's expected curve. Noise biases a squared
// residual but not the product of the residuals of two independent groups of runs, so those products replace RSS.
// The standard error is a jackknife over groups. The result is NaN if the ratio of the products is not positive.
func estimateNoiselessAIC(runs [][]float64, fitMean func([][]float64) (candidateFits, error)) (estimate, error) {
	var power, exponential [][]float64
	for g := range jackknifeGroupCount {
		r, err := fitMean(runs[g*len(runs)/jackknifeGroupCount : (g+1)*len(runs)/jackknifeGroupCount])
		if err != nil {
			return estimate{}, err
		}
		power, exponential = append(power, computeResiduals(r.power)), append(exponential, computeResiduals(r.exponential))
	}
	ratioWithout := func(skip int) float64 { return sumCrossProducts(power, skip) / sumCrossProducts(exponential, skip) }
	ratio, partial := ratioWithout(-1), make([]float64, jackknifeGroupCount)
	if !(ratio > 0) {
		return estimate{value: missingValue, se: missingValue}, nil
	}
	for g := range partial {
		partial[g] = ratioWithout(g)
	}
	rowCount, se := float64(len(power[0])), math.Sqrt((jackknifeGroupCount-1)*stat.PopVariance(partial, nil))
	return estimate{value: -rowCount * math.Log(ratio), se: rowCount * se / ratio}, nil
}

// sumCrossProducts returns Σ_(i<j) x_i · x_j, omitting the vector at index skip.
func sumCrossProducts(x [][]float64, skip int) (sum float64) {
	for i := range x {
		for j := range i {
			if i != skip && j != skip {
				sum += floats.Dot(x[i], x[j])
			}
		}
	}
	return sum
}

// addFits adds section 6.2: a power law against an exponential, on the curves of section 6.1.
func (s *study) addFits(ctx context.Context) (err error) {
	fits := make([]settingFits, len(s.driven))
	for i, p := range s.driven {
		if fits[i], err = s.measureFits(ctx, memorySettings[i], p); err != nil {
			return err
		}
		s.reportProgress(i+1, len(fits))
	}

	s.AddHeading("6.2 Power law or exponential")
	powerLawCount := len(filterSlice(fits, func(f settingFits) bool { return f.ring.deltaAIC() > 0 }))
	s.addTextf("Each mean curve is fitted from t = %d on by c + a\u00a0(t + 1)⁻ᵇ and by c + a exp(−t/τ). "+
		"A positive ΔAIC favours the power law, as it does for %d of the %d curves. The exponents are %s in the ring, and %s in the mean field.",
		fitFrom, powerLawCount, len(fits), formatList(fits, func(f settingFits) string { return formatFixed(f.ring.exponent(), 2) }),
		formatList(fits, func(f settingFits) string { return formatFixed(f.meanField.exponent(), 2) }))
	s.drawFits(fits)
	s.addTextf("ΔAIC increases with the number of runs, so the table compares the published value with the mean over subsamples of %d runs. "+
		"The bootstrap fraction is the fraction of %d resamples of such a subsample that favour the power law. "+
		"%s In the mean field ΔAIC is %s.", drivenRunCount, paperResampleCount,
		describeNoiselessAIC(s.listValues(noiselessAIC)),
		formatList(fits, func(f settingFits) string { return formatFixed(f.meanField.deltaAIC(), 0) }))
	s.addComparison("table2", "Table 2. Power-law and exponential fits", fitQuantities)
	return nil
}

// describeNoiselessAIC returns one sentence for the settings that have an estimate, and one for those that do not.
func describeNoiselessAIC(values []comparedValue) string {
	var sentences []string
	if resolved := filterSlice(values, func(v comparedValue) bool { return !math.IsNaN(v.value) }); len(resolved) > 0 {
		sentences = append(sentences, "Corrected for sampling noise, the ring’s ΔAIC is "+
			formatList(resolved, func(v comparedValue) string { return v.String() + " for " + formatSetting(v.setting) })+".")
	}
	if unresolved := filterSlice(values, func(v comparedValue) bool { return math.IsNaN(v.value) }); len(unresolved) > 0 {
		sentences = append(sentences, "There are too few runs to estimate the ring’s noise-free ΔAIC for "+
			formatList(unresolved, func(v comparedValue) string { return formatSetting(v.setting) })+".")
	}
	return strings.Join(sentences, " ")
}

func (s *study) drawFits(fits []settingFits) {
	var curves, residualPanels []figure.Panel
	x := figure.Axis{Label: timeAxis.Label, Log: true, Min: 9, Max: 330}
	for i, f := range fits {
		power, exponential, t := f.ring.power, f.ring.exponential, f.ring.power.T
		top := figure.Panel{Title: formatSetting(memorySettings[i]), X: x, Y: figure.Axis{Label: rateAxis.Label}, Layers: []figure.Layer{
			figure.Points{Label: "ring", X: t, Y: power.Y, Color: figure.Grey, Open: true},
			newMeanFieldCurve(t, f.meanField.power.Y),
			figure.Curve{X: t, Y: exponential.Fitted, Color: figure.Orange},
			figure.Curve{X: t, Y: power.Fitted, Color: figure.Blue},
		}}
		bottom := figure.Panel{X: x, Y: figure.Axis{Label: "ring − fit"}, Layers: []figure.Layer{
			figure.Rule{},
			figure.Curve{Label: "exponential", X: t, Y: computeResiduals(exponential), Color: figure.Orange},
			figure.Curve{Label: "power law", X: t, Y: computeResiduals(power), Color: figure.Blue},
		}}
		if i > 0 {
			top.Y.Label, bottom.Y.Label = "", ""
		}
		curves, residualPanels = append(curves, top), append(residualPanels, bottom)
		s.addRows("fit", column{"setting", memorySettings[i]}, column{"t", t}, column{"rate", power.Y}, column{"power", power.Fitted},
			column{"exponential", exponential.Fitted}, column{"mean_field", f.meanField.power.Y})
	}
	s.addLinkedFigure(figure.Figure{Panels: append(curves, residualPanels...), ColumnCount: len(curves), Height: 5},
		fmt.Sprintf("The ring’s mean rate over %d runs with both fits (above), and their residuals (below).", s.runCount), "fit")
}
