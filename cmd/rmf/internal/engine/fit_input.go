package engine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/validate/fit"
)

// readCurve returns each run of the file as the mean over its types, in the file's units: the rate if the file
// has it, and otherwise beta.
func (c *Fit) readCurve() (curve fit.Curve, err error) {
	timeScale, rateScale, err := c.ResolveScales()
	if err != nil {
		return curve, err
	}
	curves, err := table.CurveOptions{Bins: c.Bins, Columns: c.Columns}.ReadCurves(c.Curve)
	if err != nil {
		return curve, err
	}
	first := curves.Series[0]
	curve.T = first.T
	selectColumn := func(s table.Curve) (values, standardErrors []float64) { return s.Beta, s.BetaSE }
	if first.Rate != nil {
		curve.T, curve.WindowStart = first.End, first.Start
		selectColumn = func(s table.Curve) (values, standardErrors []float64) { return s.Rate, s.RateSE }
	}
	if c.TimeScale != nil {
		curve.TimeScale = timeScale
	}
	if c.RateScale != nil {
		curve.RateScale = rateScale
	}
	typeCount := 0
	for typeCount < len(curves.Series) && curves.Series[typeCount].Run == first.Run {
		typeCount++
	}
	for run := range slices.Chunk(curves.Series, typeCount) {
		mean := make([]float64, len(curve.T))
		for i, series := range run {
			if len(run) != typeCount || series.Run != run[0].Run || series.Type != curves.Series[i].Type ||
				!slices.Equal(series.T, first.T) || !slices.Equal(series.Start, first.Start) || !slices.Equal(series.End, first.End) {
				name := map[bool]string{true: fmt.Sprint("run ", series.Run), false: fmt.Sprint("type ", series.Type)}[curves.ByRun]
				return curve, &fault.Input{Field: c.Curve, Expected: "the same times and types in every curve, but " + name + " differs from the first"}
			}
			values, _ := selectColumn(series)
			floats.AddScaled(mean, 1/float64(typeCount), values)
		}
		curve.Runs = append(curve.Runs, mean)
	}
	if _, standardErrors := selectColumn(first); standardErrors != nil {
		curve.SE = make([]float64, len(curve.T))
		for i := range curve.SE { // of the mean of the series that have a value, taken as independent
			norm, count := 0.0, 0.0
			for _, series := range curves.Series {
				if values, standardErrors := selectColumn(series); !math.IsNaN(values[i]) {
					norm, count = math.Hypot(norm, standardErrors[i]), count+1
				}
			}
			curve.SE[i] = norm / count
		}
	}
	return curve, nil
}

// newFamily frees the numbers of model, and the scales, that have the given names.
func newFamily(model *modelfile.Model, names []string) (fit.Family, error) {
	family := fit.Family{Tol: model.Tol}
	for _, name := range names {
		switch name = strings.TrimSpace(name); name {
		case fit.TimeScale:
			family.FreeTimeScale = true
		case fit.RateScale:
			family.FreeRateScale = true
		default:
			number, err := model.LookupNumber(name)
			switch {
			case err != nil:
				return family, err
			case number.IsInteger:
				return family, &fault.Input{Field: "--free", Value: name, Expected: "a parameter that is not an integer; compare those with rmf sweep"}
			case number.IsOption:
				return family, &fault.Input{Field: "--free", Value: name, Expected: "a parameter of the dynamics"}
			}
			family.Free = append(family.Free, fit.Free{Name: name, Start: kolmogorov.FromRat(number.Value), Min: number.Min, Max: number.Max, Slope: number.IsExact})
		}
	}
	family.Solve = func(ctx context.Context, values []kolmogorov.Rational, options meanfield.Options) (beta, rate []float64, err error) {
		assignments := make([]modelfile.Assignment, len(values))
		for i, value := range values {
			assignments[i] = modelfile.Assignment{Name: family.Free[i].Name, Value: value.Rat()}
		}
		assigned, err := model.With(assignments...)
		if err != nil {
			return nil, nil, err
		}
		assigned.Options = options
		columns, err := Job{Model: assigned, Threads: options.Threads, MaxMemory: options.MaxMemory}.Collect(ctx, "beta", "rate")
		return columns["beta"], columns["rate"], err
	}
	return family, nil
}
