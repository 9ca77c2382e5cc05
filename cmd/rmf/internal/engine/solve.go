package engine

import (
	"cmp"
	"context"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/view"
)

// Solve is the command that integrates the mean-field equations.
type Solve struct {
	CorrectionOptions
	Size Count `json:"size" group:"Finite size" placeholder:"M" help:"Replicas or particles of each type, for --correction."`
	OutputOptions
	Machine
}

// Execute implements [Command].
func (c *Solve) Execute(ctx context.Context, s *Session) (err error) {
	job := s.NewJob()
	if job.Correction, err = c.newCorrection(c.Size); err != nil {
		return err
	}
	writePlots, err := c.connectFiles(s, &job, job.NewMetadata("solve"))
	if err != nil {
		return err
	}
	curves := view.NewSolution(c.newViewOptions(job))
	if c.Plot != "" {
		addRow, writeRow := s.ExcludeFromTiming(curves.Add), job.OnRow
		job.Continuous, job.OnRow = true, func(row []float64) error { return cmp.Or(addRow(row), writeRow(row)) }
	}
	result, err := s.runJob(ctx, "solving", job)
	if err != nil {
		return err
	}
	writePlots(func() figure.Figure { return curves.Figure(result.Beta) })
	return s.Commit(result.Stats, result.Remarks...)
}
