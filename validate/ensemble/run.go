// Package ensemble runs a stochastic simulation many times and takes statistics over the runs.
//
// It defines the [Settings] and the [Result] of the simulators in the packages particle and spiking. A simulator
// describes its output in a [Layout], validates the settings with [NewPlan], and passes [Plan.Run] a function that
// executes one run.
//
// Neurons within a run interact, so every standard error is computed over independent runs. Runs execute in parallel
// batches, and each row accumulates a batch in run order. Results are therefore bit-identical for any thread count,
// and memory does not grow with runs × rows.
package ensemble

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/conc/iter"
)

const (
	batchValueCount = 1 << 17 // values that a thread records before the batch is reduced; they fit the cache
	tileValueCount  = 1 << 8  // values of each run that a thread reduces at a time
)

// A job is the execution state of a Plan.
type job struct {
	plan          *Plan
	valuesPerTime int
	valuesPerRun  int
	runsPerClaim  int

	ctx    context.Context
	cancel context.CancelCauseFunc

	statistics []timeStatistics
	extras     sampleMoments
	batch      []finishedRun
	spikes     [][]Spike // segments, in run order
	result     *Result

	_             [64]byte
	nextRun       atomic.Int64
	reservedBytes atomic.Int64
	progress      atomic.Int64 // progressSteps for each finished run
	progressMutex sync.Mutex
}

// Run executes the plan. It calls newSimulator once for each thread, possibly concurrently.
func (p *Plan) Run(ctx context.Context, newSimulator func() Simulator) (*Result, error) {
	j := &job{plan: p, valuesPerTime: p.valuesPerTime(), valuesPerRun: p.layout.ExtraCount + p.Len()*p.valuesPerTime()}
	j.runsPerClaim = max(1, min(32, p.Runs/(64*p.Threads), batchValueCount/(8*j.valuesPerRun)))
	j.ctx, j.cancel = context.WithCancelCause(ctx)
	defer j.cancel(nil)
	j.reservedBytes.Store(p.reservedBytes)
	j.statistics = make([]timeStatistics, p.Len())
	j.result = &Result{Settings: p.Settings, SeriesCount: p.SeriesCount, Times: make([]float64, p.Len()), Outcomes: make([]Outcome, p.Runs)}
	for i := 0; i < p.Len() && j.err() == nil; i++ {
		j.result.Times[i] = p.Time(i)
	}

	batchCapacity := j.valuesPerRun // the most values that one thread records in a batch
	if j.valuesPerRun < batchValueCount {
		batchCapacity = min(batchValueCount+j.runsPerClaim*j.valuesPerRun, p.Runs*j.valuesPerRun)
	}
	simulators, recorders := make([]Simulator, p.Threads), make([]Recorder, p.Threads)
	for done := 0; done < p.Runs && j.err() == nil; done += len(j.batch) {
		var full atomic.Bool
		runInParallel(p.Threads, p.Threads, func(thread int) {
			if simulators[thread] == nil {
				simulators[thread] = newSimulator()
				recorders[thread] = Recorder{job: j, values: make([]float64, 0, batchCapacity)}
			}
			if err := recorders[thread].fillBatch(simulators[thread], &full); err != nil {
				j.cancel(err)
			}
		})
		if j.err() == nil {
			j.collectBatch(recorders, done)
			j.reduceBatch()
			j.emitRuns()
		}
	}
	j.buildResult()
	if err := j.err(); err != nil {
		return nil, err
	}
	return j.result, nil
}

// runInParallel calls work for each task below taskCount, on at most threadCount goroutines.
func runInParallel(taskCount, threadCount int, work func(task int)) {
	iter.Iterator[struct{}]{MaxGoroutines: threadCount}.ForEachIdx(make([]struct{}, taskCount), func(task int, _ *struct{}) { work(task) })
}

func (j *job) err() error {
	if j.ctx.Err() == nil {
		return nil
	}
	return context.Cause(j.ctx)
}

func (j *job) reserveMemory(bytes int64, remedy string) error {
	if requiredBytes := j.reservedBytes.Add(bytes); requiredBytes > j.plan.MaxMemory {
		j.cancel(&MemoryError{Need: requiredBytes, Limit: j.plan.MaxMemory, Remedy: remedy})
	}
	return j.err()
}

// collectBatch orders the runs of the batch that starts with run first.
func (j *job) collectBatch(recorders []Recorder, first int) {
	count := min(int(j.nextRun.Load()), j.plan.Runs) - first
	j.batch = slices.Grow(j.batch[:0], count)[:count]
	for thread := range recorders {
		for _, run := range recorders[thread].finished {
			j.batch[run.index-first] = run
		}
	}
}

// reduceBatch adds the batch to the statistics. The times are divided among the threads, and each time accumulates
// the runs in order.
func (j *job) reduceBatch() {
	maxLength, totalLength := 0, 0
	for _, run := range j.batch {
		maxLength, totalLength = max(maxLength, len(run.values)), totalLength+len(run.values)
	}
	// Runs that are absorbed early have values at the first times only, so the tile shrinks to balance the load.
	timeCount, tile := maxLength/j.valuesPerTime, max(1, min(tileValueCount, totalLength/len(j.batch)/j.plan.Threads)/j.valuesPerTime)
	runInParallel((timeCount+tile-1)/tile, j.plan.Threads, func(n int) { j.reduceTimes(n*tile, (n+1)*tile) })
}

func (j *job) reduceTimes(from, to int) {
	if j.err() != nil {
		return
	}
	allocatedBytes := 0
	for r := range j.batch {
		run := &j.batch[r]
		for i, at := from, from*j.valuesPerTime; i < to && at < len(run.values); i, at = i+1, at+j.valuesPerTime {
			isAbsorbed := at+j.valuesPerTime == len(run.values) && i+1 < len(j.statistics)
			allocatedBytes += j.statistics[i].add(run.values[at:at+j.valuesPerTime], isAbsorbed, j.plan.columnCount)
		}
	}
	if allocatedBytes > 0 {
		_ = j.reserveMemory(int64(allocatedBytes), "request fewer rows or runs") // the job keeps the error
	}
}

// emitRuns passes the runs of the batch, in order, to the outputs that need whole runs.
func (j *job) emitRuns() {
	for i := 0; i < len(j.batch) && j.err() == nil; i++ {
		run := &j.batch[i]
		if len(run.extras) > 0 {
			j.extras.add(run.extras)
		}
		j.spikes = append(j.spikes, run.spikes...)
		if j.plan.KeepCurves {
			j.result.Curves = append(j.result.Curves, Curves{slices.Clone(run.values), slices.Clone(run.extras), j.plan})
		}
		if j.plan.OnCurves != nil {
			if err := j.plan.OnCurves(run.index, run.Curves); err != nil {
				j.cancel(err)
			}
		}
	}
}

// buildResult converts the statistics to the columns of the Result.
func (j *job) buildResult() {
	if j.err() != nil {
		return
	}
	j.result.Columns, j.result.Extras = j.plan.newColumns(), j.extras.buildColumn()
	spikeCount := 0
	for _, block := range j.spikes {
		spikeCount += len(block)
	}
	if spikeCount > 0 { // slices.Concat allocates twice the size in an instrumented build
		j.result.Spikes = make([]Spike, 0, spikeCount)
	}
	for _, block := range j.spikes {
		j.result.Spikes = append(j.result.Spikes, block...)
	}
	var absorbed sampleMoments
	for i := 0; i < len(j.statistics) && j.err() == nil; i++ {
		absorbed.merge(j.statistics[i].absorbed)
		j.statistics[i].writeRows(j.result.Columns, i*j.plan.SeriesCount, absorbed)
	}
}
