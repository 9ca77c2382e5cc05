package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/sweep"
	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/internal/timegrid"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// A study is a sweep that runs the same job at each point.
type study struct {
	sweep.Sweep
	job          Job  // its Model is that of the Sweep
	keepsRows    bool // records hold their rows, and not only the summary
	maxTypeCount int  // over the points of the shard
	store        *sweep.Store
	// exclusive is held for reading by each running point, and for writing by one that needs the whole memory budget.
	exclusive sync.RWMutex
}

// sweepSettings is what the numbers of a sweep depend on, besides the model. Stored sweeps are identified by its JSON.
type sweepSettings struct {
	Vary    []string `json:"vary,omitempty"`
	PerType bool     `json:"per_type"`
	*Simulation
	Correction *Correction `json:"correction,omitempty"`
	// IsSizeFixed distinguishes a stored sweep of a lattice with --size from one of 0.2.0 without it.
	IsSizeFixed bool `json:"fixed_size,omitempty"`
}

// resolveSettings returns the settings, without the grid and with the defaults that all points share filled in.
func (s *study) resolveSettings() sweepSettings {
	settings := sweepSettings{PerType: s.job.PerType, Correction: s.job.Correction}
	if s.job.Simulation != nil {
		settings.Simulation = new(*s.job.Simulation)
		settings.Runs = cmp.Or(settings.Runs, ensemble.DefaultRuns)
		if !s.Grid.Varies("types", "lattice") {
			settings.Size = cmp.Or(settings.Size, ensemble.DefaultSize(settings.System, s.Model.TypeCount()))
		}
	}
	return settings
}

// openStore makes the study read and write its points in dir.
func (s *study) openStore(ctx context.Context, session *Session, dir string) (err error) {
	settings := s.resolveSettings()
	settings.IsSizeFixed = settings.Simulation != nil && settings.Size > 0 && s.Grid.Varies("lattice")
	layout := sweep.Layout{Settings: &settings, Columns: s.job.Columns(), SummaryColumns: s.listSummaryColumns()}
	if s.store, err = s.OpenStore(ctx, dir, layout); err == nil || settings.Simulation == nil {
		return err
	}
	reopen := func() bool {
		s.store, _ = s.OpenStore(ctx, dir, layout)
		return s.store != nil
	}
	// Without --size, an earlier release recorded the default of the unvaried lattice, although each point has its own.
	unvariedSize := ensemble.DefaultSize(settings.System, s.Model.TypeCount())
	if s.Grid.Varies("lattice") {
		settings.Size, settings.IsSizeFixed = cmp.Or(settings.Size, unvariedSize), false
	}
	if !reopen() {
		// A directory of 0.1.0 lacks this key, and its points use one network for all runs.
		if settings.NetworkPerRun = nil; !reopen() {
			return err
		}
		if *s.job.Simulation.NetworkPerRun {
			session.Remarkf("%s was written by rmf 0.1.0, so the sweep continues as with --fixed-network", dir)
		}
		s.job.Simulation.NetworkPerRun = new(false)
	}
	if s.Grid.Varies("lattice") && settings.Size == unvariedSize && settings.System != ensemble.Network {
		session.Remarkf("%s was written by an earlier rmf, which did not record whether --size %d was given; "+
			"continue with the flags that started the sweep, or its points will differ in size", dir, unvariedSize)
	}
	return nil
}

func (s *study) listSummaryColumns() []output.Column {
	names := []string{"firings", "peak_rate", "peak_t", "final_rate"}
	if s.job.Simulation != nil {
		names = append(names, "firings_se", "final_rate_se", "total_firings", "total_firings_q50")
		if selectBackend(s.Model).hasExtinction {
			names = append(names, "extinction_q25", "extinction_q50", "extinction_q75", "censored")
		}
	}
	names = append(names, s.job.Correction.listColumns()...)
	return append(s.job.listKeyColumns()[1:], output.Columns(output.Real, names...)...)
}

func (s *study) newJob(task sweep.Task) Job {
	job := s.job
	job.Model, job.Threads, job.MaxMemory = task.Model, task.Threads, task.MaxMemory
	return job
}

var errTooManyRows = &fault.Input{Field: "--vary", Expected: "at most 1e8 output rows in all; raise --every, or use --summary"}

// checkPoints returns the error of an invalid point of the shard or, if writesRows, of a table that is too long.
func (s *study) checkPoints(ctx context.Context, writesRows bool) error {
	// Checking a large grid takes seconds, so check first its end, where a range is most likely to be invalid.
	last, err := s.ComputeTask(ctx, sweep.Task{Point: s.Grid.Point(s.Grid.Len() - 1)}, s.checkPoint)
	if err != nil {
		return err
	}
	if writesRows && !s.Grid.Varies("start", "until", "every", "types", "lattice") && last.countRows()*s.Len() > timegrid.MaxRows {
		return errTooManyRows
	}
	totalRowCount, maxRowCount := 0, 0
	err = sweep.Run(ctx, s.Sweep, s.checkPoint, func(_ sweep.Point, job Job) error {
		maxRowCount, s.maxTypeCount = max(maxRowCount, job.countRows()), max(s.maxTypeCount, job.Model.TypeCount())
		if totalRowCount += job.countRows(); writesRows && totalRowCount > timegrid.MaxRows {
			return errTooManyRows
		}
		return nil
	})
	if s.keepsRows {
		s.ResultBytes = 8 * int64(maxRowCount*len(s.job.Columns()))
	}
	return err
}

func (s *study) checkPoint(_ context.Context, task sweep.Task) (Job, error) {
	for _, assignment := range task.Assignments {
		if number, err := task.Model.LookupNumber(assignment.Name); err == nil && number.Value.Cmp(assignment.Value) != 0 {
			return Job{}, &fault.Input{Field: "--vary", Value: assignment.Name, Expected: "no later --vary that sets the same number"}
		}
	}
	job := s.newJob(task)
	return job, job.Check()
}

// A pointResult is the record of a point. If its job has failed, err is the cause and the record holds NaN.
type pointResult struct {
	sweep.Record
	origin  sweep.Origin
	remarks []string
	err     error
}

// resolvePoint loads a point from the store, or computes and stores it. A failed point is not stored.
func (s *study) resolvePoint(ctx context.Context, task sweep.Task) (result pointResult, err error) {
	if s.store != nil {
		if result.Record, result.origin, err = s.store.LoadRecord(task.Index); err != nil || result.origin == sweep.Stored {
			return result, err
		}
	}
	job, run := s.newJob(task), func(j Job) (*Result, error) { return j.Run(ctx) }
	s.exclusive.RLock()
	result.Record, result.remarks, result.err = s.buildRecord(job, run)
	s.exclusive.RUnlock()
	if _, ok := errors.AsType[*fault.Memory](result.err); ok && job.MaxMemory < s.MaxMemory { // success must not depend on the threads
		job.MaxMemory = s.MaxMemory
		s.exclusive.Lock()
		result.Record, result.remarks, result.err = s.buildRecord(job, run)
		s.exclusive.Unlock()
	}
	switch {
	case errors.Is(result.err, errRowsExceedMemory) || ctx.Err() != nil && result.err != nil:
		return result, result.err
	case result.err != nil:
		result.Record, _, err = s.buildRecord(job, s.emitMissingRows)
	case s.store != nil:
		err = s.store.SaveRecord(ctx, task.Index, result.Record)
	}
	return result, err
}

// emitMissingRows replaces a job that has failed, by rows with its times and types and NaN elsewhere.
func (s *study) emitMissingRows(job Job) (*Result, error) {
	grid, err := new(job.newOptions()).Resolve(job.Model.TypeCount())
	emit, values := job.newEmitter(), slices.Repeat([]float64{math.NaN()}, len(job.Columns())-len(job.listKeyColumns()))
	for row := 0; err == nil && row < job.countRows() && (s.keepsRows || row < job.countSeries()); row++ {
		err = emit(grid.At(row/job.countSeries()), row%job.countSeries(), values...)
	}
	return new(Result), err
}

// A seriesSummary reduces the rows of one type, or of the mean over types.
type seriesSummary struct {
	peakRate, peakTime float64
	lastRow            []float64
}

// rowCopyCount bounds the copies of a point's rows for each worker: computed, encoded for the store, and being written.
const rowCopyCount = 3

var errRowsExceedMemory = errors.New("the rows of one point exceed the memory limit; raise --max-memory or --every")

// buildRecord returns the record of the rows that run sends to the job's OnRow.
func (s *study) buildRecord(job Job, run func(Job) (*Result, error)) (record sweep.Record, remarks []string, err error) {
	columns, summaryColumns, rowCount := job.Columns(), s.listSummaryColumns(), 0
	summaries := slices.Repeat([]seriesSummary{{peakRate: math.NaN(), peakTime: math.NaN()}}, job.countSeries())
	if s.keepsRows {
		if job.MaxMemory -= rowCopyCount * s.ResultBytes; job.MaxMemory <= 0 {
			return record, nil, errRowsExceedMemory
		}
		record.Rows = make([]float64, 0, job.countRows()*len(columns))
	}
	rate := output.Index(columns, "rate")
	job.OnRow = func(row []float64) error {
		summary := &summaries[rowCount%len(summaries)]
		if rowCount++; cmp.Less(summary.peakRate, row[rate]) {
			summary.peakRate, summary.peakTime = row[rate], row[0]
		}
		summary.lastRow = append(summary.lastRow[:0], row...)
		if s.keepsRows {
			record.Rows = append(record.Rows, row...)
		}
		return nil
	}
	result, err := run(job)
	if err != nil {
		return record, nil, err
	}
	values := map[string]float64{} // by the name of a column of the rows or of the summary
	for _, column := range summaryColumns {
		values[column.Name] = math.NaN()
	}
	if result.Ensemble != nil {
		runs := ensemble.Summarize(result.Ensemble.Outcomes)
		values["total_firings"], values["total_firings_q50"], values["censored"] = runs.MeanFirings, runs.Firings[1], runs.Censored
		values["extinction_q25"], values["extinction_q50"], values["extinction_q75"] = runs.Extinction[0], runs.Extinction[1], runs.Extinction[2]
	}
	for _, summary := range summaries {
		for i, column := range columns {
			values[column.Name] = summary.lastRow[i]
		}
		values["peak_rate"], values["peak_t"], values["final_rate"], values["final_rate_se"] = summary.peakRate, summary.peakTime, values["rate"], values["rate_se"]
		for _, column := range summaryColumns {
			record.Summary = append(record.Summary, values[column.Name])
		}
	}
	return record, result.Remarks, nil
}
