package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/sourcegraph/conc/iter"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/elephant-rmf/rmf/internal/random"
)

// tailProbability is the probability that an interval leaves out on each side.
const tailProbability = 0.025

// A resampleFitter returns the parameters and the sum of squares for a resample y, which it may overwrite. That is the mean
// curve of runs drawn with replacement: y = mean + Σ_r runWeights[r] deviations[r].
type resampleFitter func(y, runWeights []float64) (values []float64, rss float64)

// bootstrap fits every resample, and gives r its intervals and its resampled AIC.
//
// Plain resampling of R runs understates their variance by (R−1)/R, and takes the variance as known:
// with 10 runs its 95% intervals cover 90%. So every deviation from the mean is inflated by the
// factor that makes the interval of a linear statistic Student's.
func (s *sample) bootstrap(ctx context.Context, r *Result, fit resampleFitter) error {
	runCount := float64(len(s.deviations))
	inflationFactor := math.Sqrt(runCount/(runCount-1)) * distuv.StudentsT{Sigma: 1, Nu: runCount - 1}.Quantile(tailProbability) / distuv.UnitNormal.Quantile(tailProbability)
	r.ResampledAIC = make([]float64, s.Resamples)
	values, err := mapInParallel(s.Resamples, s.Threads, func(b, _ int) ([]float64, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		values, rss := fit(s.drawResample(b, inflationFactor/runCount))
		r.ResampledAIC[b] = s.computeAIC(rss, len(values))
		return values, nil
	})
	if err != nil {
		return err
	}
	sorted, tailIndex := make([]float64, s.Resamples), max(int(tailProbability*float64(s.Resamples+1))-1, 0)
	for i := range r.Parameters {
		for b := range sorted {
			sorted[b] = values[b][i]
		}
		slices.Sort(sorted)
		p := &r.Parameters[i]
		p.Low, p.High = min(sorted[tailIndex], p.Value), max(sorted[s.Resamples-1-tailIndex], p.Value)
	}
	return nil
}

// drawResample returns resample number b, in which each run that is drawn has the given weight.
func (s *sample) drawResample(b int, weight float64) (y, runWeights []float64) {
	source := random.New(s.Seed, -1-b) // apart from the runs of a simulation with the same seed
	y, runWeights = slices.Clone(s.y), make([]float64, len(s.deviations))
	for range runWeights {
		runWeights[source.IntN(len(runWeights))] += weight
	}
	for run, w := range runWeights {
		if w != 0 {
			floats.AddScaled(y, w, s.deviations[run])
		}
	}
	return y, runWeights
}

// mapInParallel runs n tasks and divides the threads among them. It returns all results, and the error of the lowest index.
func mapInParallel[T any](n, threads int, task func(i, threads int) (T, error)) ([]T, error) {
	results, errs := make([]T, n), make([]error, n)
	iter.Iterator[T]{MaxGoroutines: threads}.ForEachIdx(results, func(i int, result *T) { *result, errs[i] = task(i, max(1, threads/n)) })
	return results, cmp.Or(errs...)
}
