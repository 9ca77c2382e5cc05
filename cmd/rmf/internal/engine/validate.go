package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/view"
	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/validate"
)

// Validate is the command that checks the result of [Solve]. It returns an error if a check fails.
type Validate struct {
	Against     string   `json:"against" group:"Checks" placeholder:"CURVE" help:"Compare a curve of your own: t, and beta or rate. With beta_se or rate_se it gets a verdict."`
	AgainstRuns Count    `json:"against_runs" group:"Checks" placeholder:"N" help:"Runs behind that curve's standard errors (default: estimated from the file)."`
	AgainstTol  *float64 `json:"against_tol" group:"Checks" placeholder:"X" help:"Treat that curve as a deterministic solution with this tolerance (default: --tol, for a file from solve)."`
	FiniteSize  bool     `json:"finite_size" group:"Checks" help:"Also show how finite networks approach the mean field, and check their 1/M coefficient."`
	Effort      *float64 `json:"effort" group:"Checks" placeholder:"X" help:"Multiply the work spent on laws and particles, to resolve more (default 1)."`
	Seed        *Seed    `json:"seed" group:"Checks" placeholder:"N" help:"Seed of the random numbers (default 1)."`
	table.CurveOptions

	Out     string `json:"out" group:"Output" short:"o" placeholder:"FILE" help:"Also write the table to a .json, .csv or .npz file."`
	Report  string `json:"report" group:"Output" placeholder:"FILE" help:"Write one self-contained .html page, with plots."`
	Moments string `json:"moments" group:"Output" placeholder:"FILE" help:"Write both sides of each moment identity against time, as .csv, .json or .npz."`
	Plot    string `json:"plot" group:"Output" placeholder:"FILE" help:"Draw the rates beside the particles and your curve, as .png, .svg or .pdf."`
	PerType bool   `json:"per_type" hidden:"" help:"Changes nothing: the checks always cover each type."`
	Machine
}

// validationMetadata is what the checks depend on, besides the model and the seed.
type validationMetadata struct {
	Effort      float64  `json:"effort"`
	Level       float64  `json:"level"`
	Against     string   `json:"against,omitempty"`
	AgainstRuns int      `json:"against_runs,omitempty"`
	AgainstTol  *float64 `json:"against_tol,omitempty"`
	table.CurveOptions
}

var (
	checkColumns  = slices.Concat(output.Columns(output.Text, "check"), output.Columns(output.Real, "measured", "allowed"), output.Columns(output.Text, "verdict", "where", "note"))
	momentColumns = []output.Column{{Name: "t", Kind: output.Time}, {Name: "type", Kind: output.Integer}, {Name: "moment", Kind: output.Text}, {Name: "left"}, {Name: "right"}}
)

// Execute implements [Command].
func (c *Validate) Execute(ctx context.Context, s *Session) error {
	settings, err := c.newSettings(s)
	if err != nil {
		return err
	}
	metadata := output.Metadata{
		Command: "validate", Model: s.Model, Seed: &settings.Seed,
		Settings: validationMetadata{settings.Effort, validate.Level, c.Against, int(c.AgainstRuns), c.AgainstTol, c.CurveOptions},
	}
	s.Files.AddInputs(c.Against)
	checks := s.Files.Create("--out", c.Out, output.TableFormats...).StartTable(checkColumns, metadata)
	moments := s.Files.Create("--moments", c.Moments, output.TableFormats...).StartTable(momentColumns, metadata)
	page, plot := s.Files.Create("--report", c.Report, "html", "htm"), s.Files.Create("--plot", c.Plot, figure.Formats...)
	if err := s.Files.Err(); err != nil {
		return err
	}

	if moments != nil {
		settings.OnMoment = s.ExcludeFromTiming(func(m validate.Moment) error {
			moments.AddRecord([]string{m.Quantity}, m.T, float64(m.Type+1), m.Left, m.Right)
			return moments.Err()
		})
	}
	var stopProgress func()
	settings.Progress, stopProgress = s.StartProgress("validating")
	s.StartClock()
	report, err := selectBackend(s.Model).validate(ctx, settings)
	s.StopClock()
	if stopProgress(); err != nil {
		return s.Model.Locate(err)
	}

	for _, check := range report.Checks {
		checks.AddRecord([]string{check.Name, string(check.Verdict), check.Where, check.Note}, check.Measured, check.Allowed)
	}
	PlotOptions{}.WriteFigure(plot, func() figure.Figure { return view.PlotValidation(report) })
	page.Render(func(w io.Writer, _ string) error {
		return view.BuildValidationPage(report, s.Model, s.Source.Path, settings.Seed, settings.Effort).Write(w)
	})
	if err := s.Commit([]Stat{{"checks", float64(len(report.Checks))}}); err != nil {
		return err
	}
	err = view.PrintChecks(output.NewFileTransaction(ctx, s.Stdout).CreateMain("", ""), report)
	if report.Failed() {
		return errors.New("failed: " + strings.Join(report.Named(validate.Fail), "; "))
	}
	return err
}

func (c *Validate) newSettings(s *Session) (settings validate.Settings, err error) {
	settings = validate.Settings{Options: s.NewJob().newOptions(), Tol: s.Model.Tol, Seed: c.Seed.Value(), Effort: *cmp.Or(c.Effort, new(1.0)), FiniteSize: c.FiniteSize}
	switch {
	case settings.Effort == 0: // the library's default
		err = fault.NewFloatError("effort", 0, "a factor from 0.001 to 10000")
	case c.AgainstTol != nil && *c.AgainstTol == 0:
		err = fault.NewFloatError("against-tol", 0, "a tolerance above 0")
	case c.Against != "":
		settings.Against, err = c.readExternalCurves(s.Model)
	case c.AgainstRuns != 0 || c.AgainstTol != nil || !c.IsZero():
		err = &fault.Input{Field: "--against", Expected: "a curve, since another option describes its file"}
	}
	return settings, err
}
