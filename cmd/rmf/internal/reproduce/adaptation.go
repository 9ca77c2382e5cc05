package reproduce

import (
	"context"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// memorySettings list the values of p for the driven ring, and memoryColors their colours in every figure.
var (
	memorySettings = []string{"p=0.6", "p=0.75", "p=0.9"}
	memoryColors   = []color.Color{figure.Blue, figure.Vermilion, figure.Green}
)

// adaptationSettings add the control, in which alpha = 0 keeps the threshold at 0.
var adaptationSettings = append([]string{"no memory"}, memorySettings...)

var adaptationQuantities = []quantity{
	{"early_rate", "early rate"}, {"late_rate", "late rate"}, {"relative_decline", "relative decline"},
	{"early_threshold", "early threshold"}, {"late_threshold", "late threshold"},
}

// computeWindowMeans returns the quantities of the table for one run, or for the mean field.
func computeWindowMeans(t, rate, threshold []float64) []float64 {
	meanOver := func(y []float64, from, to float64) float64 {
		return stat.Mean(y[slices.Index(t, from):slices.Index(t, to)+1], nil)
	}
	early, late := meanOver(rate, 10, 50), meanOver(rate, 250, 300)
	return []float64{early, late, 1 - late/early, meanOver(threshold, 10, 50), meanOver(threshold, 250, 300)}
}

// addAdaptation adds section 6.1: the rate and the threshold under sustained input.
func (s *study) addAdaptation(ctx context.Context) error {
	var pairs []ringAndMeanField
	for i, overrides := range append([]string{"alpha=0"}, memorySettings...) {
		p, err := s.simulateAndSolve(ctx, drivenRing, overrides, s.runCount, true)
		if err != nil {
			return err
		}
		runs := mapSlice(p.ring.Curves, func(c ensemble.Curves) []float64 {
			return computeWindowMeans(p.ring.Times, c.Column("rate"), c.Column("threshold"))
		})
		estimates, err := s.estimateOverAllRuns(ctx, runs, drivenRunCount, averageRows)
		if err != nil {
			return err
		}
		s.recordValues("6.1", adaptationQuantities, adaptationSettings[i], estimates, computeWindowMeans(p.ring.Times, p.meanField["rate"], p.meanField["threshold"])...)
		p.ring.Curves, pairs = nil, append(pairs, p) // only the rates are used later
		s.reportProgress(i+1, len(adaptationSettings))
	}
	s.driven = pairs[1:]

	late, declines := s.listValues(adaptationQuantities[1]), s.listValues(adaptationQuantities[2])
	s.AddHeading("6.1 Adaptation under sustained input")
	s.addTextf("A ring of %d neurons, with α = 0.5 and γ = 0.2, starts at rest and receives inputs at rate η = 0.4. "+
		"From the early window (t = 10 to 50) to the late one (250 to 300), its rate declines by %s for %s, against %s without memory. "+
		"In the mean field it declines by %s. The two differ because neighbours on a ring are correlated: "+
		"the ring’s late rate is %s times the mean field’s, and %.2f times without memory.", ringSize,
		formatList(declines[1:], func(v comparedValue) string { return formatPercent(v.value) }),
		formatList(memorySettings, formatSetting), formatPercent(declines[0].value),
		formatList(declines[1:], func(v comparedValue) string { return formatPercent(v.meanField) }),
		formatList(late[1:], func(v comparedValue) string { return formatFixed(v.value/v.meanField, 2) }), late[0].value/late[0].meanField)
	s.drawAdaptation(pairs, "rate", rateAxis, 1, fmt.Sprintf("The firing rate in windows of 5. Solid lines are the ring’s mean over %d runs, "+
		"bands its quartiles, and dashed lines the mean field.", s.runCount))
	s.drawAdaptation(pairs, "threshold", figure.Axis{Label: "mean threshold α S⁺", Zero: true}, 0,
		"The mean threshold of the ring (solid) and of the mean field (dashed).")
	s.addComparison("table1", "Table 1. Early and late rates and thresholds", adaptationQuantities)
	return nil
}

// drawAdaptation plots one column for every setting, starting at row from.
func (s *study) drawAdaptation(pairs []ringAndMeanField, name string, y figure.Axis, from int, caption string) {
	panel := figure.Panel{X: timeAxis, Y: y}
	panel.X.Zero = true
	for i, lineColor := range append([]color.Color{figure.Grey}, memoryColors...) {
		p, setting := pairs[i], adaptationSettings[i]
		t, ring, meanField := p.ring.Times[from:], p.ring.Column(name), p.meanField[name][from:]
		columns := []column{{"setting", setting}, {"t", t}, {name, ring.Mean[from:]}, {name + "_se", ring.SE[from:]}}
		if ring.Q25 != nil {
			panel.Layers = append(panel.Layers, figure.Band{X: t, Low: ring.Q25[from:], High: ring.Q75[from:], Color: lineColor})
			columns = append(columns, column{name + "_q25", ring.Q25[from:]}, column{name + "_q75", ring.Q75[from:]})
		}
		panel.Layers = append(panel.Layers,
			figure.Curve{Label: formatSetting(setting), X: t, Y: ring.Mean[from:], Color: lineColor},
			figure.Curve{X: t, Y: meanField, Color: lineColor, Dashed: true})
		s.addRows(name, append(columns, column{"mean_field", meanField})...)
	}
	panel.Layers = append(panel.Layers, newMeanFieldCurve(nil, nil))
	s.addLinkedFigure(figure.Figure{Panels: []figure.Panel{panel}, Height: 3.4}, caption, name)
}
