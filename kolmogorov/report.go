package kolmogorov

import (
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/statespace"
)

// A series is the rows of one class, or of the mean over types.
type series struct {
	class         int       // 0 for the mean
	weights       []float64 // of the classes in the mean; nil for one class
	alphaWeights  []float64 // the same for E[S⁺], which alpha then scales to the threshold
	alpha         Rational
	initialK      float64
	hasForgetting bool // otherwise E[K] is initialK plus the firings
	row           Row  // the latest

	// The firings since that row, and the time over which they were counted.
	// A difference of totals would cancel in a decaying tail.
	firings, duration float64
	interpolants      [lumpedExcess]integrate.Interpolant
}

// A reporter converts the dense output to rows.
type reporter struct {
	solver   *solver
	grid     meanfield.Grid
	nextRow  int
	minRate  float64  // below which a rate may be a scaled perturbation, and is reported as 0
	reported instant  // the end of the last interval
	series   []series // the mean and then, if rows are by type, each class
}

func newReporter(s *solver, grid meanfield.Grid) *reporter {
	r := &reporter{solver: s, grid: grid, reported: instant{origin: s.Start}}
	mean := series{weights: s.Fraction, alphaWeights: s.Fraction, alpha: s.parameters[0].Alpha, row: Row{Type: AllTypes}}
	if slices.ContainsFunc(s.parameters, func(p Parameters) bool { return p.Alpha != mean.alpha }) {
		mean.alphaWeights, mean.alpha = nil, Ratio(1, 1)
		for class, p := range s.parameters {
			mean.alphaWeights = append(mean.alphaWeights, p.Alpha.Scale(s.Fraction[class]))
		}
	}
	r.series = []series{mean}
	for class, law := range s.initial {
		initialK := law.Expect(func(x statespace.State) float64 { return float64(x.K) })
		hasForgetting := s.parameters[class].Forgetting > 0
		r.series[0].hasForgetting = r.series[0].hasForgetting || hasForgetting
		if r.series[0].initialK += s.Fraction[class] * initialK; s.PerType {
			r.series = append(r.series, series{class: class, alpha: s.parameters[class].Alpha, initialK: initialK, hasForgetting: hasForgetting})
		}
	}
	return r
}

// reportInitialState writes the first row and begins the trajectory.
func (s *solver) reportInitialState(y []float64) error {
	if s.Continuous {
		s.trajectory = &trajectory{knots: []float64{s.Start}, class: s.Class, initial: slices.Clone(s.column(y, beta))}
		s.solution.Beta = s.trajectory
	}
	return s.reporter.report(interval{s.Start, 0, 0, s.Start}, closedFormOutput{s.classes, y})
}

// findDueRow returns the time of the next row, if it is not after the end of the step.
func (r *reporter) findDueRow(step interval) (t float64, ok bool) {
	if r.nextRow == r.grid.Len() {
		return 0, false
	}
	t = r.grid.At(r.nextRow)
	return t, t-step.origin <= step.end
}

// report writes the rows within a step that an earlier pass has not written.
func (r *reporter) report(step interval, output denseOutput) error {
	from := max(step.from, r.reported.since(step.origin))
	r.reported = instant{step.origin, step.end}
	for i := range r.series {
		s := &r.series[i]
		s.interpolants[beta] = output.interpolate(beta, s.class, s.weights, from)
	}
	isCurrent := false
	for t, ok := r.findDueRow(step); ok; t, ok = r.findDueRow(step) {
		clock := t - step.origin
		for i := range r.series {
			s := &r.series[i]
			if !isCurrent {
				for _, q := range [...]observable{meanV, meanS, meanK, lost} {
					s.interpolants[q] = output.interpolate(q, s.class, s.weights, clock)
				}
				s.interpolants[positiveS] = output.interpolate(positiveS, s.class, s.alphaWeights, clock)
			}
			s.addFirings(from, clock)
			if s.updateRow(t, clock, r.solver.Tol); r.minRate > 0 {
				s.row.Beta *= indicator(math.Abs(s.row.Beta) > r.minRate)
				s.row.Rate *= indicator(math.Abs(s.row.Rate) > r.minRate)
			}
		}
		if err := r.writeRows(); err != nil {
			return err
		}
		from, isCurrent = clock, output.isPolynomial()
	}
	for i := range r.series {
		r.series[i].addFirings(from, step.end)
	}
	return nil
}

func (s *series) addFirings(from, to float64) {
	s.firings, s.duration = s.firings+s.interpolants[beta].Integral(from, to), s.duration+(to-from)
}

// updateRow computes the next row of the series.
func (s *series) updateRow(t, clock, tol float64) {
	evaluate := func(q observable) float64 { return s.interpolants[q].At(clock) }
	row, firingCount := &s.row, clampError(s.firings, tol*s.duration)
	row.T, row.Beta, row.Firings = t, clampError(evaluate(beta), tol), row.Firings+firingCount
	if row.Rate = row.Beta; s.duration > 0 {
		row.Rate = firingCount / s.duration
	}
	row.MeanV, row.MeanS, row.MeanK = clampError(evaluate(meanV), 100*tol), evaluate(meanS), s.initialK+row.Firings
	if s.hasForgetting {
		row.MeanK = evaluate(meanK)
	}
	row.Threshold, row.Lost = s.alpha.Scale(clampError(evaluate(positiveS), 100*tol)), max(row.Lost, evaluate(lost))
	s.firings, s.duration = 0, 0
}

// clampError returns 0 for a non-negative quantity that is negative within its error bound.
// A larger violation is left for validation to detect.
func clampError(value, bound float64) float64 {
	if value <= 0 && value >= -roundingErrorRatio*bound {
		return 0
	}
	return value
}

// writeRows passes the rows of one time to the observer.
func (r *reporter) writeRows() error {
	s := r.solver
	if r.nextRow++; r.nextRow%1024 == 0 || s.PerType {
		if err := s.ctx.Err(); err != nil {
			return err
		}
	}
	if !s.PerType {
		return s.OnRow(r.series[0].row)
	}
	for typeIndex, class := range s.Class {
		row := r.series[1+class].row
		row.Type = typeIndex
		if err := s.OnRow(row); err != nil {
			return err
		}
	}
	return nil
}
