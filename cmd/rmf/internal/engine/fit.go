package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/view"
	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/validate/fit"
)

// Fit is the command that fits two forms and, if parameters are free, the model to a curve.
type Fit struct {
	Curve     string        `json:"curve" arg:"" help:"Table with the columns t (or t_start and t_end) and rate or beta, and run if it holds several runs."`
	Free      []string      `json:"free" group:"Fit" placeholder:"NAME" help:"Calibrate these parameters, such as p,alpha or time_scale. The model's values are the start."`
	From      float64       `json:"from" group:"Fit" placeholder:"T" help:"Fit the rows from this time on (default: all). --until sets the last."`
	Until     *float64      `json:"until" kong:"-"` // on the command line it is an override of the model
	Weights   fit.Weighting `json:"weights" group:"Fit" placeholder:"none|se|relative" help:"Divide each residual by 1, its standard error or its value (default: se if the file has an _se column)."`
	Resamples Count         `json:"resamples" group:"Fit" placeholder:"N" help:"Resamples of the runs, for the intervals (default 1000)."`
	Seed      *Seed         `json:"seed" group:"Fit" placeholder:"N" help:"Seed of the resamples (default 1)."`
	table.CurveOptions
	Out  string `json:"out" group:"Output" short:"o" placeholder:"FILE" help:"Write the table to a .csv, .json or .npz file, not to standard output."`
	Plot string `json:"plot" group:"Output" placeholder:"FILE" help:"Draw the fits and their residuals, as .png, .svg or .pdf."`
	PlotOptions
	Machine
}

// Execute implements [Command].
func (c *Fit) Execute(ctx context.Context, s *Session) error {
	settings, err := c.newSettings(s)
	if err != nil {
		return err
	}
	family, err := newFamily(s.Model, c.Free)
	if err != nil {
		return err
	}
	curve, err := c.readCurve()
	if err != nil {
		return err
	}
	s.Files.AddInputs(c.Curve)
	out, plot := s.Files.CreateMain("--out", c.Out, output.TableFormats...), s.Files.Create("--plot", c.Plot, figure.Formats...)
	if err := s.Files.Err(); err != nil {
		return err
	}

	s.StartClock()
	fits, err := c.runFits(ctx, s, curve, family, settings)
	if err != nil {
		return err
	}
	s.StopClock()

	remarks, column := listRemarks(fits), "beta"
	if curve.WindowStart != nil {
		column = "rate"
	}
	writeFits(out, c.newMetadata(s.Model, fits[0], column, len(curve.Runs), remarks), fits)
	c.WriteFigure(plot, func() figure.Figure { return view.PlotFits(fits, column, len(curve.Runs), c.Log, c.LogTime) })
	solveCount := slices.MaxFunc(fits, func(a, b *fit.Result) int { return a.Solves - b.Solves }).Solves
	return s.Commit([]Stat{{"rows", float64(len(fits[0].T))}, {"resamples", float64(len(fits[0].ResampledAIC))}, {"solves", float64(solveCount)}}, remarks...)
}

// newSettings rejects the options that would have no effect. The curve's times replace those of a model file.
func (c *Fit) newSettings(s *Session) (fit.Settings, error) {
	settings := fit.Settings{
		Start: s.Model.Start, Threads: s.Threads, MaxMemory: s.MaxMemory,
		From: c.From, Weights: c.Weights, Resamples: int(c.Resamples), Seed: c.Seed.Value(),
	}
	until := c.Until
	describesModel := s.Source.Path != "" || len(s.Source.Keys) > 0 || c.TimeScale != nil || c.RateScale != nil
	for _, override := range s.Source.Overrides {
		switch override.Key {
		case "until":
			until = &s.Model.Until
		case "every", "times":
			return settings, &fault.Input{Field: override.Key, Value: override.Value, Expected: "no row times, since a fit takes them from the curve"}
		default:
			describesModel = true
		}
	}
	if len(c.Free) == 0 && describesModel {
		return settings, &fault.Input{Field: "--free", Expected: "the parameters to fit, as in --free p,alpha, since a model or its scales are given"}
	}
	if until != nil {
		if settings.Until = *until; *until <= 0 {
			return settings, fault.NewFloatError("until", *until, "a time above 0")
		}
	}
	return settings, nil
}

// runFits returns the fits by increasing AIC.
func (c *Fit) runFits(ctx context.Context, s *Session, curve fit.Curve, family fit.Family, settings fit.Settings) (fits []*fit.Result, err error) {
	report, stop := s.StartProgress("fitting")
	defer stop()
	for _, form := range []fit.Form{fit.Exponential, fit.PowerLaw} {
		result, err := fit.Describe(ctx, curve, form, settings)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Curve, err)
		}
		fits = append(fits, result)
		report(float64(len(fits)) / 3)
	}
	if len(c.Free) > 0 {
		result, err := fit.Calibrate(ctx, curve, family, settings)
		if _, isMisfit := errors.AsType[*fit.MisfitError](err); isMisfit {
			return nil, fmt.Errorf("%s: %w; if the file has other units, give --time-scale and --rate-scale, or add time_scale,rate_scale to --free", c.Curve, err)
		} else if err != nil {
			return nil, err
		}
		fits = append(fits, result)
	}
	slices.SortStableFunc(fits, func(a, b *fit.Result) int { return cmp.Compare(a.AIC, b.AIC) })
	return fits, nil
}

func (c *Fit) newMetadata(model *modelfile.Model, best *fit.Result, column string, runCount int, remarks []string) output.Metadata {
	metadata := output.Metadata{Command: "fit", Seed: new(c.Seed.Value()), Settings: struct {
		Column string  `json:"column"`
		From   float64 `json:"from"`
		Until  float64 `json:"until"`
		table.CurveOptions
		Weights   fit.Weighting `json:"weights"`
		Runs      int           `json:"runs"`
		Resamples int           `json:"resamples"`
		Free      []string      `json:"free,omitempty"`
		Remarks   []string      `json:"remarks,omitempty"`
	}{column, c.From, best.T[len(best.T)-1], c.CurveOptions, best.Weights, runCount, cmp.Or(int(c.Resamples), fit.DefaultResamples), c.Free, remarks}}
	if len(c.Free) > 0 {
		metadata.Model = model
	}
	return metadata
}

func writeFits(out *output.File, metadata output.Metadata, fits []*fit.Result) {
	rows := out.StartTable(append(output.Columns(output.Text, "form", "parameter"), output.Columns(output.Real, "value", "low", "high", "aic")...), metadata)
	for _, result := range fits {
		for _, p := range result.Parameters {
			rows.AddRecord([]string{result.Form, p.Name}, p.Value, p.Low, p.High, result.AIC)
		}
		if result.Origin != 0 {
			rows.AddRecord([]string{result.Form, "t0"}, result.Origin, math.NaN(), math.NaN(), result.AIC)
		}
	}
}

// listRemarks returns what the table of fits cannot say.
func listRemarks(fits []*fit.Result) (remarks []string) {
	isResampled := fits[0].ResampledAIC != nil
	for _, result := range fits {
		if result.Origin != 0 {
			remarks = append(remarks, fmt.Sprintf("%s: a is the amplitude at t0 = %v, not at t = 0", result.Form, result.Origin))
		}
		for _, p := range result.Parameters {
			if p.Unidentifiable != "" {
				remarks = append(remarks, fmt.Sprintf("%s: %s is not identifiable: %s", result.Form, p.Name, p.Unidentifiable))
			} else if !isResampled && !math.IsNaN(p.Low) {
				remarks = append(remarks, fmt.Sprintf("%s: every %s in [%.6g, %.6g) gives the same curve", result.Form, p.Name, p.Low, p.High))
			}
		}
	}
	if !isResampled {
		return append(remarks, "a single curve gives no confidence intervals; for those, give a file with a run column")
	}
	return append(remarks, fmt.Sprintf("%s has a lower AIC than %s in %.4g%% of the resamples", fits[0].Form, fits[1].Form, 100*fits[0].Wins(fits[1])))
}
