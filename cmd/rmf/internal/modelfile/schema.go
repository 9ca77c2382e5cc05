package modelfile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// A Flag describes the command-line flag of a parameter.
type Flag struct{ Name, Help string }

// ListParameterFlags returns a flag for each parameter in the schemas of all models.
func ListParameterFlags() (flags []Flag) {
	for i, s := range syntaxes {
		for _, k := range s.keys {
			if k.description == "" || findOwner(k.path) != s {
				continue
			}
			help := k.description
			if i > 0 {
				help += fmt.Sprintf(", for model = %q", s.name)
			}
			if k.defaultText != "" {
				help += " (default " + k.defaultText + ")"
			}
			flags = append(flags, Flag{k.path, help + "."})
		}
	}
	return flags
}

func listSchemaKeys[P any](schema meanfield.Schema[P]) (keys []key) {
	for _, p := range schema {
		keys = append(keys, key{
			path: p.Key, defaultText: p.Default, description: p.Description,
			isAlwaysRecorded: p.AlwaysRecorded, isPerType: true, isFormula: p.Variable != "", Range: p.Range, IsExact: p.IsExact(),
		})
	}
	return keys
}

// readParameters returns one set of parameters for all types or, if any key is a list, one for each type.
func (r *reader) readParameters[P any](schema meanfield.Schema[P]) (shared P, perType []P) {
	sets := make([]P, 1)
	for _, p := range schema {
		if r.root.get(p.Key) == nil {
			r.reportErrorAt(r.root.get("model"), &fault.Input{Field: p.Key, Expected: fmt.Sprintf("a value, since model = %q has no default for it", r.Kind)})
			break
		}
		values := r.listPerType(r.root.get(p.Key))
		if len(values) > len(sets) {
			sets = slices.Repeat(sets, len(values))
		}
		setters := map[string]func(*P){} // each distinct text is parsed once
		for i := 0; i < len(sets) && r.err == nil; i++ {
			v := selectForType(values, i)
			if setters[v.text] == nil || v.kind == listValue {
				setters[v.text] = r.readParameter(p, v)
			}
			setters[v.text](&sets[i])
		}
	}
	if len(sets) == 1 {
		return sets[0], nil
	}
	return shared, sets
}

// readParameter returns a function that stores v in the field p.
func (r *reader) readParameter[P any](p meanfield.Parameter[P], v *value) func(*P) {
	switch {
	case p.IsExact():
		x := r.readRational(v)
		return func(parameters *P) { p.Set(parameters, x) }
	case p.Variable == "":
		x := r.readFloat(v)
		return func(parameters *P) { *p.Field(parameters).(*float64) = x }
	}
	return r.shareFunction(r.identifyFormula(p.Key, v), func() func(*P) {
		f := r.readFormula(v, p.Variable)
		if f == nil {
			return func(*P) {}
		}
		evaluate, bounds := f.Unary(), f.Bounds
		return func(parameters *P) {
			if *p.Field(parameters).(*func(float64) float64) = evaluate; p.Bounds != nil {
				*p.Bounds(parameters) = bounds
			}
		}
	})
}

// recordParameter adds a parameter of the schema to the JSON of a model.
func (r *reader) recordParameter(o object, k key) {
	encode := func(v *value) any { // a formula, a JSON number, or a fraction such as "1/3" if no decimal is exact
		if k.isFormula {
			return v.text
		} else if !k.IsExact {
			return r.readFloat(v)
		}
		text := kolmogorov.FromRat(r.readRational(v)).String()
		if strings.Contains(text, "/") {
			return text
		}
		return json.Number(text)
	}
	values := collapseTypes(r.listPerType(r.root.get(k.path)), encode)
	if k.isAlwaysRecorded || k.defaultText == "" || values != encode(parseValue(k.defaultText)) {
		o[k.path] = values
	}
}
