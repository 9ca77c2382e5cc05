package validate

import (
	"cmp"
	"context"
	"slices"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

// A VlasovSolver computes the solution to validate. The usual one is [vlasov.Solve].
// Another has the obligations of an [ElephantSolver], with DensitiesAt in place of LawsAt.
type VlasovSolver func(context.Context, vlasov.Model, vlasov.Settings) (*vlasov.Solution, error)

// Vlasov validates the result of solver for the model. A failed check is no error: see [Report.Failed].
func Vlasov(ctx context.Context, model vlasov.Model, solver VlasovSolver, settings Settings) (*Report, error) {
	if err := (vlasov.Settings{Options: settings.Options, Tol: settings.Tol}).Check(model); err != nil {
		return nil, err
	}
	reducedModel, partition := model.Reduce()
	bindLaws := func(laws []meanfield.Law) curveSolver {
		m := reducedModel
		m.InitialDensities = nil
		for _, law := range laws {
			m.InitialDensities = append(m.InitialDensities, law.Density)
		}
		return solver.bind(m)
	}
	common, err := newValidation(ctx, settings, modelSpec{
		solveCandidate: solver.bind(model), solveReference: VlasovSolver(vlasov.Solve).bind(model), stationaryModel: reducedModel, bindLaws: bindLaws,
		defaultTol: vlasov.DefaultTol, minTol: vlasov.MinTol, stageCount: 7,
		columns: []column{{"beta", 1, nil}, {"rate", 1, nil}, {"firings", 100, nil}, {"mean_x", 1, nil}, {"var_x", 10, nil}},
	}, partition)
	if err != nil {
		return nil, err
	}
	v := &vlasovValidation{validation: common, model: model, reducedModel: reducedModel, solver: solver}
	v.laws = v.collect(ctx, v.collectDensities)
	neurons := v.collect(ctx, v.collectSpiking)
	external := v.collect(ctx, v.collectExternal)
	sparse := v.collect(ctx, v.collectSparseNetworks)
	stationary := v.collect(ctx, v.collectStationary)
	if v.err != nil {
		return nil, v.err
	}
	laws := &v.laws.lawEvidence
	identities := v.integrateIdentities(laws, v.listIdentities())
	rateError, meanError, _ := v.checkErrorBounds()
	checks := slices.Concat(
		v.checkMass(laws, "integral of a density", v.defaultTol, func(int) float64 { return 0 }),
		v.checkPositivity(laws),
		rateError, meanError,
		v.checkCurveOfLaws(laws, v.times[1], meanXColumn, varXColumn, betaColumn),
		v.checkIdentities(laws, identities),
		v.checkSpiking(neurons),
		v.checkStationary(stationary),
		v.checkExternal(external),
		measureSparseNetworks(sparse),
	)
	return &Report{Checks: checks, PlottedType: v.plottedType, Sparse: sparse}, v.emitMoments(identities)
}

// The columns of the Vlasov model.
const meanXColumn, varXColumn = firstModelColumn, firstModelColumn + 1

// A vlasovValidation adds what is specific to the Vlasov model.
type vlasovValidation struct {
	*validation
	model, reducedModel vlasov.Model
	solver              VlasovSolver
	laws                *vlasovLaws
}

// solve gathers the rows of the solver and passes its densities to OnDensities, whether it streams or returns them.
func (solver VlasovSolver) solve(ctx context.Context, model vlasov.Model, request vlasov.Settings) (*curves, error) {
	c := &curves{times: request.Times, tol: request.Tol}
	request.OnRow = func(r vlasov.Row) error {
		return c.addRow(ctx, row{r.T, r.Lost, [7]float64{r.Beta, r.Rate, r.Firings, r.MeanX, r.VarX}})
	}
	s, err := solver(ctx, model, request)
	if err != nil || s == nil {
		return c, err
	}
	c.setSolution(s.Beta, s.Error, s.Stats.Unknowns, s.Stats.Accepted)
	return c, cmp.Or(forwardAll(s.Rows, request.OnRow), forwardAll(s.Snapshots, request.OnDensities))
}

func (solver VlasovSolver) bind(model vlasov.Model) curveSolver {
	return func(ctx context.Context, options meanfield.Options, tol float64) (*curves, error) {
		return solver.solve(ctx, model, vlasov.Settings{Options: options, Tol: tol, Continuous: true})
	}
}
