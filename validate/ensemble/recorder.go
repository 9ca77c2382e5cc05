package ensemble

import (
	"slices"
	"sync/atomic"
)

// A Simulator executes runs sequentially on one goroutine, and writes each to the Recorder. Its output must depend
// only on [Recorder.Run] and the settings, not on its earlier runs.
type Simulator func(*Recorder) error

// A Recorder stores the output of one run.
type Recorder struct {
	Run     int       // index, from 0
	Outcome Outcome   // set by the simulator; initially censored at Until
	Extras  []float64 // filled by the simulator; initially 0

	job              *job
	values           []float64 // the runs of this batch, each with its extras and then its rows
	spikes           []Spike   // the unfinished segment of the current run; its capacity is the rest of a block
	segments         [][]Spike // the finished spike segments of this batch
	finished         []finishedRun
	reportedProgress int64 // the progress of this run that job.progress includes
	_                [64]byte
}

// A finishedRun refers to the output of a run in its recorder.
type finishedRun struct {
	Curves
	index  int
	spikes [][]Spike
}

// Times returns the times at which a run records rows. All runs share them.
func (r *Recorder) Times() []float64 { return r.job.result.Times }

// AppendRows returns the rows of the next time, for the simulator to fill: each series in turn, with all its
// columns. They are valid until the next call.
//
// A run that reaches an absorbing state may stop before the last time. Its last rows, whose beta and rate must be 0,
// then apply to all later times.
func (r *Recorder) AppendRows() []float64 {
	from := len(r.values)
	r.values = r.values[:from+r.job.valuesPerTime]
	return r.values[from:]
}

// KeepsSpikes reports whether this run's spikes are kept.
func (r *Recorder) KeepsSpikes() bool { return r.Run < r.job.plan.SpikeRuns }

// Spikes are stored in blocks that are never reallocated, so they leave no garbage.
const spikeBlockLength, sliceHeaderBytes = 1024, 24

const spikeMemoryRemedy = "keep fewer spikes"

// AddSpike stores one spike, unless [Settings.SpikeNeurons] excludes it. It requires [Recorder.KeepsSpikes].
func (r *Recorder) AddSpike(t float64, typeIndex, neuron int) {
	if limit := r.job.plan.SpikeNeurons; limit > 0 && neuron >= limit {
		return
	}
	if len(r.spikes) == cap(r.spikes) {
		r.closeSegment()
		if r.Reserve(2*spikeBytes*spikeBlockLength, spikeMemoryRemedy) != nil { // the block, and its copy in the Result
			return // Poll returns the error
		}
		r.spikes = make([]Spike, 0, spikeBlockLength)
	}
	r.spikes = append(r.spikes, Spike{T: t, Run: int32(r.Run), Type: int32(typeIndex), Neuron: int32(neuron)})
}

// closeSegment moves the spikes of the unfinished segment to r.segments.
func (r *Recorder) closeSegment() {
	if len(r.spikes) > 0 {
		_ = r.Reserve(4*sliceHeaderBytes, spikeMemoryRemedy) // two growing lists hold the header; the job keeps the error
		r.segments, r.spikes = append(r.segments, r.spikes), r.spikes[len(r.spikes):]
	}
}

// Reserve counts bytes that the simulator is about to allocate, beyond its [Layout], against the memory limit.
// Above the limit it ends the simulation with a [*MemoryError] that gives the remedy.
func (r *Recorder) Reserve(bytes int64, remedy string) error {
	return r.job.reserveMemory(bytes, remedy)
}

// progressSteps is the resolution of the progress within one run.
const progressSteps = 1 << 20

// Poll reports that the run has reached time t. A simulator calls it at least every few milliseconds, and returns
// its error, which is not nil once the simulation has been cancelled or has failed.
func (r *Recorder) Poll(t float64) error {
	if plan := r.job.plan; t > plan.Start {
		r.reportProgress(min(1, (t-plan.Start)/plan.Duration()))
	}
	return r.job.err()
}

// reportProgress adds the new part of the run to the job's progress, and reports that at each multiple of 1/1000.
func (r *Recorder) reportProgress(done float64) {
	j, steps := r.job, int64(done*progressSteps)-r.reportedProgress
	if steps <= 0 || j.plan.Progress == nil {
		return
	}
	r.reportedProgress += steps
	if total, now := int64(j.plan.Runs)*progressSteps, j.progress.Add(steps); now*1000/total > (now-steps)*1000/total {
		j.progressMutex.Lock()
		defer j.progressMutex.Unlock()
		j.plan.Progress(float64(j.progress.Load()) / float64(total))
	}
}

// recordRun executes one run and appends it to the batch.
func (r *Recorder) recordRun(run int, simulate Simulator) error {
	plan := r.job.plan
	from, firstRow, firstSegment := len(r.values), len(r.values)+plan.layout.ExtraCount, len(r.segments)
	r.values = slices.Grow(r.values, r.job.valuesPerRun)[:firstRow] // finished runs may keep the old array
	r.Run, r.Outcome, r.Extras, r.reportedProgress = run, Outcome{Extinction: plan.Until, Censored: true}, r.values[from:], 0
	clear(r.Extras)
	if err := simulate(r); err != nil {
		return err
	}
	r.closeSegment()
	r.finished = append(r.finished, finishedRun{Curves{r.values[firstRow:], r.Extras, plan}, run, r.segments[firstSegment:]})
	r.job.result.Outcomes[run] = r.Outcome
	r.reportProgress(1)
	return r.job.err()
}

// fillBatch claims and executes runs until none remain or the buffer of any recorder is full.
func (r *Recorder) fillBatch(simulate Simulator, full *atomic.Bool) error {
	r.values, r.segments, r.finished = r.values[:0], r.segments[:0], r.finished[:0]
	for {
		end := int(r.job.nextRun.Add(int64(r.job.runsPerClaim)))
		for run := end - r.job.runsPerClaim; run < min(end, r.job.plan.Runs); run++ {
			if err := r.recordRun(run, simulate); err != nil {
				return err
			}
		}
		if len(r.values) >= batchValueCount {
			full.Store(true)
		}
		if end >= r.job.plan.Runs || full.Load() {
			return nil
		}
	}
}
