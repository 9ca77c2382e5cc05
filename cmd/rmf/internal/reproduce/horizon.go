package reproduce

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/page"
	"github.com/elephant-rmf/rmf/validate/fit"
)

// longHorizons range from the paper's horizon to ten times that.
var longHorizons = []float64{300, 400, 550, 750, 1000, 1400, 2000, 3000}

// addHorizons repeats the fit of section 6.2 with increasing end times.
func (s *study) addHorizons(ctx context.Context) error {
	ends := s.horizons
	tableEnds := []float64{ends[0], ends[len(ends)/2], getLast(ends)}
	table := page.Table{
		Caption: "The power law at three horizons. The last four columns are the mean field’s.",
		Header:  []string{"", "Horizon", "Ring’s b", "95% from", "to", "Mean field’s b", "c", "ΔAIC", "Slope"},
	}
	curves := figure.Panel{X: figure.Axis{Label: timeAxis.Label, Log: true}, Y: figure.Axis{Label: rateAxis.Label, Log: true}}
	exponents := figure.Panel{X: figure.Axis{Label: "horizon of the fit", Log: true, Ticks: tableEnds}, Y: figure.Axis{Label: "fitted exponent b", Zero: true}}
	var changes, slopes []string
	for i, setting := range memorySettings {
		p, err := s.simulateAndSolve(ctx, drivenRing, fmt.Sprintf("until=%g tol=1e-6 %s", getLast(ends), setting), s.runCount/10, true)
		if err != nil {
			return err
		}
		t, rate, meanField, label := p.ring.Times, p.ring.Column("rate"), p.meanField["rate"], formatSetting(setting)
		s.addRows("horizon-curves", column{"setting", setting}, column{"t", t[1:]}, column{"rate", rate.Mean[1:]}, column{"rate_se", rate.SE[1:]}, column{"mean_field", meanField[1:]})
		curves.Layers = append(curves.Layers, figure.Curve{Label: label, X: t[1:], Y: rate.Mean[1:], Color: memoryColors[i], Thin: true},
			figure.Curve{X: t[1:], Y: meanField[1:], Color: memoryColors[i], Dashed: true})

		points, limit := figure.Points{X: ends, Color: memoryColors[i]}, figure.Curve{X: ends, Color: memoryColors[i], Dashed: true}
		settings := newFitSettings(s.newSeed(), s.threadCount)
		for _, end := range ends {
			n := slices.Index(t, end) + 1
			ring, err := fit.Describe(ctx, fit.Curve{T: t[:n], Runs: mapSlice(p.rates, func(y []float64) []float64 { return y[:n] })}, fit.PowerLaw, settings)
			fits, fitsErr := fitCandidates(ctx, fit.Curve{T: t[:n], Y: meanField[:n]}, 0)
			if err := cmp.Or(err, fitsErr); err != nil {
				return err
			}
			b, c, slope := ring.Parameter("b"), fits.power.Parameter("c").Value, computeLogSlope(t[:n], meanField[:n])
			points.Y, points.Low, points.High, limit.Y = append(points.Y, b.Value), append(points.Low, b.Low), append(points.High, b.High), append(limit.Y, fits.exponent())
			s.addRows("horizon", column{"setting", setting}, column{"horizon", end}, column{"ring_b", b.Value}, column{"ring_b_low", b.Low}, column{"ring_b_high", b.High},
				column{"mean_field_b", fits.exponent()}, column{"mean_field_c", c}, column{"mean_field_delta_aic", fits.deltaAIC()}, column{"mean_field_slope", slope})
			if slices.Contains(tableEnds, end) {
				table.Rows = append(table.Rows, page.NewRow(label, formatExact(end), formatFixed(b.Value, 3), formatFixed(b.Low, 3), formatFixed(b.High, 3),
					formatFixed(fits.exponent(), 3), formatFixed(c, 4), formatFixed(fits.deltaAIC(), 0), formatFixed(slope, 3)))
				label = ""
			}
		}
		exponents.Layers = append(exponents.Layers, points, limit)
		changes = append(changes, fmt.Sprintf("from %.3f to %.3f for %s", limit.Y[0], getLast(limit.Y), formatSetting(setting)))
		slopes = append(slopes, formatFixed(computeLogSlope(t, meanField), 2))
		s.reportProgress(i+1, len(memorySettings))
	}

	s.AddHeading("Extension: longer horizons")
	s.addTextf("The paper’s fits end at t = %g, and it leaves open whether the power law persists. If the curve were c + a\u00a0(t + 1)⁻ᵇ, "+
		"the fitted b would not depend on the horizon. As the horizon increases to %g, the mean field’s b, which has no sampling error, changes %s.",
		ends[0], getLast(ends), joinList(changes))
	s.addTextf("With its offset c, the fit’s b is not the slope of the curve on logarithmic axes. Over the second half of the time, "+
		"that slope is %s in the mean field.", joinList(slopes))
	exponents.Layers = append(exponents.Layers, figure.Points{Label: "ring", Color: figure.Black}, newMeanFieldCurve(nil, nil))
	s.addLinkedFigure(figure.Figure{ColumnCount: 2, Panels: []figure.Panel{curves, exponents}},
		fmt.Sprintf("The rate of the ring over %d runs (solid) and of the mean field (dashed), and the exponent fitted from t = %d to each horizon. "+
			"Bars are 95%% bootstrap intervals.", s.runCount/10, fitFrom), "horizon", "horizon-curves")
	s.AddTable(table)
	return nil
}

// computeLogSlope returns Δ ln y / Δ ln t over the second half of the rows.
func computeLogSlope(t, y []float64) float64 {
	middle := (len(t) - 1) / 2
	return math.Log(getLast(y)/y[middle]) / math.Log(getLast(t)/t[middle])
}
