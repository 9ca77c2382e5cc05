package ensemble

import (
	"math"
	"slices"
)

// A Result holds the statistics of a simulation over its runs.
// Row r of a column is time r/SeriesCount and, with [Settings.PerType], type r%SeriesCount.
type Result struct {
	Settings    Settings  // as used, with every default filled in
	Times       []float64 // of the rows
	SeriesCount int       // rows at each time: the types with PerType, and else 1
	Columns     []Column  // "beta", "rate", "firings", and then the simulator's own
	Extras      Column    // of [Layout.ExtraCount]
	Outcomes    []Outcome // one for each run
	Curves      []Curves  // one for each run, with [Settings.KeepCurves]
	Spikes      []Spike   // for [Settings.SpikeRuns], by run and then in the order of recording
}

// A Column holds the statistics of one quantity over runs, for each row.
type Column struct {
	Name string
	Mean []float64
	// SE is the standard error of Mean. A single run has none: it is NaN.
	SE []float64
	// The quartiles interpolate linearly between the runs' values. Only "beta" and "rate" have them.
	Q25, Median, Q75 []float64
}

// Column returns the column with the given name, or the zero Column if there is none.
func (r *Result) Column(name string) Column {
	if i := slices.IndexFunc(r.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return r.Columns[i]
	}
	return Column{}
}

// An Outcome summarizes one run.
type Outcome struct {
	Firings int64 // of all neurons together
	// Extinction is the time from which all potentials stay 0. If a potential or an intensity is positive at Until,
	// or external input follows Until, Censored is set and Extinction is Until.
	Extinction float64
	Censored   bool
}

const outcomeBytes = 24

// A Spike is one firing. Runs, types, and the neurons within a type count from 0.
type Spike struct {
	T                 float64
	Run, Type, Neuron int32
}

const spikeBytes = 24

// Curves are the rows of one run, numbered as those of a [Result].
type Curves struct {
	values []float64 // by time, series and column; the last stored time applies to all later ones
	extras []float64
	plan   *Plan
}

// Len returns the number of rows.
func (c Curves) Len() int { return c.plan.Len() * c.plan.SeriesCount }

// Time returns the time of a row.
func (c Curves) Time(row int) float64 { return c.plan.Time(row / c.plan.SeriesCount) }

// At returns one value. The column is an index into [Result.Columns], such as [Rate].
func (c Curves) At(row, column int) float64 {
	width := c.plan.valuesPerTime()
	i := row*c.plan.columnCount + column
	if i >= len(c.values) {
		i = len(c.values) - width + i%width
	}
	return c.values[i]
}

// Column returns a copy of the column with the given name, or nil if there is none.
func (c Curves) Column(name string) []float64 {
	column := slices.Index(c.plan.listColumnNames(), name)
	if column < 0 {
		return nil
	}
	values := make([]float64, c.Len())
	for row := range values {
		values[row] = c.At(row, column)
	}
	return values
}

// Extras returns the run's [Layout.ExtraCount].
func (c Curves) Extras() []float64 { return c.extras }

func (p *Plan) listColumnNames() []string {
	return append([]string{"beta", "rate", "firings"}, p.layout.Columns...)
}

// A Summary describes the outcomes of many runs.
type Summary struct {
	MeanFirings, FiringsSE float64    // total firings of a run
	Firings                [3]float64 // their quartiles
	// Extinction holds the quartiles of the extinction time. A quartile that depends on a censored run is NaN.
	Extinction [3]float64
	Censored   float64 // the fraction of runs
}

// Summarize returns the summary of at least one outcome.
func Summarize(outcomes []Outcome) Summary {
	var summary Summary
	var firings, extinctions valueHistogram
	var total moment
	runCount, censoredCount := len(outcomes), 0
	for run, o := range outcomes {
		total.add(float64(o.Firings), 1/float64(run+1))
		firings.add(float64(o.Firings))
		if o.Censored {
			censoredCount++
			o.Extinction = math.Inf(1)
		}
		extinctions.add(o.Extinction)
	}
	summary.MeanFirings, summary.FiringsSE = total.mean, total.computeStandardError(runCount)
	summary.Firings, summary.Extinction = firings.computeQuartiles(runCount), extinctions.computeQuartiles(runCount)
	for i, t := range summary.Extinction {
		if math.IsInf(t, 1) {
			summary.Extinction[i] = math.NaN()
		}
	}
	summary.Censored = float64(censoredCount) / float64(runCount)
	return summary
}
