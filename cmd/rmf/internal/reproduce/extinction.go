package reproduce

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// An extinctionResult summarises the undriven ring in one setting.
type extinctionResult struct {
	ensemble.Summary
	setting        string
	estimates      []estimate
	meanFieldTotal float64 // the expected firings of ringSize mean-field neurons
}

// sweepUndrivenRing estimates, in each setting, the quantities that selectQuantities takes from a summary.
func (s *study) sweepUndrivenRing(ctx context.Context, settings []string, selectQuantities func(ensemble.Summary) []float64) (results []extinctionResult, err error) {
	for i, setting := range settings {
		p, err := s.simulateAndSolve(ctx, undrivenRing, setting, s.runCount, false)
		if err != nil {
			return nil, err
		}
		estimates, err := s.estimateOverAllRuns(ctx, p.ring.Outcomes, undrivenRunCount, func(runs []ensemble.Outcome) []float64 { return selectQuantities(ensemble.Summarize(runs)) })
		if err != nil {
			return nil, err
		}
		results = append(results, extinctionResult{ensemble.Summarize(p.ring.Outcomes), setting, estimates, ringSize * p.firings()})
		s.reportProgress(i+1, len(settings))
	}
	return results, nil
}

var extinctionQuantities = []quantity{
	{"median_extinction_time", "median extinction time"}, {"q25_extinction_time", "lower quartile of extinction"},
	{"q75_extinction_time", "upper quartile of extinction"}, {"mean_total_firings", "mean total firings"},
}

// addExtinction adds section 6.3: the extinction time and the firings of the undriven ring against p.
func (s *study) addExtinction(ctx context.Context) error {
	p := []float64{0.1, 0.3, 0.5, 0.7, 0.9}
	results, err := s.sweepUndrivenRing(ctx, mapSlice(p, func(p float64) string { return fmt.Sprint("p=", p) }), func(runs ensemble.Summary) []float64 {
		return []float64{runs.Extinction[1], runs.Extinction[0], runs.Extinction[2], runs.MeanFirings}
	})
	if err != nil {
		return err
	}
	var q25, median, q75, censored, firings, meanField []float64
	for _, e := range results {
		s.recordValues("6.3", extinctionQuantities, e.setting, e.estimates, missingValue, missingValue, missingValue, e.meanFieldTotal) // the mean field has no extinction time
		q25, median, q75 = append(q25, e.Extinction[0]), append(median, e.Extinction[1]), append(q75, e.Extinction[2])
		censored, firings, meanField = append(censored, e.Censored), append(firings, e.MeanFirings), append(meanField, e.meanFieldTotal)
	}
	s.addRows("extinction", column{"p", p}, column{"extinction_q25", q25}, column{"extinction_median", median}, column{"extinction_q75", q75},
		column{"censored", censored}, column{"mean_total_firings", firings}, column{"mean_field", meanField})

	s.AddHeading("6.3 Extinction without input")
	s.addTextf("Without input, and with every neuron starting at V = S = K = 1, the ring’s activity becomes extinct. From %s to %s its median "+
		"extinction time goes from %.0f to %.0f, and its mean number of firings from %.0f to %.0f. "+
		"For as many neurons, the mean field gives %.0f and %.0f firings; it has no extinction time. Runs censored at t = 300: %.0f of %d.",
		formatSetting(results[0].setting), formatSetting(getLast(results).setting), median[0], getLast(median), firings[0], getLast(firings),
		meanField[0], getLast(meanField), floats.Sum(censored)*float64(s.runCount), s.runCount*len(results))
	x := figure.Axis{Label: "memory p", Ticks: p}
	s.addLinkedFigure(figure.Figure{ColumnCount: 2, Panels: []figure.Panel{
		{X: x, Y: figure.Axis{Label: "extinction time", Zero: true}, Layers: []figure.Layer{
			figure.Band{X: p, Low: q25, High: q75},
			figure.Curve{Label: "ring", X: p, Y: median},
			newPaperPoints(p, s.listValues(extinctionQuantities[0])),
		}},
		{X: x, Y: figure.Axis{Label: "total firings", Log: true}, Layers: []figure.Layer{
			figure.Curve{Label: "ring", X: p, Y: firings},
			newMeanFieldCurve(p, meanField),
			newPaperPoints(p, s.listValues(getLast(extinctionQuantities))),
		}},
	}}, "The median extinction time with its quartiles (left), and the mean number of firings (right). "+
		"The bars on the paper’s values are two standard deviations at its sample size.", "extinction")
	s.addComparison("table3", "Table 3. Extinction times and total firings", extinctionQuantities)
	return nil
}
