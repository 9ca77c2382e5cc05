package modelfile

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

// The expected texts are those that release 0.1.0 wrote.
func TestJSONOfExistingModelsIsUnchanged(t *testing.T) {
	t.Parallel()
	for name, expected := range map[string]string{
		"elephant": `{"alpha":["1/3",0.58],"eta":0.1,"every":0.4,"gamma":[0.2,0.3],"initial":[{"v":1,"s":-1,"k":1,"weight":0.25},{"v":0,"s":1,"k":1,"weight":0.75},{"v":2,"s":0,"k":2,"weight":1,"types":[2]}],"model":"elephant","network":{"edges":{"source":[2,1],"target":[1,2],"weight":[1.5,0.5]},"types":2},"p":0.7,"phi":[0.5,1],"stimulus":[{"from":0.1,"kind":"pulse","period":0.5,"rate":2,"to":0.2,"types":[1]},{"kind":"sine","period":2,"rate":0.3},{"kind":"table","rate":[0,1],"t":[0,0.5]}],"tol":1e-9,"until":1}`,
		"vlasov":   `{"drift":"1 - x","every":0.25,"initial":{"mean":[0.25,0.75],"sd":[0.2,0.3]},"intensity":"exp(x)/2","model":"vlasov","network":{"kernel":"xi - zeta/2","types":2},"sigma":0.5,"tol":0.000001,"until":0.5}`,
	} {
		if actual := marshalModel(t, mustLoad(t, "../../testdata/release-0.1/"+name+".toml")); actual != expected {
			t.Errorf("actual   %s\nexpected %s", actual, expected)
		}
	}
}

func TestRecordedModelLoadsAsItself(t *testing.T) {
	t.Parallel()
	for _, tc := range [][2]string{
		{"", ""},
		{"alpha = ['1/3', 0.29, 1]\nnetwork.types = 3\ninitial = [{v=0,s=1,k=1,weight=2}, {v=1,s=1,k=1}, {v=2,s=1,k=1,types=[2]}]", ""},
		{"initial = 't.csv'", "v,s,k,probability\n2,1,3,0.5\n0,1,1,0.495"}, // the missing mass must not be normalised away
		{"stimulus = [{kind='table', file='t.csv'}, {kind='pulse', rate=1, from=0, to=1, period=2, types=[1]}]", "t,rate\n0,1\n1,2"},
		{"network.edges = 't.csv'", "source,target,weight\nb,a,1\na,7,2"},
		{"network = {types = 2, edges = 't.csv'}", "source,target,weight\n"},
		{"network.matrix = [[0, 1], [2, 0]]\nstart = 1\ntimes = '2:8:3:log'", ""},
		{"leak = 'decrement'\nphi = ['v/2', [1, 2], 3]\nnetwork = {lattice = [3], periodic = false, gain = -2}", ""},
		{"phi = 'g*v'\nconstants.g = 2\nnetwork.gain = 3\nstimulus = {kind='pulse', rate=1, from=0.1, duration=0.2, period=2, count=3}", ""},
		{uncoupledText + "initial = 't.csv'\nreset = -1\nstimulus = {kind='sine', rate=-1, period=2}", "x,density\n0,0\n1,1\n2,0"},
		{"model = 'vlasov'\ndrift = ['-x', 1]\nintensity = 'x^2'\nsigma = [1, 2]\nnetwork.lattice = 2\ninitial = 't.csv'", "t,type,x,density\n1,1,0,1\n1,1,1,1\n1,2,0,2\n1,2,1,0"},
		{"network = {matrix = [[0, 1], [2, 0]], transpose = true}", ""},
		{"network = {matrix = 't.csv', transpose = true, gain = 2}", ",a,b\na,0,1\nb,2,0"},
		{"network = {edges = 't.csv', directed = false}", "a b\nb c"},
		{vlasovText + "constants.g = 2\nnetwork = {types = 2, kernel = 'g*xi'}\ninitial.mean = 'xi'", ""},
	} {
		expected := marshalModel(t, mustLoad(t, writeModel(t, tc[0], tc[1])))
		for _, source := range []Source{
			{Keys: json.RawMessage(expected)},
			{Path: writeModel(t, expected, "")},
			{Path: writeModel(t, `{"version": "1", "model": `+expected+`, "t": [0, null]}`, "")},
		} {
			if m, err := source.Load(); err != nil {
				t.Errorf("%s: %v", expected, err)
			} else if actual := marshalModel(t, m); actual != expected {
				t.Errorf("actual   %s\nexpected %s", actual, expected)
			}
		}
	}
}

func TestRequestKeysOverrideFile(t *testing.T) {
	t.Parallel()
	source := Source{Overrides: []Override{{Key: "gamma", Value: "2"}}, Keys: json.RawMessage(`{"eta.2": 3, "eta": 1, "p": null, "gamma": 1, "alpha": 0.29,
		"network": {"edges": {"source": ["b"], "target": ["a"], "weight": [2]}},
		"initial": {"v": [4], "s": [1], "k": [1], "probability": [1]}}`)}
	source.Path = writeModel(t, "p = 1\ngamma = 3\nnetwork.types = 5", "")
	actual, err := source.Load()
	if err != nil {
		t.Fatal(err)
	}
	expected := mustLoad(t, writeModel(t, "alpha = 0.29\neta = [1, 3]\np = 1\ngamma = 2\nnetwork.edges = 't.csv'\ninitial = {v=4,s=1,k=1}", "source,target,weight\nb,a,2"))
	if marshalModel(t, actual) != marshalModel(t, expected) {
		t.Errorf("actual   %s\nexpected %s", marshalModel(t, actual), marshalModel(t, expected))
	}
}

func TestNewParameterIsRecordedOnlyIfNotDefault(t *testing.T) {
	t.Parallel()
	schema := meanfield.Schema[float64]{{Key: "added", Default: "1/4", Range: meanfield.Rates, Field: func(x *float64) any { return x }}}
	for expected, text := range map[string]string{`{}`: "[0.25, '1/4']", `{"added":1}`: "1", `{"added":[0.25,1]}`: "[0.25, 1]"} {
		r, o := &reader{Model: mustLoad(t, "", "lattice=2")}, object{}
		r.root.setField("added", parseValue(text))
		r.recordParameter(o, listSchemaKeys(schema)[0])
		if actual, err := json.Marshal(o); err != nil || string(actual) != expected {
			t.Errorf("%s is recorded as %s (%v), expected %s", text, actual, err, expected)
		}
	}
}

// A field without a key could not be set, and would not identify a stored sweep.
func TestEveryModelFieldHasKey(t *testing.T) {
	t.Parallel()
	keyOfField := strings.NewReplacer("stimuli", "stimulus", "phifunctions", "phi", "initialdensities", "initial")
	for i, model := range []reflect.Type{reflect.TypeFor[kolmogorov.Model](), reflect.TypeFor[vlasov.Model]()} {
		for field := range model.Fields() {
			isInSchema := field.Name == "Parameters" || field.Name == "PerType"
			if !isInSchema && !slices.Contains(syntaxes[i].listTopLevelKeys(), keyOfField.Replace(strings.ToLower(field.Name))) {
				t.Errorf("%v.%s has no key: move it to Parameters and add it to Schema", model, field.Name)
			}
		}
	}
}
