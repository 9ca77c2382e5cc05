package vlasov

import (
	"context"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/elephant-rmf/rmf/internal/timegrid"
	"github.com/elephant-rmf/rmf/internal/workerpool"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// A solveConfig holds what all passes of a solve share. They solve for one type of each class of equivalent types.
// Their clock is the time elapsed since Settings.Start, so a late start costs no precision.
type solveConfig struct {
	model    Model
	settings Settings
	grid     timegrid.Grid
	duration float64 // Until − Start

	partition    meanfield.Partition
	laws         []Gaussian // of each class; of a density, its mean and standard deviation
	groups       []*typeGroup
	stimulusPeak float64 // bounds the magnitude of the sum of the stimuli

	// hasFarField lets the passes leave a law unresolved in the far field, and hasUsedFarField says that one may have.
	hasFarField     bool
	hasUsedFarField atomic.Bool

	reportedProgress float64
}

// rowTime returns the elapsed time of row k.
func (cfg *solveConfig) rowTime(k int) float64 { return cfg.grid.At(k) - cfg.settings.Start }

// findRow returns the index of the first row at or after the elapsed time t.
func (cfg *solveConfig) findRow(t float64) int {
	return sort.Search(cfg.grid.Len(), func(k int) bool { return cfg.rowTime(k) >= t })
}

func newSolveConfig(model Model, settings Settings) (*solveConfig, error) {
	cfg, err := settings.resolve(model)
	if err != nil {
		return nil, err
	}
	cfg.hasFarField = len(settings.DensitiesAt) == 0
	if settings.KeepTypesApart {
		cfg.model, cfg.partition = model.reduce(meanfield.ListDistinctLabels(model.TypeCount()))
	} else {
		cfg.model, cfg.partition = model.Reduce()
	}
	for class := range cfg.model.TypeCount() {
		cfg.laws = append(cfg.laws, cfg.model.InitialLaw(class))
	}
	for _, s := range model.Stimuli {
		cfg.stimulusPeak += s.Shape.Peak()
	}
	for _, g := range cfg.groups {
		classes := meanfield.Select(cfg.partition.Class, g.types)
		slices.Sort(classes)
		g.types = slices.Compact(classes)
		g.prepare(cfg)
	}
	return cfg, nil
}

// Solve integrates the Vlasov equation of the model.
//
// It fails with a *kolmogorov.InputError for a bad value, also one of the drift or the intensity that it meets on
// the way; a [*BlowUpError]; a [*RoundingError]; an [*AccuracyError]; a *kolmogorov.MemoryError; or the error of
// the context.
func Solve(ctx context.Context, model Model, settings Settings) (*Solution, error) {
	cfg, err := newSolveConfig(model, settings)
	if err != nil {
		return nil, err
	}
	r := &refinement{solveConfig: cfg, ctx: ctx, workers: workerpool.New(cfg.settings.Threads)}
	defer r.workers.Close()
	result, estimate, err := r.converge(false)
	if err != nil {
		return nil, err
	}
	solution := &Solution{Error: estimate}
	if settings.Continuous { // further passes serve only Beta, so that asking for it changes no row
		curve, estimate, err := r.converge(true)
		if err != nil {
			return nil, err
		}
		solution.Beta, solution.Error = newTrajectory(curve), max(solution.Error, estimate)
	}
	solution.Stats = r.stats
	cfg.newProgressReporter(1, 1)(1)
	if solution.final, err = cfg.emitRows(ctx, result, observeOrAppend(settings.OnRow, &solution.Rows)); err != nil {
		return nil, err
	}
	onDensities := observeOrAppend(settings.OnDensities, &solution.Snapshots)
	for _, snapshot := range result.snapshots {
		all := Snapshot{T: snapshot.T, Densities: make([]Density, len(cfg.partition.Class))}
		for i, class := range cfg.partition.Class {
			all.Densities[i] = snapshot.Densities[class]
		}
		if err := onDensities(all); err != nil {
			return nil, err
		}
	}
	return solution, nil
}

// observeOrAppend returns observer or, if that is nil, one that appends to kept.
func observeOrAppend[T any](observer func(T) error, kept *[]T) func(T) error {
	if observer != nil {
		return observer
	}
	return func(value T) error {
		*kept = append(*kept, value)
		return nil
	}
}
