package reproduce

import (
	"context"
	"fmt"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/engine"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/page"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// maxReplicaCount is the largest M. Beyond it the difference from the mean field is below its standard error.
const maxReplicaCount = 32

// addReplicas measures the convergence of the ring of section 6.5 to its mean field, for M = 1, 2, 4, ... replicas.
func (s *study) addReplicas(ctx context.Context) error {
	correction, err := s.solve(ctx, undrivenRing, transientTimes, &engine.Correction{System: "replicas"}, "firings_c1")
	if err != nil {
		return err
	}
	coefficient, limit := getLast(correction["firings_c1"]), s.undriven.firings()
	system, times, meanField := s.undriven.ring, s.undriven.ring.Times[1:], s.undriven.meanField["rate"][1:]
	table := page.Table{Caption: "The difference from the mean field", Header: []string{"Replicas M", "Runs", "Firings per neuron", "Difference", "M × difference"}}
	var curves []figure.Curve
	var sizes, differences, standardErrors []float64
	for m := 1.0; m <= maxReplicaCount; m *= 2 {
		if m > 1 {
			if system, err = s.simulate(ctx, undrivenRing, transientTimes, ensemble.Settings{System: ensemble.Replicas, Size: int(m), Runs: s.runCount / 2}); err != nil {
				return err
			}
		}
		firings, rate, runCount := estimateFirings(system), system.Column("rate"), float64(system.Settings.Runs)
		difference := estimate{value: firings.value - limit, se: firings.se}
		table.Rows = append(table.Rows, page.NewRow(formatExact(m), formatExact(runCount), firings.String(), difference.String(), estimate{value: m * difference.value, se: m * difference.se}.String()))
		s.addRows("replicas", column{"replicas", m}, column{"runs", runCount}, column{"firings", firings.value}, column{"firings_se", firings.se},
			column{"mean_field", limit}, column{"gap", difference.value}, column{"predicted_gap", coefficient / m})
		s.addRows("replica-curves", column{"replicas", m}, column{"t", times}, column{"rate", rate.Mean[1:]}, column{"rate_se", rate.SE[1:]}, column{"mean_field", meanField})
		if len(sizes)%2 == 0 {
			curves = append(curves, figure.Curve{Label: fmt.Sprintf("M = %g", m), X: times, Y: rate.Mean[1:]})
		}
		sizes, differences, standardErrors = append(sizes, m), append(differences, difference.value), append(standardErrors, difference.se)
		s.reportProgress(int(m), maxReplicaCount)
	}

	s.AddHeading("Extension: convergence in the number of replicas")
	s.addTextf("The mean field is the limit of M copies of the ring, in which each spike goes to a uniformly chosen copy; M = 1 is the ring itself. "+
		"In the setting of section 6.5, the difference from the mean field in firings per neuron is %v at M = 1 and %v at M = %d. "+
		"The 1/M correction predicts, without simulation, that the table’s last column tends to %.3f.",
		estimate{value: differences[0], se: standardErrors[0]}, estimate{value: getLast(differences), se: getLast(standardErrors)}, maxReplicaCount, coefficient)
	low, high := figure.ComputeBounds(differences, standardErrors, 2)
	s.addLinkedFigure(figure.Figure{ColumnCount: 2, Panels: []figure.Panel{{
		X: earlyTimeAxis, Y: logRateAxis, Layers: append(figure.ColorCurves(curves), newMeanFieldCurve(times, meanField)),
	}, {
		X: figure.Axis{Label: "replicas M", Log: true, Ticks: sizes}, Y: figure.Axis{Label: "difference in firings per neuron", Log: true},
		Layers: []figure.Layer{
			figure.Curve{Label: "1/M correction", X: sizes, Y: mapSlice(sizes, func(m float64) float64 { return coefficient / m }), Color: figure.Black, Thin: true},
			figure.Points{Label: "simulated", X: sizes, Y: differences, Low: low, High: high},
		},
	}}}, "The firing rate of M replicas (left), and their difference from the mean field with two standard errors (right). The line is the first-order prediction, with no fitted parameter.", "replicas", "replica-curves")
	s.AddTable(table)
	return nil
}
