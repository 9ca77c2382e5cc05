package validate

import (
	"context"
	"math"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/statespace"
)

// solveEvidence holds a further solve that must reproduce the candidate's β.
type solveEvidence struct {
	rows            []row   // after the start
	types           []int   // of the candidate, for each type of the solve
	toleranceFactor float64 // multiplies the error bound
	notes           []string
	reason          string
}

// collectSolve completes s with the solve of a model whose state is copyCount times the candidate's, as far as the
// budget allows.
func (v *elephantValidation) collectSolve(ctx context.Context, s solveEvidence, model kolmogorov.Model, request kolmogorov.Settings, copyCount int) (*solveEvidence, error) {
	request.Options = v.newOptions(mergeSorted(subsample(v.times, 1001), v.listComparisonTimes()))
	c, err := v.solveWithin(ctx, v.newWorkBudget(2, copyCount*v.candidate.unknownCount), model, request)
	s.rows, s.toleranceFactor = c.getRowsFrom(math.Nextafter(v.Start, v.Until)), max(1, s.toleranceFactor)
	if s.reason, err = handleResourceLimit(err); s.reason == "" && len(s.rows) == 0 {
		s.reason = reasonBudgetExceeded
	}
	return &s, err
}

// collectFixedPoint applies the map of Theorem 4.1 once: it solves the equations under the excitatory input that the
// candidate's β implies. The map passes on the error of that input, hence the tolerance factor.
func (v *elephantValidation) collectFixedPoint(ctx context.Context) (*solveEvidence, error) {
	s, input := solveEvidence{types: v.FirstType}, networkInput{v.excitation, v.FirstType, v.candidate.beta}
	if input.beta == nil {
		input.beta = v.reference.beta
	}
	for class := range v.classCount {
		s.toleranceFactor = max(s.toleranceFactor, 2, 2*v.Network.Strength(class))
	}
	return v.collectSolve(ctx, s, v.reducedModel, kolmogorov.Settings{NetworkInput: func(rates []float64, t float64) {
		for class := range rates {
			rates[class] = input.At(class, t)
		}
	}}, 1)
}

// collectHomogeneity solves for equivalent types separately (Proposition 4.3). A ring of three replaces a single class
// that has one type or too many. It returns nil for other models that have no equivalent types, or too many.
func (v *elephantValidation) collectHomogeneity(ctx context.Context) (*solveEvidence, error) {
	const maxUnknownCount = 2e6
	request, copyCount := kolmogorov.Settings{KeepTypesApart: true}, v.typeCount/v.classCount
	if v.typeCount > v.classCount && float64(copyCount)*float64(v.candidate.unknownCount) <= maxUnknownCount*v.Effort {
		return v.collectSolve(ctx, solveEvidence{types: meanfield.ListDistinctLabels(v.typeCount)}, v.model, request, copyCount)
	}
	if v.classCount > 1 {
		return nil, nil
	}
	ring, err := v.buildRing(3)
	if err != nil {
		return nil, err
	}
	return v.collectSolve(ctx, solveEvidence{types: []int{0, 0, 0}, notes: []string{"on a ring of three"}}, ring, request, 3)
}

// buildRing returns a ring of typeCount types that has the mean field of a model with one class.
func (v *elephantValidation) buildRing(typeCount int) (model kolmogorov.Model, err error) {
	model = v.reducedModel
	model.Parameters, model.PerType, model.Stimuli = model.Type(0), nil, nil
	for _, shape := range v.shapes[0] {
		model.Stimuli = append(model.Stimuli, kolmogorov.Stimulus{Shape: shape})
	}
	var edges []coupling.Edge
	for i := range typeCount {
		next, weight := (i+1)%typeCount, model.Network.Input(0, []float64{0.5})
		edges = append(edges, coupling.Edge{Source: i, Target: next, Weight: weight}, coupling.Edge{Source: next, Target: i, Weight: weight})
	}
	model.Network, err = coupling.FromEdges(typeCount, edges)
	return model, err
}

// extinctionEvidence holds how far a model without input moves from initial laws with every potential at 0.
type extinctionEvidence struct {
	finalRows          []row
	distances          []float64 // by class, at Until, in total variation
	reason, skipReason string
}

// collectExtinction returns nil if the model has external input, so that Theorem 5.1 does not apply.
// Forgetting moves (s, k) without input, so the distance of a class that forgets is the mass at v > 0.
func (v *elephantValidation) collectExtinction(ctx context.Context) (x *extinctionEvidence, err error) {
	x, model := new(extinctionEvidence), v.reducedModel
	model.Initial = make([]statespace.Law, v.classCount)
	for class := range v.classCount {
		if len(v.shapes[class]) > 0 || model.Type(class).Eta > 0 {
			return nil, nil
		}
		if model.Type(class).Spontaneous > 0 {
			x.skipReason = "with spontaneous firing no law is extinct"
		}
		var atoms []statespace.Atom
		for x, p := range v.reducedModel.InitialLaw(class).All() {
			atoms = append(atoms, statespace.Atom{S: x.S, K: x.K, P: p})
		}
		if model.Initial[class], err = statespace.Mixture(atoms...); err != nil {
			return nil, err
		}
	}
	if x.skipReason != "" {
		return x, nil
	}
	request := kolmogorov.Settings{Options: v.newOptions([]float64{v.Start, v.Until}), Tol: v.defaultTol, LawsAt: []float64{v.Until}}
	request.OnLaws = func(snapshot kolmogorov.Snapshot) error {
		if err := v.checkSnapshot(request.LawsAt[len(x.distances)/v.classCount:], snapshot.T, len(snapshot.Laws)); err != nil {
			return err
		}
		for class, law := range snapshot.Laws {
			distance := law.Distance(model.Initial[class])
			if model.Type(class).Forgetting > 0 {
				distance = computeMoments(&model, class, law, newNormalizer(&model, class)).activeMass
			}
			x.distances = append(x.distances, distance)
		}
		return nil
	}
	c, err := v.solver.solve(ctx, model, request)
	x.finalRows = c.getRowsFrom(v.Until)
	x.reason, err = handleResourceLimit(err)
	return x, err
}
