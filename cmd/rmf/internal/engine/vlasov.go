package engine

import (
	"context"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/view"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
	"github.com/elephant-rmf/rmf/validate"
	"github.com/elephant-rmf/rmf/validate/spiking"
)

type vlasovLibrary struct{ model vlasov.Model }

func (vlasovLibrary) newSettings(j Job) vlasov.Settings {
	emit := j.newEmitter()
	return vlasov.Settings{
		Options: j.newOptions(), Tol: j.Model.Tol, DensitiesAt: j.DensityAt, Continuous: j.Continuous,
		OnRow: func(r vlasov.Row) error {
			return emit(r.T, r.Type, r.Beta, r.Rate, r.Firings, r.MeanX, r.VarX, r.Lost)
		},
		OnDensities: func(s vlasov.Snapshot) error {
			table := func(i int) (x, density []float64) { return s.Densities[i].Table() }
			return j.OnDensity(view.Snapshot{T: s.T, TypeCount: len(s.Densities), Table: table})
		},
	}
}

func (l vlasovLibrary) checkSolve(j Job) error { return l.newSettings(j).Check(l.model) }

func (l vlasovLibrary) solve(ctx context.Context, j Job) (*Result, error) {
	solution, err := vlasov.Solve(ctx, l.model, l.newSettings(j))
	if err != nil {
		return nil, err
	}
	stats := solution.Stats
	return &Result{Beta: solution.Beta, Stats: []Stat{
		{"steps", float64(stats.Accepted)}, {"rejected", float64(stats.Rejected)},
		{"passes", float64(stats.Passes)}, {"unknowns", float64(stats.Unknowns)},
		{"lost", solution.Final().Lost}, {"error", solution.Error},
	}}, nil
}

func (vlasovLibrary) newSimulationSettings(j Job) spiking.Settings {
	s := j.Simulation
	return spiking.Settings{
		Settings: j.newEnsembleSettings(), Step: s.Step, InDegree: s.InDegree, NetworkPerRun: s.NetworkPerRun != nil && *s.NetworkPerRun,
	}
}

func (l vlasovLibrary) checkSimulation(j Job) error { return l.newSimulationSettings(j).Check(l.model) }

func (l vlasovLibrary) simulate(ctx context.Context, j Job) (*Result, error) {
	simulated, err := spiking.Simulate(ctx, l.model, l.newSimulationSettings(j))
	if err != nil {
		return nil, err
	}
	result, err := j.emitSimulation(&simulated.Result, simulated.Snapshots, func(s spiking.Snapshot) view.Snapshot {
		centres := s.Centres()
		return view.Snapshot{T: s.T, TypeCount: len(s.Histograms), Table: func(i int) (x, density []float64) { return centres, s.Histograms[i].Density }}
	})
	result.Simulation.Step, result.Simulation.InDegree = simulated.Step, simulated.InDegree
	result.Stats = append(result.Stats, Stat{"step", simulated.Step})
	return result, err
}

func (l vlasovLibrary) validate(ctx context.Context, settings validate.Settings) (*validate.Report, error) {
	return validate.Vlasov(ctx, l.model, vlasov.Solve, settings)
}
