package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/sweep"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/view"
	"github.com/elephant-rmf/rmf/internal/fault"
)

// Sweep is the command that solves or simulates at each point of a grid of parameters.
type Sweep struct {
	Vary  []string `json:"vary" group:"Grid" required:"" sep:"none" placeholder:"NAME=VALUES" help:"A parameter and its values: a list 0.1,0.5, or from:to:count, or from:to:count:log. Repeat it for each parameter."`
	Dir   string   `json:"dir" group:"Grid" placeholder:"DIR" help:"Store each finished point in this directory, and compute only those that it lacks."`
	Shard string   `json:"shard" group:"Grid" placeholder:"I/N" help:"Compute only shard I of N, counted from 1."`
	SimulationOptions
	CorrectionOptions
	Summary      bool     `json:"summary" group:"Output" help:"Write one row for each point: total firings, peak and final rate, extinction."`
	PerType      bool     `json:"per_type" group:"Output" help:"Write rows for each type, not the mean over types."`
	Out          string   `json:"out" group:"Output" short:"o" placeholder:"FILE" help:"Write the table to a .csv, .json or .npz file, not to standard output."`
	Plot         string   `json:"plot" group:"Output" placeholder:"FILE" help:"Draw a family of curves, or heat maps for two parameters, as .png, .svg or .pdf."`
	PlotQuantity []string `json:"plot_quantity" group:"Output" placeholder:"NAME" help:"Columns of the summary to plot against the parameters, or extinction (its median time) or survival (default: firings, and final_rate for two parameters)."`
	PlotOptions
	Machine
}

// Execute implements [Command].
func (c *Sweep) Execute(ctx context.Context, s *Session) error {
	study, plot, err := c.newStudy(ctx, s)
	if err != nil {
		return err
	}
	_, statErr := os.Stat(c.Dir)
	if c.Dir != "" && statErr != nil { // created before the outputs, which may be inside it
		if err := os.MkdirAll(c.Dir, 0o777); err != nil {
			return &fault.Input{Field: "--dir", Value: c.Dir, Expected: fmt.Sprintf("a directory that can be created (%v)", err)}
		}
	}
	out, plotFile := s.Files.CreateMain("--out", c.Out, output.TableFormats...), s.Files.Create("--plot", c.Plot, figure.Formats...)
	if err := s.Files.Err(); err != nil {
		if s.Files.Discard(); statErr != nil {
			_ = os.Remove(c.Dir) // succeeds only if it is still empty
		}
		return err
	}
	if c.Dir != "" {
		if err := study.openStore(ctx, s, c.Dir); err != nil {
			return err
		}
	}

	storedCount, failedCount, err := c.writeTable(ctx, s, study, out, plot)
	if err != nil {
		return err
	}
	s.StopClock()
	c.WriteFigure(plotFile, plot.Figure)
	err = s.Commit([]Stat{{"points", float64(study.Len())}, {"computed", float64(study.Len() - storedCount - failedCount)}, {"stored", float64(storedCount)}})
	if err == nil && failedCount > 0 {
		return fmt.Errorf("%d of %d points failed; their rows hold NaN", failedCount, study.Len())
	}
	return err
}

// newStudy returns the checked sweep that the options describe, and its empty plot if one is requested.
func (c *Sweep) newStudy(ctx context.Context, session *Session) (s *study, plot *view.Sweep, err error) {
	if len(c.Vary) == 0 {
		return nil, nil, &fault.Input{Field: "--vary", Expected: "at least one parameter and its values"}
	}
	grid, gridErr := sweep.ParseGrid(c.Vary...)
	shard, shardErr := sweep.ParseShard(c.Shard)
	if err := cmp.Or(gridErr, shardErr); err != nil {
		return nil, nil, err
	}
	job := session.NewJob()
	job.PerType = c.PerType
	s = &study{job: job, Model: job.Model, Grid: grid, Shard: shard, Threads: job.Threads, MaxMemory: job.MaxMemory}
	switch isCorrected := c.CorrectionOptions != (CorrectionOptions{}); {
	case c.System != "" && isCorrected:
		err = &fault.Input{Field: "--correction or --correction-tol", Expected: "no --system with it, since a correction is solved, not simulated"}
	case c.System != "":
		s.job.Simulation, err = c.newSimulation(s.Model)
	case isCorrected && c.SimulationOptions == (SimulationOptions{Seed: c.Seed, Size: c.Size}):
		s.job.Correction, err = c.newCorrection(c.Size)
	case c.SimulationOptions != (SimulationOptions{Seed: c.Seed}):
		err = &fault.Input{Field: "--size, --runs, --step, --in-degree or --fixed-network", Expected: "--system with it; without that, a sweep solves"}
	}
	if c.Plot != "" && err == nil {
		plot, err = view.NewSweep(c.newViewOptions(s.job), s.Sweep, s.listSummaryColumns(), c.PlotQuantity)
	} else if len(c.PlotQuantity) > 0 && err == nil {
		err = &fault.Input{Field: "--plot-quantity", Expected: "--plot with it"}
	}
	if err != nil {
		return nil, nil, err
	}
	s.keepsRows = !c.Summary || c.Dir != "" || plot != nil && plot.NeedsRows()
	session.StartClock()
	if err = s.checkPoints(ctx, !c.Summary); err == nil && plot != nil {
		err = plot.SetTypeCount(s.maxTypeCount)
	}
	return s, plot, err
}

// writeTable computes the points, writes their rows to out and adds them to plot, if that is not nil.
func (c *Sweep) writeTable(ctx context.Context, s *Session, study *study, out *output.File, plot *view.Sweep) (storedCount, failedCount int, err error) {
	var axisColumns []output.Column
	for _, axis := range study.Grid {
		axisColumns = append(axisColumns, output.Column{Name: axis.Name})
	}
	columns, metadata, settings := study.job.Columns(), study.job.NewMetadata("sweep"), study.resolveSettings()
	if settings.Vary, metadata.Settings = study.Grid.ListAxes(), &settings; c.Summary {
		columns = study.listSummaryColumns()
	}
	table := out.StartTable(append(axisColumns, columns...), metadata)
	report, stop := s.StartProgress("sweeping")
	defer stop()
	err = sweep.Run(ctx, study.Sweep, study.resolvePoint, func(point sweep.Point, result pointResult) error {
		report(float64(point.Index+1) / float64(study.Grid.Len()))
		switch {
		case result.err != nil:
			failedCount++
			s.Remarkf("at %v: %v", point, appendRemedy(result.err))
		case result.origin == sweep.Stored:
			storedCount++
		case result.origin == sweep.Repaired:
			s.Remarkf("point %d (%v) was damaged in %s, and has been computed again", point.Index+1, point, c.Dir)
		}
		for _, remark := range result.remarks {
			s.Remarkf("at %v: %s", point, remark)
		}
		if plot != nil {
			plot.Add(point, result.Record)
		}
		row, cells := slices.Grow(point.Values(), len(columns)), result.Rows
		if c.Summary {
			cells = result.Summary
		}
		for values := range slices.Chunk(cells, len(columns)) {
			table.Add(append(row, values...)...)
		}
		return table.Err()
	})
	return storedCount, failedCount, err
}
