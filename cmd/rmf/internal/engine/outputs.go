package engine

import (
	"cmp"
	"io"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/view"
	"github.com/elephant-rmf/rmf/internal/fault"
)

// PlotOptions apply to every figure of a command.
type PlotOptions struct {
	Log      bool     `json:"log" group:"Output" help:"Draw rates and probabilities on a log scale."`
	LogTime  bool     `json:"log_time" group:"Output" help:"Draw time on a log scale; solve adds the local exponent -d ln beta / d ln t."`
	PlotSize PlotSize `json:"plot_size" group:"Output" placeholder:"WxH" help:"Size of each figure in inches, such as 3.4x3 (default: 6.5 wide)."`
}

// canvasBytesPerSquareInch is the memory of a PNG with a heat map while it is drawn.
const canvasBytesPerSquareInch = 320_000

// checkPlotSize rejects a size whose image exceeds the memory budget.
func (o PlotOptions) checkPlotSize(maxMemory int64) error {
	if need := int64(o.PlotSize.width * o.PlotSize.height * canvasBytesPerSquareInch); need > maxMemory {
		return &fault.Input{Field: "--plot-size", Expected: "a smaller size or a higher --max-memory, since the image needs " + fault.FormatBytes(need)}
	}
	return nil
}

// WriteFigure builds a figure and writes it to file, unless that is nil.
func (o PlotOptions) WriteFigure(file *output.File, build func() figure.Figure) {
	file.Render(func(w io.Writer, format string) error {
		fig := build()
		fig.Width, fig.Height = cmp.Or(o.PlotSize.width, fig.Width), cmp.Or(o.PlotSize.height, fig.Height)
		return fig.Write(w, format)
	})
}

func (o PlotOptions) newViewOptions(job Job) view.Options {
	backend := selectBackend(job.Model)
	return view.Options{
		Columns: job.Columns(), Secondary: backend.plottedQuantity, Until: job.Model.Until, TypeCount: job.Model.TypeCount(), TypeLabels: job.Model.Labels,
		IsTransposed: job.Model.IsTransposed(), PerType: job.PerType, Log: o.Log, LogTime: o.LogTime, Stimuli: backend.stimuli,
	}
}

// OutputOptions name the outputs that solve and simulate share.
type OutputOptions struct {
	PerType     bool      `json:"per_type" group:"Output" help:"Write a row for each time and type, not the mean over types."`
	Out         string    `json:"out" group:"Output" short:"o" placeholder:"FILE" help:"Write the rows to a .csv, .json or .npz file, not to standard output."`
	Plot        string    `json:"plot" group:"Output" placeholder:"FILE" help:"Draw the curves, as .png, .svg or .pdf."`
	Density     string    `json:"density" group:"Output" placeholder:"FILE" help:"Write the joint law to a .csv, .json or .npz file."`
	DensityPlot string    `json:"density_plot" group:"Output" placeholder:"FILE" help:"Draw the joint law, as .png, .svg or .pdf."`
	DensityAt   []float64 `json:"density_at" group:"Output" placeholder:"T" help:"Times of the joint law (default: the last)."`
	PlotOptions
}

// connectFiles applies the options to the job, checks it, and sends its rows and densities to new files of the session.
// The function that it returns draws the plots, after the job has run.
func (o OutputOptions) connectFiles(s *Session, job *Job, metadata output.Metadata) (writePlots func(buildPlot func() figure.Figure), err error) {
	job.PerType, job.DensityAt = o.PerType, slices.Compact(slices.Sorted(slices.Values(o.DensityAt)))
	if o.Density != "" || o.DensityPlot != "" {
		job.MaxMemory -= job.MaxMemory / 4 // the solver counts a law once, but sorting and writing it make temporary copies
		if len(o.DensityAt) == 0 {
			job.DensityAt = []float64{job.Model.Until}
		}
	} else if len(o.DensityAt) > 0 {
		return nil, &fault.Input{Field: "--density-at", Expected: "--density or --density-plot with it"}
	}
	if err := job.Check(); err != nil {
		return nil, err
	}
	rows := s.Files.CreateMain("--out", o.Out, output.TableFormats...).StartTable(job.Columns(), metadata)
	lawColumns := append(Job{PerType: true}.listKeyColumns(), selectBackend(job.Model).densityColumns...)
	laws := s.Files.Create("--density", o.Density, output.TableFormats...).StartTable(lawColumns, metadata)
	plot, densityPlot := s.Files.Create("--plot", o.Plot, figure.Formats...), s.Files.Create("--density-plot", o.DensityPlot, figure.Formats...)
	densities := &view.Densities{Options: o.newViewOptions(*job), TimeCount: len(job.DensityAt)}
	job.OnRow = s.ExcludeFromTiming(rows.WriteRow)
	job.OnDensity = s.ExcludeFromTiming(func(snapshot view.Snapshot) error {
		if densityPlot != nil {
			densities.Add(snapshot)
		}
		if laws == nil {
			return nil
		}
		return snapshot.VisitRows(laws.WriteRow)
	})
	return func(buildPlot func() figure.Figure) {
		o.WriteFigure(plot, buildPlot)
		o.WriteFigure(densityPlot, densities.Figure)
	}, s.Files.Err()
}
