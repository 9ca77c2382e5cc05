package engine

import (
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/view"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// newEnsembleSettings returns the settings that both simulators share.
func (j Job) newEnsembleSettings() ensemble.Settings {
	s := j.Simulation
	settings := ensemble.Settings{
		Options: j.newOptions(), System: s.System, Size: s.Size, Runs: s.Runs, Seed: s.Seed,
		SpikeRuns: s.SpikeRuns, SpikeNeurons: s.SpikeNeurons, DensityAt: j.DensityAt,
	}
	if s.OnRunRow == nil {
		return settings
	}
	var row []float64
	seriesCount := j.countSeries()
	settings.OnCurves = func(run int, curves ensemble.Curves) error {
		for r := range curves.Len() {
			row = j.appendKey(append(row[:0], float64(run+1)), curves.Time(r), r%seriesCount)
			row = append(row, curves.At(r, ensemble.Beta), curves.At(r, ensemble.Rate))
			if err := s.OnRunRow(row); err != nil {
				return err
			}
		}
		return nil
	}
	return settings
}

// emitSimulation sends the snapshots and the rows of a simulation to the job. Its result is never nil.
func (j Job) emitSimulation[S any](r *ensemble.Result, snapshots []S, convert func(S) view.Snapshot) (*Result, error) {
	var spikeCount int64
	for _, outcome := range r.Outcomes {
		spikeCount += outcome.Firings
	}
	result := &Result{Ensemble: r, Simulation: *j.Simulation, Stats: []Stat{
		{"runs", float64(r.Settings.Runs)}, {"neurons", float64(r.Settings.Size * j.Model.TypeCount())}, {"spikes", float64(spikeCount)},
	}}
	result.Simulation.Size, result.Simulation.Runs = r.Settings.Size, r.Settings.Runs
	for _, snapshot := range snapshots {
		if err := j.OnDensity(convert(snapshot)); err != nil {
			return result, err
		}
	}
	return result, j.emitStatistics(r)
}

// emitStatistics calls OnRow with the means, the standard errors and the quartiles, in the order of Columns.
func (j Job) emitStatistics(r *ensemble.Result) error {
	var means, standardErrors, quartiles [][]float64
	for _, column := range r.Columns {
		means, standardErrors = append(means, column.Mean), append(standardErrors, column.SE)
		if column.Median != nil {
			quartiles = append(quartiles, column.Q25, column.Median, column.Q75)
		}
	}
	columns, emit := slices.Concat(means, standardErrors, quartiles), j.newEmitter()
	values := make([]float64, len(columns))
	for row := range len(r.Times) * r.SeriesCount {
		for i, column := range columns {
			values[i] = column[row]
		}
		if err := emit(r.Times[row/r.SeriesCount], row%r.SeriesCount, values...); err != nil {
			return err
		}
	}
	return nil
}
