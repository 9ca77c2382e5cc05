package modelfile

import (
	"cmp"
	"slices"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

var leakNames = []string{kolmogorov.ResetLeak: "reset", kolmogorov.DecrementLeak: "decrement"}

func newElephantSyntax() *syntax {
	return &syntax{
		name: "elephant",
		keys: slices.Concat(listSchemaKeys(kolmogorov.Schema), []key{
			{path: "leak", defaultText: `"reset"`},
			{path: "phi", defaultText: "[1]", isFormula: true, Range: meanfield.Rates},
			{path: "initial", defaultText: "[{ v = 1, s = 1, k = 1 }]"},
			{path: "initial.v", Domain: integers},
			{path: "initial.s", Domain: integers},
			{path: "initial.k", Domain: integers},
			{path: "initial.types", Domain: integers},
			{path: "initial.weight", defaultText: "1", Range: meanfield.NonNegative},
		}, listStimulusKeys(meanfield.Rates), listSharedKeys(kolmogorov.DefaultTol)),
		initialFields:   []string{"v", "s", "k"},
		initialExpected: "three integers v,s,k such as 0,1,1, or the path of a law",
		read:            readElephant,
		record:          recordElephant,
	}
}

func readElephant(r *reader) any {
	leak := r.root.get("leak")
	m := kolmogorov.Model{Leak: kolmogorov.LeakKind(slices.Index(leakNames, leak.text)), Network: r.network}
	if m.Leak < 0 {
		r.reportExpected(leak, `"reset" or "decrement"; gamma is the rate of the leak`)
	}
	r.readPhi(&m)
	m.Parameters, m.PerType = r.readParameters(kolmogorov.Schema)
	parent := r.getParentDefinition[kolmogorov.Model]()
	m.Stimuli, m.Initial = r.readStimuli(parent.Stimuli), parent.Initial
	if !r.isUnchanged("initial") || parent.TypeCount() != m.TypeCount() {
		m.Initial = r.readLaws(r.root.get("initial"))
	}
	if r.err == nil { // limits that apply only to a solve are left to it
		r.reportError(cmp.Or(kolmogorov.Settings{Tol: r.Tol}.Check(kolmogorov.Model{}), m.Check(r.Until)))
	}
	return m
}

func recordElephant(r *reader, o object) {
	model, phi := r.Definition.(kolmogorov.Model), r.root.get("phi")
	if isPhiByType(phi) {
		o["phi"] = readEach(phi.items, r.encodePhi)
	} else {
		o["phi"] = r.encodePhi(phi)
	}
	o["initial"], o["stimulus"] = encodeLaws(model.Initial), encodeStimuli(model.Stimuli)
	if model.Leak != kolmogorov.ResetLeak {
		o["leak"] = leakNames[model.Leak]
	}
}
