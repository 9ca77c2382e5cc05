package engine

import (
	"context"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/view"
	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/validate"
	"github.com/elephant-rmf/rmf/validate/particle"
)

type elephantLibrary struct{ model kolmogorov.Model }

// selectPlottedQuantity returns the threshold, or the mean potential if alpha = 0 keeps every threshold at 0.
func selectPlottedQuantity(model kolmogorov.Model) string {
	for i := range max(len(model.PerType), 1) {
		if model.Type(i).Alpha.Float() > 0 {
			return "threshold"
		}
	}
	return "mean_v"
}

func convertLaws(s kolmogorov.Snapshot) view.Snapshot {
	return view.Snapshot{T: s.T, TypeCount: len(s.Laws), Laws: s.Laws}
}

func (elephantLibrary) newSettings(j Job) kolmogorov.Settings {
	emit := j.newEmitter()
	return kolmogorov.Settings{
		Options: j.newOptions(), Tol: j.Model.Tol, LawsAt: j.DensityAt, Continuous: j.Continuous,
		OnRow: func(r kolmogorov.Row) error {
			return emit(r.T, r.Type, r.Beta, r.Rate, r.Firings, r.MeanV, r.MeanS, r.MeanK, r.Threshold, r.Lost)
		},
		OnLaws: func(s kolmogorov.Snapshot) error { return j.OnDensity(convertLaws(s)) },
	}
}

func (l elephantLibrary) checkSolve(j Job) error { return l.newSettings(j).Check(l.model) }

func (l elephantLibrary) solve(ctx context.Context, j Job) (*Result, error) {
	solution, err := kolmogorov.Solve(ctx, l.model, l.newSettings(j))
	if err != nil {
		return nil, err
	}
	stats := solution.Stats
	return &Result{Beta: solution.Beta, Stats: []Stat{
		{"steps", float64(stats.Accepted)}, {"rejected", float64(stats.Rejected)},
		{"evaluations", float64(stats.Evaluations)}, {"unknowns", float64(stats.Unknowns)},
		{"lost", solution.Final().Lost}, {"passes", float64(stats.Passes)}, {"error", solution.Error},
	}}, nil
}

func (l elephantLibrary) checkSimulation(j Job) error {
	switch s := j.Simulation; {
	case s.Step != 0:
		return fault.NewFloatError("step", s.Step, "no step: the Elephant model is simulated exactly, event by event")
	case s.InDegree != 0:
		return fault.NewIntError("in-degree", s.InDegree, "no in-degree: Elephant replicas route each spike at random")
	}
	return particle.Settings{Settings: j.newEnsembleSettings()}.Check(l.model)
}

func (l elephantLibrary) simulate(ctx context.Context, j Job) (*Result, error) {
	if err := l.checkSimulation(j); err != nil {
		return nil, err
	}
	simulated, err := particle.Simulate(ctx, l.model, particle.Settings{Settings: j.newEnsembleSettings()})
	if err != nil {
		return nil, err
	}
	return j.emitSimulation(&simulated.Result, simulated.Snapshots, convertLaws)
}

func (l elephantLibrary) validate(ctx context.Context, settings validate.Settings) (*validate.Report, error) {
	return validate.Elephant(ctx, l.model, kolmogorov.Solve, settings)
}
