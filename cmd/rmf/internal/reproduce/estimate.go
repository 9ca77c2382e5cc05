package reproduce

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/sourcegraph/conc/iter"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/elephant-rmf/rmf/internal/random"
)

// maxSubsampleCount gives a standard deviation with a relative error of about 2%.
const maxSubsampleCount = 1000

// An estimate is a simulated value with its errors, which are 0 for a deterministic value.
type estimate struct {
	value, se float64
	paperSD   float64 // the standard deviation of the quantity at the paper's number of runs
}

// computeZScore returns (paper − value)/√(paperSD² + se²).
func (e estimate) computeZScore(paper float64) float64 {
	if paper == e.value {
		return 0 // also if both variances are 0
	}
	return (paper - e.value) / math.Hypot(e.paperSD, e.se)
}

// estimateOverAllRuns evaluates a statistic on all the runs, and estimates its errors from subsamples of sampleSize.
func (s *study) estimateOverAllRuns[Run any](ctx context.Context, runs []Run, sampleSize int, statistic func([]Run) []float64) ([]estimate, error) {
	values := statistic(runs)
	estimates, err := s.estimateOverSubsamples(ctx, runs, sampleSize, min(len(runs), maxSubsampleCount), func(runs []Run) ([]float64, error) { return statistic(runs), nil })
	for i := range estimates {
		estimates[i].value = values[i]
		estimates[i].se = estimates[i].paperSD * math.Sqrt(float64(sampleSize)/float64(len(runs)))
	}
	return estimates, err
}

// estimateOverSubsamples averages a statistic over subsamples of n = sampleSize of the R runs. They are drawn
// without replacement, so each is distributed as the paper's experiment. Their overlap reduces their variance by the
// factor 1 − n/R (the delete-d jackknife). The variance of their mean is at most n/R times that of one (Hoeffding),
// plus the Monte Carlo variance of sampleCount draws. statistic is called concurrently.
func (s *study) estimateOverSubsamples[Run any](ctx context.Context, runs []Run, sampleSize, sampleCount int, statistic func([]Run) ([]float64, error)) ([]estimate, error) {
	source, shuffled := random.New(s.newSeed(), 0), slices.Clone(runs)
	subsamples := make([][]Run, sampleCount)
	for n := range subsamples {
		for i := range sampleSize {
			j := i + source.IntN(len(runs)-i)
			shuffled[i], shuffled[j] = shuffled[j], shuffled[i]
		}
		subsamples[n] = slices.Clone(shuffled[:sampleSize])
	}
	results, errs := make([][]float64, sampleCount), make([]error, sampleCount)
	iter.Iterator[[]Run]{MaxGoroutines: s.threadCount}.ForEachIdx(subsamples, func(n int, sample *[]Run) {
		if errs[n] = ctx.Err(); errs[n] == nil {
			results[n], errs[n] = statistic(*sample)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	fraction := float64(sampleSize) / float64(len(runs))
	estimates := make([]estimate, len(results[0]))
	for i := range estimates {
		mean, sd := stat.MeanStdDev(mapSlice(results, func(result []float64) float64 { return result[i] }), nil)
		paperSD := sd / math.Sqrt(1-fraction)
		estimates[i] = estimate{mean, paperSD * math.Sqrt(fraction+1/float64(sampleCount)), paperSD}
	}
	return estimates, nil
}

// averageRows returns the mean of equally long rows.
func averageRows(rows [][]float64) []float64 {
	mean := make([]float64, len(rows[0]))
	for _, row := range rows {
		floats.Add(mean, row)
	}
	floats.Scale(1/float64(len(rows)), mean)
	return mean
}
