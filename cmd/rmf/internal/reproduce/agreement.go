package reproduce

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/page"
)

// falseAlarmProbability is the probability that some normal z-score exceeds the Bonferroni limit.
const falseAlarmProbability = 0.01

// addAgreement adds the joint verdict on all published values.
func (s *study) addAgreement() {
	values := filterSlice(s.values, func(v comparedValue) bool { return !math.IsNaN(v.paper) })
	countWithin := func(limit float64) int {
		return len(filterSlice(values, func(v comparedValue) bool { return math.Abs(v.z) <= limit }))
	}
	n := len(values)
	limit := -distuv.UnitNormal.Quantile(falseAlarmProbability / 2 / float64(n))
	if outside := n - countWithin(limit); outside == 0 {
		s.AddBanner(page.Good, fmt.Sprintf("All %d published values agree with the simulations within sampling error.", n))
	} else {
		s.AddBanner(page.Warn, fmt.Sprintf("%d of the %d published values agree with the simulations within sampling error.", n-outside, n))
	}
	extreme := slices.MaxFunc(values, func(a, b comparedValue) int { return cmp.Compare(math.Abs(a.z), math.Abs(b.z)) })
	s.addTextf("The published values are estimates from %d or %d runs. The tables compare each with the value simulated here (± one standard error) "+
		"by a z-score: published minus simulated, in standard deviations at the paper’s sample size. "+
		"Of the %d, %d have |z| ≤ 2 and %d have |z| ≤ 3. The most extreme is z = %s, in section %s (%s; %s). "+
		"Agreement means |z| ≤ %.1f, the Bonferroni limit for normal scores at a family-wise error rate of %g%%.",
		undrivenRunCount, drivenRunCount, n, countWithin(2), countWithin(3), formatFixed(extreme.z, 1), extreme.section, extreme.label, formatSetting(extreme.setting), limit, 100*falseAlarmProbability)
	for _, v := range s.values {
		s.addRows("values", slices.Insert(v.listColumns(), 0, column{"section", v.section})...)
	}
	s.addScores(values, limit)
}

// addScores draws the z-scores, coloured by section.
func (s *study) addScores(values []comparedValue, limit float64) {
	panel := figure.Panel{
		X: figure.Axis{Label: "published value", Integer: true, Min: 0, Max: float64(len(values) + 1)},
		Y: figure.Axis{Label: "z"},
		Layers: []figure.Layer{
			figure.Band{X: []float64{0, float64(len(values) + 1)}, Low: []float64{-2, -2}, High: []float64{2, 2}, Color: figure.Grey},
			figure.Rule{At: -limit}, figure.Rule{At: limit},
		},
	}
	sections := slices.Compact(mapSlice(values, func(v comparedValue) string { return v.section }))
	for n, section := range sections {
		points := figure.Points{Label: "section " + section, Color: figure.Color(n, len(sections))}
		for i, v := range values {
			if v.section == section {
				points.X, points.Y = append(points.X, float64(i+1)), append(points.Y, v.z)
			}
		}
		panel.Layers = append(panel.Layers, points)
		s.addRows("z-scores", column{"section", section}, column{"number", points.X}, column{"z", points.Y})
	}
	s.addLinkedFigure(figure.Figure{Panels: []figure.Panel{panel}, Height: 2.7},
		"The z-score of every published value. The band is |z| ≤ 2, and the dashed lines are the limit of agreement. "+
			"Values that the paper computed from the same runs are correlated.", "z-scores", "values")
}
