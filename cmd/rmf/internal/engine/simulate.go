package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/view"
	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/internal/timegrid"
	"github.com/elephant-rmf/rmf/kolmogorov/finitesize"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// SimulationOptions select what simulate and sweep simulate.
type SimulationOptions struct {
	System       string   `json:"system" group:"Simulation" placeholder:"NAME" help:"particles, replicas or network."`
	Size         Count    `json:"size" group:"Simulation" placeholder:"N" help:"Particles or replicas of each type (default: 10,000 in all, but at least 100)."`
	Runs         Count    `json:"runs" group:"Simulation" placeholder:"N" help:"Independent runs (default 20)."`
	Seed         *Seed    `json:"seed" group:"Simulation" placeholder:"N" help:"Seed of the random numbers (default 1)."`
	Step         *float64 `json:"step" group:"Simulation" placeholder:"DT" help:"Vlasov: time step (default: small enough for the noise)."`
	InDegree     Count    `json:"in_degree" group:"Simulation" placeholder:"K" help:"Vlasov replicas: inputs of each neuron (default 100)."`
	FixedNetwork bool     `json:"fixed_network" group:"Simulation" help:"Vlasov replicas: sample one network for all runs, not one for each."`
}

// newSimulation returns the simulation of the model that the options select, by default of particles.
func (o SimulationOptions) newSimulation(model *modelfile.Model) (*Simulation, error) {
	s := &Simulation{Size: int(o.Size), Runs: int(o.Runs), Seed: o.Seed.Value(), InDegree: int(o.InDegree)}
	if err := s.System.UnmarshalText([]byte(cmp.Or(o.System, "particles"))); err != nil {
		return nil, err
	}
	if o.Step != nil {
		if s.Step = *o.Step; s.Step == 0 { // the library would select the default
			return nil, fault.NewFloatError("step", 0, "a step above 0")
		}
	}
	if s.System == ensemble.Replicas && selectBackend(model).samplesNetwork {
		s.NetworkPerRun = new(!o.FixedNetwork)
	} else if o.FixedNetwork {
		return nil, &fault.Input{Field: "--fixed-network", Expected: "a Vlasov model and --system replicas; no other system samples a network"}
	}
	return s, nil
}

// Simulate is the command that runs Monte Carlo simulations.
type Simulate struct {
	SimulationOptions
	OutputOptions
	PlotCorrection bool   `json:"plot_correction" group:"Output" help:"Make --plot show beta and firings with their 1/M correction and predicted spread."`
	PerRun         string `json:"per_run" group:"Output" placeholder:"FILE" help:"Write each run's total firings and extinction time."`
	PerRunCurves   string `json:"per_run_curves" group:"Output" placeholder:"FILE" help:"Write each run's own beta and rate."`
	Spikes         string `json:"spikes" group:"Output" placeholder:"FILE" help:"Write the time and the neuron of every spike."`
	SpikeRuns      Count  `json:"spike_runs" group:"Output" placeholder:"N" help:"Write the spikes of the first N runs only."`
	Raster         string `json:"raster" group:"Output" placeholder:"FILE" help:"Draw the spikes of the first run, as .png, .svg or .pdf."`
	IntervalOptions
	Machine
}

// overlayTimeMargin is the time by which the solve for a plot may exceed the duration of the simulation.
const overlayTimeMargin = time.Second

var (
	outcomeColumns = []output.Column{{Name: "run", Kind: output.Integer}, {Name: "firings", Kind: output.Integer}, {Name: "extinction", Kind: output.Time}, {Name: "censored", Kind: output.Integer}}
	spikeColumns   = []output.Column{{Name: "run", Kind: output.Integer}, {Name: "t", Kind: output.Time}, {Name: "type", Kind: output.Integer}, {Name: "neuron", Kind: output.Integer}}
)

// Execute implements [Command].
func (c *Simulate) Execute(ctx context.Context, s *Session) error {
	job, err := c.newJob(s)
	if err != nil {
		return err
	}
	histogram, err := c.newHistogram(s.Model)
	if err != nil {
		return err
	}
	metadata := job.NewMetadata("simulate")
	writePlots, err := c.connectFiles(s, &job, metadata)
	if err != nil {
		return err
	}
	createTable := func(flag, path string, columns ...[]output.Column) *output.Table {
		return s.Files.Create(flag, path, output.TableFormats...).StartTable(slices.Concat(columns...), metadata)
	}
	outcomes := createTable("--per-run", c.PerRun, outcomeColumns)
	runCurves := createTable("--per-run-curves", c.PerRunCurves, output.Columns(output.Integer, "run"), job.listKeyColumns(), output.Columns(output.Real, "beta", "rate"))
	spikes, intervals := createTable("--spikes", c.Spikes, spikeColumns), createTable("--isi", c.ISI, intervalColumns)
	raster := s.Files.Create("--raster", c.Raster, figure.Formats...)
	if err := s.Files.Err(); err != nil {
		return err
	}

	correction, err := c.solveCorrection(ctx, s, job)
	if err != nil {
		return err
	}
	if runCurves != nil {
		job.Simulation.OnRunRow = s.ExcludeFromTiming(runCurves.WriteRow)
	}
	result, err := s.runJob(ctx, "simulating", job)
	if err != nil {
		return err
	}
	*job.Simulation = result.Simulation // so that the files record the defaults that were used

	runs, options := result.Ensemble, c.newViewOptions(job)
	for run, o := range runs.Outcomes {
		censored := 0.0
		if o.Censored {
			censored = 1
		}
		outcomes.Add(float64(run+1), float64(o.Firings), o.Extinction, censored)
	}
	for _, spike := range runs.Spikes {
		spikes.Add(float64(spike.Run+1), spike.T, float64(spike.Type+1), float64(spike.Neuron+1))
	}
	if intervals != nil {
		histogram.write(intervals, s.Model.TypeCount(), runs.Spikes)
	}
	c.WriteFigure(raster, func() figure.Figure { return view.PlotRaster(options, runs) })
	runs.Spikes = nil // the overlay may need their memory
	writePlots(func() figure.Figure {
		if correction != nil {
			return view.PlotCorrection(options, runs, correction)
		}
		return view.PlotSimulation(options, runs, c.solveOverlay(ctx, *s))
	})
	return s.Commit(result.Stats, describeInvalidRows(correction, job.Simulation.Size)...)
}

func (c *Simulate) newJob(s *Session) (job Job, err error) {
	job = s.NewJob()
	if job.Simulation, err = c.newSimulation(s.Model); err != nil {
		return job, err
	}
	job.PerType = c.PerType
	switch runCount := cmp.Or(c.Runs, ensemble.DefaultRuns); {
	case c.PerRunCurves != "" && float64(runCount)*float64(job.countRows()) > timegrid.MaxRows:
		return job, &fault.Input{Field: "--per-run-curves", Expected: "at most 1e8 output rows; lower --runs, or raise --every"}
	case c.PerRun != "" && runCount > timegrid.MaxRows:
		return job, &fault.Input{Field: "--per-run", Expected: "at most 1e8 output rows; lower --runs"}
	case c.Spikes != "" || c.ISI != "":
		job.Simulation.SpikeRuns = int(cmp.Or(c.SpikeRuns, runCount))
	case c.SpikeRuns != 0:
		return job, &fault.Input{Field: "--spike-runs", Expected: "--spikes or --isi with it"}
	case c.Raster != "":
		job.Simulation.SpikeRuns, job.Simulation.SpikeNeurons = 1, view.MaxRasterNeurons
	}
	return job, nil
}

// solveOverlay returns the mean field of the simulated model, for the plot. If the solve fails or times out, it
// reports the cause and returns nil. s is a copy, so that the solve does not count in "seconds".
func (c *Simulate) solveOverlay(ctx context.Context, s Session) *view.MeanField {
	job := s.NewJob()
	job.PerType, job.MaxMemory = c.PerType, (job.MaxMemory+1)/2 // the simulation's result is still in memory
	curves := view.NewMeanField(c.newViewOptions(job))
	job.OnRow = curves.Add
	solveCtx, cancel := context.WithTimeout(ctx, s.elapsed+overlayTimeMargin)
	defer cancel()
	switch _, err := s.runJob(solveCtx, "solving", job); {
	case err == nil:
		return curves
	case errors.Is(err, context.DeadlineExceeded):
		s.Remarkf("the plot has no mean-field curve: solving takes over %v longer than the simulation; use rmf solve --plot", overlayTimeMargin)
	case ctx.Err() == nil:
		s.Remarkf("the plot has no mean-field curve: %v", appendRemedy(err))
	}
	return nil
}

// solveCorrection returns the rows of the 1/M correction of the job's system, or nil if the plot does not show it.
func (c *Simulate) solveCorrection(ctx context.Context, s *Session, job Job) ([]finitesize.Row, error) {
	switch {
	case !c.PlotCorrection:
		return nil, nil
	case c.Plot == "":
		return nil, &fault.Input{Field: "--plot-correction", Expected: "--plot with it"}
	case job.countSeries() > view.MaxCorrectedSeries:
		return nil, &fault.Input{Field: "--plot-correction", Expected: fmt.Sprintf("at most %d types with --per-type", view.MaxCorrectedSeries)}
	}
	if job.Correction = (&Correction{System: "replicas"}); job.Simulation.System == ensemble.Particles {
		job.Correction.System = "particles"
	}
	report, stop := s.StartProgress("solving")
	defer stop()
	job.Progress = report
	solution, err := job.solveCorrection(ctx, "")
	if err != nil {
		return nil, job.Model.Locate(err)
	}
	return solution.Rows, nil
}
