package reproduce

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/page"
)

// The mean field is solved up to t = 10^asymptoticDecades, with rowsPerDecade rows from t = 1.
const asymptoticDecades, rowsPerDecade = 6, 20

type asymptoticCurve struct {
	setting           string
	t, beta, exponent []float64 // exponent is −d ln β / d ln t
}

// computeLocalExponents returns −d ln β / d ln t on a geometric grid, from the parabola through the nearest three points.
func computeLocalExponents(t, beta []float64) []float64 {
	exponents, step := make([]float64, len(t)), math.Log(t[1]/t[0])
	for i := range exponents {
		centre := min(max(i, 1), len(t)-2)
		before, after := math.Log(beta[centre-1]/beta[centre]), math.Log(beta[centre]/beta[centre+1])
		exponents[i] = ((before+after)/2 + float64(i-centre)*(after-before)) / step
	}
	return exponents
}

// describeTail returns a description of the last two decades of the curve.
func (c asymptoticCurve) describeTail() string {
	from := max(len(c.t)-1-2*rowsPerDecade, 0)
	text := fmt.Sprintf("For %s the local exponent goes from %s at t = %.0f to %s at t = %.0f",
		formatSetting(c.setting), formatFixed(c.exponent[from], 3), c.t[from], formatFixed(getLast(c.exponent), 3), getLast(c.t))
	if minIndex := from + slices.Index(c.beta[from:], slices.Min(c.beta[from:])); minIndex > from && minIndex < len(c.t)-1 {
		text += fmt.Sprintf(": the rate has a minimum of %.5f near t = %.0f, and then rises", c.beta[minIndex], roundToTwoDigits(c.t[minIndex]))
	}
	return text + "."
}

func roundToTwoDigits(x float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(x))-1)
	return unit * math.Round(x/unit)
}

// addAsymptotics answers the paper's open question, whether the adaptation is a power law, from the mean field.
func (s *study) addAsymptotics(ctx context.Context) error {
	var curves []asymptoticCurve
	for i, setting := range memorySettings {
		overrides := fmt.Sprintf("times=1:1e%d:%d:log tol=1e-5 %s", s.decadeCount, rowsPerDecade*s.decadeCount+1, setting)
		meanField, err := s.solve(ctx, drivenRing, overrides, nil, "t", "beta")
		if err != nil {
			return err
		}
		t, beta := meanField["t"][1:], meanField["beta"][1:]
		curves = append(curves, asymptoticCurve{setting, t, beta, computeLocalExponents(t, beta)})
		s.reportProgress(i+1, len(memorySettings))
	}

	s.AddHeading("Extension: is the adaptation a power law?")
	s.addTextf("A power law β ∝ t⁻ᵇ has the constant local exponent −d ln β / d ln t = b. The mean field gives that exponent up to t = %.0f, "+
		"without sampling error or a fit.", getLast(curves[0].t))
	s.AddList(mapSlice(curves, func(c asymptoticCurve) string { return insertNoBreakSpaces(c.describeTail()) })...)
	s.drawAsymptotics(curves)
	table := page.Table{Caption: "The mean field’s rate β, and its local exponent in brackets.", Header: append([]string{"t"}, mapSlice(memorySettings, formatSetting)...)}
	for i := rowsPerDecade; i < len(curves[0].t); i += rowsPerDecade {
		cells := mapSlice(curves, func(c asymptoticCurve) string {
			return fmt.Sprintf("%.5f (%s)", c.beta[i], formatFixed(c.exponent[i], 3))
		})
		table.Rows = append(table.Rows, page.NewRow(slices.Insert(cells, 0, formatFixed(curves[0].t[i], 0))...))
	}
	s.AddTable(table)
	s.addTextf("What follows is a heuristic, not a proof: no finite horizon determines a limit. A neuron all but stops firing once its walk reaches " +
		"a height L ∝ ln t, and the others fire at a rate f that tends to a constant. So β is about f times the probability that an Elephant walk " +
		"stays below L for f t steps. It suggests three regimes:")
	s.AddList(
		"For ¼ < p < ¾, β is proportional to L²/t raised to the power 3/2 − 2p: a power law with a logarithmic factor, whose exponent falls as p rises.",
		"At p = ¾, β decays more slowly than any power, like √(ln ln t / ln t).",
		"For p > ¾, the walk escapes downwards with a positive probability, so β tends to a positive limit.",
	)
	return nil
}

func (s *study) drawAsymptotics(curves []asymptoticCurve) {
	logTime := figure.Axis{Label: timeAxis.Label, Log: true}
	rates := figure.Panel{X: logTime, Y: figure.Axis{Label: "firing rate β", Log: true}}
	exponents := figure.Panel{X: logTime, Y: figure.Axis{Label: "local exponent −d ln β / d ln t", Zero: true}}
	for i, c := range curves {
		const first = rowsPerDecade // the onset before t = 10 would set the scale of the exponents
		label := formatSetting(c.setting)
		rates.Layers = append(rates.Layers, figure.Curve{Label: label, X: c.t, Y: c.beta, Color: memoryColors[i]})
		exponents.Layers = append(exponents.Layers, figure.Curve{Label: label, X: c.t[first:], Y: c.exponent[first:], Color: memoryColors[i]})
		s.addRows("asymptotics", column{"setting", c.setting}, column{"t", c.t}, column{"beta", c.beta}, column{"local_exponent", c.exponent})
	}
	s.addLinkedFigure(figure.Figure{ColumnCount: 2, Panels: []figure.Panel{rates, exponents}}, "The rate of the mean field, and its local exponent.", "asymptotics")
}
