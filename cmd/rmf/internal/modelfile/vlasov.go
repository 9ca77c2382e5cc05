package modelfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

var gaussianKeys = []string{"mean", "sd"}

func newVlasovSyntax() *syntax {
	return &syntax{
		name: "vlasov", requiresNetwork: true,
		keys: slices.Concat(listSchemaKeys(vlasov.Schema), []key{
			{path: "initial", defaultText: "{}"},
			{path: "initial.mean", defaultText: "0", isPerType: true, isFormula: true, Range: meanfield.Reals},
			{path: "initial.sd", defaultText: "0", isPerType: true, isFormula: true, Range: meanfield.NonNegative},
		}, listStimulusKeys(meanfield.Reals), listSharedKeys(vlasov.DefaultTol)),
		initialFields:   gaussianKeys,
		initialExpected: "two numbers mean,sd such as 0.2,0.1, or the path of a density",
		read:            readVlasov,
		record:          recordVlasov,
	}
}

func readVlasov(r *reader) any {
	m, parent := vlasov.Model{Network: r.network}, r.getParentDefinition[vlasov.Model]()
	m.Parameters, m.PerType = r.readParameters(vlasov.Schema)
	m.Stimuli = r.readStimuli(parent.Stimuli)
	switch initial := r.root.get("initial"); {
	case r.isUnchanged("initial") && parent.InitialDensities != nil && parent.TypeCount() == m.TypeCount():
		m.InitialDensities, r.encodedDensities = parent.InitialDensities, r.parent.encodedDensities
	case initial.isText() || initial.get("density") != nil:
		m.InitialDensities = r.readDensities(initial)
	default:
		r.checkTable(initial, gaussianKeys...)
		means, deviations := r.readProfile(initial.get("mean")), r.readProfile(initial.get("sd"))
		for i := range max(len(means), len(deviations)) {
			m.Initial = append(m.Initial, vlasov.Gaussian{Mean: selectForType(means, i), SD: selectForType(deviations, i)})
		}
	}
	if r.err == nil {
		r.reportError(cmp.Or(vlasov.Settings{Tol: r.Tol}.Check(m), stimulus.CheckSigned(m.Stimuli, m.TypeCount(), r.Until)))
	}
	return m
}

var densityColumns = appendSnapshotColumns(table.Column{Name: "x"}, table.Column{Name: "density"})

func (r *reader) readDensities(v *value) (densities []vlasov.Density) {
	var types, x, values []float64
	for i, rows := range r.readLastSnapshots(v, densityColumns, func(row []float64) [2]float64 { return [2]float64(row) }) {
		start := len(x)
		for _, row := range rows {
			types, x, values = append(types, float64(i+1)), append(x, row[0]), append(values, row[1])
		}
		density, err := vlasov.NewDensity(x[start:], values[start:])
		if err != nil && r.err == nil {
			r.err = r.annotateTableError(v, fmt.Errorf("type %d: %w", i+1, err))
		}
		densities = append(densities, density)
	}
	r.encodedDensities = object{"type": types, "x": x, "density": values}
	return densities
}

// readProfile reads a number, a list by type, or a formula in xi. It returns one value, or one for each type.
func (r *reader) readProfile(v *value) []float64 {
	if v == nil || !v.isText() || len(v.fields) > 0 {
		return readEach(r.listPerType(v), r.readFloat)
	}
	values := make([]float64, r.TypeCount())
	if f := r.readFormula(v, "xi"); f != nil {
		evaluate := f.Unary()
		for i := range values {
			values[i] = evaluate(coupling.Position(i, len(values)))
		}
	}
	return values
}

func recordVlasov(r *reader, o object) {
	model := r.Definition.(vlasov.Model)
	if len(model.Stimuli) > 0 {
		o["stimulus"] = encodeStimuli(model.Stimuli)
	}
	if r.encodedDensities != nil {
		o["initial"] = r.encodedDensities
		return
	}
	o["initial"] = object{
		"mean": collapseTypes(model.Initial, func(g vlasov.Gaussian) any { return g.Mean }),
		"sd":   collapseTypes(model.Initial, func(g vlasov.Gaussian) any { return g.SD }),
	}
}
