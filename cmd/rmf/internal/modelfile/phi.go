package modelfile

import (
	"fmt"
	"slices"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// isPhiByType reports whether v lists a φ for each type, and not the values of one φ.
func isPhiByType(v *value) bool {
	return v.kind == listValue && slices.ContainsFunc(v.items, func(item *value) bool { return item.kind == listValue || item.isFormula() })
}

// readPhi sets φ. Equal formulas and equal lists share one function.
func (r *reader) readPhi(m *kolmogorov.Model) {
	values := []*value{r.root.get("phi")}
	if isPhiByType(values[0]) {
		values = r.listPerType(values[0])
	}
	m.PhiFunctions = readEach(values, func(v *value) *kolmogorov.PhiFunction {
		if v.isFormula() {
			return r.shareFunction(r.identifyFormula("phi", v), func() *kolmogorov.PhiFunction { return r.readPhiFormula(v) })
		}
		rates := readEach(r.readList(v), func(item *value) float64 { return r.readInRange(item, meanfield.Rates) })
		return r.shareFunction(fmt.Sprint(rates), func() *kolmogorov.PhiFunction { return &kolmogorov.PhiFunction{Values: rates} })
	})
	if distinct := slices.Compact(slices.Clone(m.PhiFunctions)); len(distinct) == 1 && distinct[0].Formula == nil {
		m.Phi, m.PhiFunctions = distinct[0].Values, nil
	} else if len(distinct) == 1 {
		m.PhiFunctions = slices.Clip(distinct)
	}
}

func (r *reader) readPhiFormula(v *value) *kolmogorov.PhiFunction {
	phi := new(kolmogorov.PhiFunction)
	if f := r.readFormula(v, "v"); f != nil {
		phi.Formula = f.Unary()
		if first := phi.At(1); !meanfield.Rates.Contains(first) {
			r.reportExpected(v, "%s, but it is %.6g at v = 1", meanfield.Rates.Expected, first)
		} else if !slices.Contains(v.listNames(), "v") { // a constant needs no general solver
			return &kolmogorov.PhiFunction{Values: []float64{first}}
		}
	}
	return phi
}

// encodePhi returns the text of a formula, or a list of values.
func (r *reader) encodePhi(v *value) any {
	if v.isFormula() {
		return v.text
	}
	return r.readFloats(v)
}
