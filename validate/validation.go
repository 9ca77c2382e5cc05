package validate

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/stationary"
	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// The maximum numbers of times, and of rows over all types, at which a curve is checked.
const maxTimeCount, maxRowCount = 20_001, 1_000_000

// The random streams of the simulations.
const streamParticles, streamInteracting, streamFiniteSize = 3, 4, 9

// A validation holds the inputs that both models have, and the two solves from which all other evidence is planned.
type validation struct {
	Settings
	modelSpec
	// Laws and particles are examined for one type of each class.
	meanfield.Partition
	typeCount, classCount int
	times                 []float64          // of the rows that are checked
	shapes                [][]stimulus.Shape // by class; independent of the schedule that the solvers use
	external              []externalSeries   // of Against, without the solution

	// candidate is the solve that is validated. reference is a tighter one by this module's solver, which shares no
	// truncation with a candidate from another solver. It is the candidate itself if no other solve succeeds.
	candidate, reference *curves
	plottedType          int

	stage int   // the number of finished collections, for the progress
	err   error // of the first collection that failed
}

// A modelSpec holds the solvers of a model and their error bounds.
type modelSpec struct {
	solveCandidate, solveReference curveSolver
	stationaryModel                stationary.Model                  // with one type for each class
	bindLaws                       func([]meanfield.Law) curveSolver // returns the candidate's solver for that model with other initial laws
	// Laws are solved for at defaultTol whatever Tol is: a looser tolerance would hide an error in the equations.
	defaultTol, minTol float64
	columns            []column
	hasTailBound       bool // see [tailTolerance]
	stageCount         int  // of calls to [validation.collect]
}

// newValidation checks the settings that are not the solver's, fills in their defaults and solves for the curves.
func newValidation(ctx context.Context, s Settings, spec modelSpec, partition meanfield.Partition) (*validation, error) {
	v := &validation{Settings: s, modelSpec: spec, Partition: partition, typeCount: len(partition.Class), classCount: len(partition.FirstType)}
	v.Tol, v.Effort, v.PerType = cmp.Or(s.Tol, spec.defaultTol), cmp.Or(s.Effort, 1), false
	if !(v.Effort >= 1e-3 && v.Effort <= 1e4) {
		return nil, fault.NewFloatError("effort", v.Effort, "a factor from 0.001 to 10000")
	}
	grid, err := v.Resolve(v.typeCount)
	if err != nil {
		return nil, err
	}
	if v.Until == v.Start {
		return nil, fault.NewFloatError("until", v.Until, "a time after the start, so that there is a curve to check")
	}
	for _, curve := range v.Against {
		if err := v.addExternal(curve); err != nil {
			return nil, err
		}
	}
	for _, i := range sampleIndices(grid.Len(), max(2, min(maxTimeCount, maxRowCount/v.typeCount))) {
		v.times = append(v.times, grid.At(i))
	}
	v.shapes = make([][]stimulus.Shape, v.classCount)
	for _, s := range v.Stimuli {
		for _, class := range v.listTargets(s) {
			v.shapes[class] = append(v.shapes[class], s.Shape)
		}
	}
	v.candidate = v.collect(ctx, v.collectCandidate)
	v.reference = v.collect(ctx, v.collectReference)
	return v, v.err
}

// collect returns the evidence of a collector. It stores an error in v.err, after which it calls no collector.
func (v *validation) collect[E any](ctx context.Context, collector func(context.Context) (E, error)) (evidence E) {
	if v.err == nil {
		evidence, v.err = collector(ctx)
		v.reportProgress(1)
		v.stage, v.err = v.stage+1, cmp.Or(v.err, ctx.Err())
	}
	return evidence
}

func (v *validation) duration() float64 { return v.Until - v.Start }

// newOptions returns the options of a solve or simulation with rows of each type at the given times.
func (v *validation) newOptions(times []float64) meanfield.Options {
	return meanfield.Options{Start: v.Start, Times: times, PerType: true, Threads: v.Threads, MaxMemory: v.MaxMemory, Progress: v.reportProgress}
}

func (v *validation) reportProgress(done float64) {
	if v.Progress != nil {
		v.Progress((float64(v.stage) + done) / float64(v.stageCount))
	}
}

func (v *validation) newEnsemble(times []float64, stream uint64, size, runCount int) ensemble.Settings {
	const goldenRatio = 0x9e3779b97f4a7c15
	return ensemble.Settings{Options: v.newOptions(times), Size: size, Runs: runCount, Seed: v.Seed + goldenRatio*stream}
}

// listTargets returns the classes that receive a stimulus.
func (v *validation) listTargets(s stimulus.Stimulus) []int {
	if len(s.Types) == 0 {
		return meanfield.ListDistinctLabels(v.classCount)
	}
	return s.Types
}

// sumStimuli returns the total stimulus of a class at t, on the smooth pieces that start at pieceStart.
func (v *validation) sumStimuli(class int, pieceStart, t float64) (rate float64) {
	for _, shape := range v.shapes[class] {
		rate += shape.Piece(pieceStart).Rate(t)
	}
	return rate
}

// findBreakpoint returns the first time after t at which a stimulus is not smooth.
func (v *validation) findBreakpoint(t float64) float64 {
	next := math.Inf(1)
	for _, s := range v.Stimuli {
		next = min(next, s.Shape.Piece(t).End)
	}
	return next
}

// handleResourceLimit turns a MemoryError, AccuracyError or RoundingError of a further solve or simulation into the
// reason why its checks are inconclusive. It returns any other err unchanged.
func handleResourceLimit(err error) (reason string, other error) {
	if errors.As(err, new(*fault.Memory)) || errors.As(err, new(*meanfield.AccuracyError)) || errors.As(err, new(*vlasov.RoundingError)) {
		return "resource limit: " + err.Error(), nil
	}
	return "", err
}

// sampleIndices returns at most maxCount evenly spaced indices below n, with the first and the last.
func sampleIndices(n, maxCount int) []int {
	indices := make([]int, min(n, maxCount))
	for i := range indices {
		indices[i] = n - 1 - (len(indices)-1-i)*(n-1)/max(1, len(indices)-1)
	}
	return indices
}

// subsample returns at most maxCount evenly spaced values, with the first and the last.
func subsample[T any](values []T, maxCount int) []T {
	return meanfield.Select(values, sampleIndices(len(values), maxCount))
}

// mergeSorted returns the distinct values of the lists, in increasing order.
func mergeSorted[T cmp.Ordered](lists ...[]T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
