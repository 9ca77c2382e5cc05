package validate

import (
	"cmp"
	"context"
	"slices"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/statespace"
)

// An ElephantSolver computes the solution to validate. The usual one is [kolmogorov.Solve].
//
// Another must honour Start, Times and PerType, and either pass its rows to OnRow or return them. The checks that
// need laws are inconclusive if it ignores LawsAt. Without [kolmogorov.Solution.Beta], β is compared only at the rows.
type ElephantSolver func(context.Context, kolmogorov.Model, kolmogorov.Settings) (*kolmogorov.Solution, error)

// Elephant validates the result of solver for the model. A failed check is no error: see [Report.Failed].
func Elephant(ctx context.Context, model kolmogorov.Model, solver ElephantSolver, settings Settings) (*Report, error) {
	v, err := newElephantValidation(ctx, model, solver, settings)
	if err != nil {
		return nil, err
	}
	v.laws = v.collect(ctx, v.collectLaws)
	driven := v.collect(ctx, v.collectDriven)
	interacting := v.collect(ctx, v.collectInteracting)
	fixedPoint := v.collect(ctx, v.collectFixedPoint)
	homogeneity := v.collect(ctx, v.collectHomogeneity)
	extinction := v.collect(ctx, v.collectExtinction)
	direct := v.collect(ctx, v.collectDirect)
	external := v.collect(ctx, v.collectExternal)
	finite := v.collect(ctx, v.collectFiniteSystems)
	stationary := v.collect(ctx, v.collectStationary)
	if v.err != nil {
		return nil, v.err
	}
	laws := &v.laws.lawEvidence
	identities := v.integrateIdentities(laws, v.listIdentities())
	rateError, meanError, tailError := v.checkErrorBounds()
	checks := slices.Concat(
		v.checkMass(laws, "sum of a law", 10*v.defaultTol, func(i int) float64 { return 1 - model.InitialLaw(i).Mass() }),
		v.checkPositivity(laws),
		rateError, meanError, v.checkDirect(direct), tailError,
		v.checkCurveOfLaws(laws, v.Start, meanVColumn, meanSColumn, meanKColumn),
		v.checkIdentities(laws, identities),
		v.checkDriven(driven),
		v.checkInteracting(interacting),
		v.checkSolve(FixedPoint, fixedPoint),
		v.checkSolve(Homogeneity, homogeneity),
		v.checkExtinction(extinction),
		v.checkStationary(stationary),
		v.checkExternal(external),
		v.checkFiniteSystems(finite),
	)
	return &Report{Checks: checks, PlottedType: v.plottedType, Finite: finite.systems}, v.emitMoments(identities)
}

// The columns of the Elephant model.
const meanVColumn, meanSColumn, meanKColumn = firstModelColumn, firstModelColumn + 1, firstModelColumn + 2

// An elephantValidation adds what is specific to the Elephant model.
type elephantValidation struct {
	*validation
	model, reducedModel    kolmogorov.Model
	solver                 ElephantSolver
	excitation, inhibition *coupling.Graph // the weights max(w, 0) and max(−w, 0) between classes
	laws                   *elephantLaws
}

func newElephantValidation(ctx context.Context, model kolmogorov.Model, solver ElephantSolver, settings Settings) (*elephantValidation, error) {
	if err := (kolmogorov.Settings{Options: settings.Options, Tol: settings.Tol}).Check(model); err != nil {
		return nil, err
	}
	reducedModel, partition := model.Reduce()
	maxAlpha := 0.0
	for class := range partition.FirstType {
		maxAlpha = max(maxAlpha, reducedModel.Type(class).Alpha.Float())
	}
	computeThresholdScale := func(typeIndex int) float64 {
		if typeIndex == meanfield.AllTypes {
			return max(1, maxAlpha)
		}
		return max(1, model.Type(typeIndex).Alpha.Float())
	}
	bindLaws := func(laws []meanfield.Law) curveSolver {
		m := reducedModel
		m.Initial = nil
		for _, law := range laws {
			m.Initial = append(m.Initial, statespace.NewClippedLaw(law.Atoms))
		}
		return solver.bind(m)
	}
	v, err := newValidation(ctx, settings, modelSpec{
		solveCandidate: solver.bind(model), solveReference: ElephantSolver(kolmogorov.Solve).bind(model), stationaryModel: reducedModel, bindLaws: bindLaws,
		defaultTol: kolmogorov.DefaultTol, minTol: 1e-11, hasTailBound: true, stageCount: 12,
		columns: []column{
			{"beta", 1, nil}, {"rate", 1, nil}, {"firings", 100, nil}, {"mean_v", 100, nil}, {"mean_s", 100, nil}, {"mean_k", 100, nil},
			{"threshold", 100, computeThresholdScale},
		},
	}, partition)
	excitation, inhibition := partition.Network.SplitBySign()
	return &elephantValidation{v, model, reducedModel, solver, excitation, inhibition, nil}, err
}

// computeExternalInput returns η plus the stimuli of a class at t, on the smooth piece that starts at pieceStart.
func (v *elephantValidation) computeExternalInput(class int, pieceStart, t float64) float64 {
	return v.reducedModel.Type(class).Eta + v.sumStimuli(class, pieceStart, t)
}

// inputRates are a⁺ and a⁻.
type inputRates struct{ excitation, inhibition float64 }

// computeInputs returns the input rates of a class, given the β of each class. See computeExternalInput for the times.
func (v *elephantValidation) computeInputs(class int, betas []float64, pieceStart, t float64) inputRates {
	return inputRates{v.computeExternalInput(class, pieceStart, t) + v.excitation.Input(class, betas), v.inhibition.Input(class, betas)}
}

// computeFiringTime returns the shortest mean time until a firing, where a formula φ counts with φ(1).
func (v *elephantValidation) computeFiringTime() float64 {
	maxIntensity := 0.0
	for class := range v.classCount {
		phi := v.reducedModel.TypePhi(class)
		rate := phi.At(1)
		if phi.Formula == nil {
			rate = phi.Max()
		}
		maxIntensity = max(maxIntensity, v.reducedModel.Type(class).Spontaneous+rate)
	}
	return 1 / maxIntensity
}

// solve gathers the rows of the solver and passes its laws to OnLaws, whether it streams or returns them.
func (solver ElephantSolver) solve(ctx context.Context, model kolmogorov.Model, request kolmogorov.Settings) (*curves, error) {
	c := &curves{times: request.Times, tol: request.Tol}
	request.OnRow = func(r kolmogorov.Row) error {
		return c.addRow(ctx, row{r.T, r.Lost, [...]float64{r.Beta, r.Rate, r.Firings, r.MeanV, r.MeanS, r.MeanK, r.Threshold}})
	}
	s, err := solver(ctx, model, request)
	if err != nil || s == nil {
		return c, err
	}
	c.setSolution(s.Beta, s.Error, s.Stats.Unknowns, s.Stats.Accepted)
	return c, cmp.Or(forwardAll(s.Rows, request.OnRow), forwardAll(s.Snapshots, request.OnLaws))
}

func (solver ElephantSolver) bind(model kolmogorov.Model) curveSolver {
	return func(ctx context.Context, options meanfield.Options, tol float64) (*curves, error) {
		return solver.solve(ctx, model, kolmogorov.Settings{Options: options, Tol: tol, Continuous: true})
	}
}
