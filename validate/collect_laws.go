package validate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
	"github.com/elephant-rmf/rmf/statespace"
)

// maxHistogramCount is the maximum number of times at which whole laws are compared with particles.
const maxHistogramCount = 3

// lawEvidence comes from a further solve with laws at the nodes of a quadrature, each reduced as it arrives.
type lawEvidence struct {
	plannedPanels, panels []panel      // the second are those whose nodes all have laws
	nodes                 []float64    // of plannedPanels
	summaries             []lawSummary // by node, then class
	reported              []row        // by the same solve, for each summary; fewer if it ended early
	reason                string       // if set, why the checks of the laws are inconclusive
}

// A lawSummary holds sums over the law of one class at one node.
type lawSummary struct {
	t                  float64
	typeIndex          int
	mass, negativeMass float64
	values             [7]float64 // by column
}

// solveForLaws calls solve with the nodes of the panels as its times. It must add the summaries to l.
func (v *validation) solveForLaws(l *lawEvidence, panels []panel, solve func(meanfield.Options) (*curves, error)) error {
	for _, p := range panels {
		nodes := p.listNodes()
		l.nodes = append(l.nodes, nodes[:]...)
	}
	if l.plannedPanels, l.nodes = panels, slices.Compact(l.nodes); len(panels) == 0 {
		l.reason = reasonBudgetExceeded
		return nil
	}
	c, err := solve(v.newOptions(l.nodes))
	rows, lawCount := c.getRowsFrom(l.nodes[0]), len(l.summaries)
	l.reported = rows[:min(len(rows), lawCount)]
	l.panels = slices.DeleteFunc(slices.Clone(panels), func(p panel) bool { return lawCount == 0 || p.to > l.summaries[lawCount-1].t })
	reason, err := handleResourceLimit(err)
	if reason == "" && lawCount == 0 && len(rows) >= len(l.nodes) {
		reason = "the solver returned no laws"
	}
	if len(l.panels) == 0 { // otherwise the laws up to a limit are valid
		l.reason = cmp.Or(reason, reasonBudgetExceeded)
	}
	return err
}

func (l *lawEvidence) isPanelEnd(t float64) bool {
	return slices.ContainsFunc(l.plannedPanels, func(p panel) bool { return p.to == t })
}

// checkSnapshot returns an error unless a solver's snapshot, of lawCount laws at time t, is the first of remainingTimes.
func (v *validation) checkSnapshot(remainingTimes []float64, t float64, lawCount int) error {
	if len(remainingTimes) == 0 || t != remainingTimes[0] || lawCount != v.classCount {
		return fmt.Errorf("the solver returned %d laws at t = %g: expected %d at each requested time, in order", lawCount, t, v.classCount)
	}
	return nil
}

// elephantLaws is the lawEvidence of an Elephant model.
type elephantLaws struct {
	lawEvidence
	moments     []moments // for each summary
	checkpoints []checkpoint
}

// A checkpoint holds what the particles are compared with, at the end of one panel.
type checkpoint struct {
	t             float64
	distributions [][observableCount]distribution // by class
	laws          []statespace.Law                // only at a few checkpoints
}

// collectLaws has a budget, since a law holds every v and can cost far more than the curve.
func (v *elephantValidation) collectLaws(ctx context.Context) (*elephantLaws, error) {
	const statesPerUnknown, stepsPerLaw = 4, 3 // the second is the work of summing over a law
	l, budget, builder, normalizers := new(elephantLaws), v.newWorkBudget(0.5, 0), v.newPanelBuilder(), make([]func(int) float64, v.classCount)
	for class := range normalizers {
		normalizers[class] = newNormalizer(&v.reducedModel, class)
		p := v.reducedModel.Type(class) // an extinct solve takes no steps, but its potentials and memories still decay
		builder.maxInitialWidth = min(builder.maxInitialWidth, 4/p.Gamma, 4/p.Forgetting)
	}
	addLaws := func(snapshot kolmogorov.Snapshot) error {
		if err := v.checkSnapshot(l.nodes[len(l.summaries)/v.classCount:], snapshot.T, len(snapshot.Laws)); err != nil {
			return err
		}
		budget.perStep = stepOverhead
		for class, law := range snapshot.Laws {
			sums := computeMoments(&v.reducedModel, class, law, normalizers[class])
			l.moments = append(l.moments, sums)
			l.summaries = append(l.summaries, lawSummary{snapshot.T, v.FirstType[class], sums.mass, 0, [7]float64{
				betaColumn: sums.mean[ofLambda], meanVColumn: sums.mean[ofV], meanSColumn: sums.mean[ofS], meanKColumn: sums.mean[ofK],
			}})
			budget.perStep += float64(law.Len())
		}
		if budget.used += stepsPerLaw * budget.perStep; l.isPanelEnd(snapshot.T) {
			v.addCheckpoint(l, snapshot)
		}
		return nil
	}
	panelWork := degree * stepsPerLaw * float64(statesPerUnknown*v.candidate.unknownCount+200*v.classCount)
	panels := builder.buildPanels(int(min(max(budget.limit/2/panelWork, 8), 400*max(1, v.Effort))))
	return l, v.solveForLaws(&l.lawEvidence, panels, func(options meanfield.Options) (*curves, error) {
		return v.solveWithin(ctx, budget, v.reducedModel, kolmogorov.Settings{Options: options, LawsAt: l.nodes, OnLaws: addLaws})
	})
}

// addCheckpoint appends a checkpoint. Whole laws are kept at the last one, and at a few evenly spaced earlier ones.
func (v *elephantValidation) addCheckpoint(l *elephantLaws, snapshot kolmogorov.Snapshot) {
	count := len(l.checkpoints)
	if count > 0 && v.isExtinctAt(l.checkpoints[count-1].t) {
		return
	}
	next := checkpoint{t: snapshot.T, laws: slices.Clone(snapshot.Laws)}
	for class, sums := range l.moments[len(l.moments)-v.classCount:] {
		next.distributions = append(next.distributions, computeDistributions(&v.reducedModel, class, snapshot.Laws[class], sums))
	}
	if count%(len(l.plannedPanels)/maxHistogramCount+1) != 0 {
		l.checkpoints[count-1].laws = nil
	}
	l.checkpoints = append(l.checkpoints, next)
}

// listComparisonTimes returns times that follow the activity and span the run: the ends of the panels, and the
// duration halved. For a candidate without a trajectory, they are times of its rows.
func (v *elephantValidation) listComparisonTimes() []float64 {
	if v.candidate.beta == nil {
		return subsample(v.times[1:], maxCheckpointCount)
	}
	times := []float64{v.Until}
	for divisor := 2.0; divisor <= 16; divisor *= 2 {
		times = append(times, v.Start+v.duration()/divisor)
	}
	for _, p := range v.laws.plannedPanels {
		times = append(times, p.to)
	}
	return mergeSorted(times)
}

// vlasovLaws is the lawEvidence of a Vlasov model.
type vlasovLaws struct {
	lawEvidence
	integrals   []integrals // for each summary
	checkpoints []densityCheckpoint
}

// A densityCheckpoint holds the density of each class at the end of one panel.
type densityCheckpoint struct {
	vlasov.Snapshot
	integrals    []integrals
	firstSummary int
}

// collectDensities skips the first instants, whose densities are the most costly, if an initial law is narrow or the
// model is large.
func (v *vlasovValidation) collectDensities(ctx context.Context) (*vlasovLaws, error) {
	l, model, builder, rules := new(vlasovLaws), v.reducedModel, v.newPanelBuilder(), make([]*quadrature, v.classCount)
	knots := v.reference.beta.Knots()
	builder.minWidth = min(2*v.duration()/float64(len(knots)), (knots[3*len(knots)/4]-v.Start)/32) // two mean steps, or less before a long steady state
	for _, classes := range model.ListGroups() {
		rule := &quadrature{Parameters: model.Type(classes[0])}
		for _, class := range classes {
			if rules[class] = rule; v.isLarge() || model.InitialLaw(class).SD < rule.Sigma*math.Sqrt(builder.minWidth) {
				builder.start = v.Start + builder.minWidth
			}
		}
	}
	addDensities := func(snapshot vlasov.Snapshot) error {
		first := len(l.summaries)
		if err := v.checkSnapshot(l.nodes[first/v.classCount:], snapshot.T, len(snapshot.Densities)); err != nil {
			return err
		}
		for class, density := range snapshot.Densities {
			sums := rules[class].integrate(density)
			l.integrals = append(l.integrals, sums)
			l.summaries = append(l.summaries, lawSummary{snapshot.T, v.FirstType[class], sums.mass, sums.negativeMass, [7]float64{
				betaColumn: sums.nu, meanXColumn: sums.mean, varXColumn: sums.variance,
			}})
		}
		if l.isPanelEnd(snapshot.T) {
			l.checkpoints = append(l.checkpoints, densityCheckpoint{snapshot, l.integrals[first:], first})
		}
		return ctx.Err()
	}
	panelWork := degree * float64(max(v.candidate.unknownCount, 100*v.classCount))
	panels := builder.buildPanels(int(min(max(densityWork*v.Effort/panelWork, 2), 100*max(1, v.Effort))))
	return l, v.solveForLaws(&l.lawEvidence, panels, func(options meanfield.Options) (*curves, error) {
		return v.solver.solve(ctx, model, vlasov.Settings{Options: options, Tol: v.defaultTol, DensitiesAt: l.nodes, OnDensities: addDensities})
	})
}
