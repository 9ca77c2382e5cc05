package modelfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
)

func TestInvalidModelFiles(t *testing.T) {
	t.Parallel()
	for model, message := range map[string]string{
		"p = 1\ngama = 0.3":               `m.toml:2: unknown key "gama": expected one of alpha, gamma, p, eta, forgetting, spontaneous, leak, phi, initial, stimulus, model, start, until, every, times, tol, constants, network; did you mean gamma?`,
		"P = 1":                           "did you mean p?",
		"network.neighbors = 1":           "did you mean neighbours?",
		"[network]\ntypes = 3\nuntil = 5": "until belongs at the top level",
		"types = 3":                       "m.toml:1: types = 3: expected it in the network",
		"sigma = 1":                       `m.toml:1: sigma = 1: expected model = "vlasov"`,
		vlasovText + "gamma = 1":          `m.toml:5: gamma = 1: expected model = "elephant"`,
		"model = 'vlasof'":                `expected "elephant" or "vlasov"`,
		"p = 1\np = 0":                    `m.toml:2: "p = 0" is not valid TOML (key p is already defined)`,
		"[network]\n[network]":            `m.toml:2: "[network]" is not valid TOML`,
		"network = {types = 3}\nnetwork.kernel = '1'": `m.toml:2: "network.kernel = '1'" is not valid TOML`,
		"stimulus = []\n[[stimulus]]":                 `m.toml:2: "[[stimulus]]" is not valid TOML`,
		"network.types = 3\n[network]":                `m.toml:2: "[network]" is not valid TOML`,
		"network = {types = 3, types = 4}":            "is not valid TOML",
		vlasovText:                                    "m.toml:1: network: expected a value",
		vlasovText + "network.labels = [1]":           "network = { neighbours = 0 }",
		vlasovText + "[network]":                      "network = { neighbours = 2 }",
		"constants = 1":                               "constants = 1: expected a table",
		"constants.pi = 3":                            "m.toml:1: pi = 3: expected another name",
		"constants.v = 3":                             "would shadow the variable v",
		"constants.I = 'x'":                           `I = "x": expected a finite number`,
		"start = -1":                                  "m.toml:1: start = -1: expected",
		"start = 200":                                 "until = 100: expected a finite time of at least start = 200",
		"times = []":                                  "times = []: expected at least one entry",
		"times = [2, 1]":                              "m.toml:1: times[2] = 1: expected finite, increasing times",
		"times = '0:1:3:log'":                         "m.toml:1: times = \"0:1:3:log\": expected from:to:count:log with ends of the same sign",
		"start = 2\ntimes = [1, 3]":                   "m.toml:2: times[1] = 1: expected finite, increasing times of at least start = 2",
		"times = [1]\nevery = 1":                      "m.toml:2: every = 1: expected only one of every and times",
		"times = [1]\nuntil = 2":                      "m.toml:2: until = 2: expected the last of times, 1,",
		"network = {types = 3, labels = true}":        "labels = true: expected a list with a label for each type, or true or false with edges",
		"network = {types = 3, labels = [1, 2]}":      "a label for each of 3 types, not 2",
		"network = {types = 3, labels = [1, 2, 1]}":   "labels[3] = 1: expected a name or a number that labels no other type",
		"network.edges = {source = [1], target = [1, 1], weight = [1]}": "m.toml:1: edges: source has 1 values and target has 2",
		"{\n\"p\": 2}":                                "m.toml:2: p = 2: expected a probability",
		"{\n\"p\": }":                                 "m.toml:2: expected a JSON result or model",
		`{"p": 1} {}`:                                 "not a single object",
		`{"phi": [1, null]}`:                          "phi[2] = null: expected a finite number",
		"\ngamma = 0,2":                               `m.toml:2: "gamma = 0,2" is not valid TOML`,
		"alpha = 1/3":                                 "in plain quotes",
		`initial = "data\law.csv"`:                    "write paths with /",
		"p =\u00a01":                                  "replace the no-break spaces",
		"phi = [1,":                                   "m.toml:1:",
		"\n\ngamma = -0.5":                            "m.toml:3: gamma = -0.5: expected a finite rate of at least 0",
		"eta = inf":                                   "m.toml:1: eta = inf: expected a finite number",
		"alpha = nan":                                 "m.toml:1: alpha = nan: expected a finite number",
		"alpha = '1/0'":                               `alpha = "1/0": expected`,
		"alpha = 1e999999999":                         "alpha = 1e999999999: expected a finite number",
		"p = true":                                    "p = true: expected a finite number",
		"every = 0":                                   "every = 0: expected a number above 0",
		"every = 1e-9":                                "m.toml:1: every = 1e-9: expected at most 1e8 output rows",
		"until = -1":                                  "m.toml:1: until = -1: expected",
		"tol = 0":                                     "tol = 0: expected",
		"tol = 1e-12":                                 "m.toml:1: tol = 1e-12: expected a tolerance from 1e-11",
		uncoupledText + "tol = 1e-10":                 "m.toml:6: tol = 1e-10: expected a tolerance from 1e-9",
		"phi = []":                                    "phi = []: expected at least one entry",
		"phi = [\n1,\n-1]":                            "m.toml:3: phi[2] = -1: expected",
		"p = [0, 1]":                                  "p = [...]: expected one value, or a list with one for each type",
		"network.types=3\np=[0,1,0]\neta=-1":          "m.toml:3: eta = -1: expected",
		"network = 3":                                 "network = 3: expected a table",
		"network.types = 2":                           "m.toml:1: types = 2: expected a ring of 3",
		"network.types = 1e12":                        "types = 1e12: expected a ring of 3 to 100,000",
		"network.types = 1e300":                       "types = 1e300: expected a ring of 3 to 100,000",
		"network={types=0,edges='t.csv'}":             "types = 0: expected 1 to 100,000",
		"network={types=4097,kernel='1'}":             "types = 4097: expected 1 to 4,096",
		"network.kernel = '1'":                        "network: expected the key types",
		"network={types=2,kernel='x'}":                `kernel = "x": expected a formula in xi and zeta: unknown name "x"`,
		"network={types=3,neighbours=1}":              "neighbours = 1: expected one type, not 3",
		"network={types=3,matrix=[[1]]}":              "types = 3: expected 1, the number of rows",
		"network={matrix=[[1]],kernel='1'}":           "expected only one of matrix and kernel",
		"network.matrix = [\n[1, 2],\n[3]]":           "m.toml:3: matrix[2]: expected a square matrix",
		"network.matrix = [\n[1, 2],\n[3, nan]]":      "m.toml:3: matrix[2] = nan: expected a finite number",
		strings.Repeat("a.", 1000) + "a = 1":          `m.toml:1: unknown key "a"`,
		`initial = "data\t.csv"`:                      `m.toml:1: initial = "data\t.csv": expected a path with /`,
		"network.matrix = [1, 2]":                     "expected a list of rows",
		"network.edges = 'gone.csv'":                  "gone.csv: ",
		"initial = []":                                "expected at least one entry",
		"initial = [1, 1, 1]":                         "initial[1] = 1: expected a table with the keys v, s, k",
		"initial = [{v=1, s=1}]":                      "initial[1]: expected the key k",
		"initial = [{v=0.5, s=1, k=1}]":               "v = 0.5: expected an integer",
		"initial=[{v=1,s=1,k=1,weight=0}]":            "initial: expected weights with a finite sum above 0",
		"initial=[{v=1,s=1,k=1,weight=-1}]":           "expected a finite weight of at least 0",
		"initial=[{v=1,s=1,k=1,types=[0]}]":           "types[1] = 0: expected types from 1 to 1",
		"stimulus = [{rate = 1}]":                     "stimulus[1]: expected the key kind",
		"stimulus = [{kind = 'step'}]":                `kind = "step": expected "pulse", "sine" or "table"`,
		"stimulus=[{kind='sine',rate=1}]":             "stimulus[1]: expected the key period",
		"stimulus=[{kind='sine',from=1}]":             `unknown key "from"`,
		"model = 'vlasov'":                            "m.toml:1: drift: expected a value",
		uncoupledText + "initial.sd = -1":             "m.toml:6: initial.sd = -1: expected",
		uncoupledText + "initial = 't.csv'":           "t.csv: it is empty",
		uncoupledText + "initial.mean = 'log(-xi)'":   "m.toml:6: initial.mean = NaN: expected a finite number",
		strings.Replace(uncoupledText, "0.5", "0", 1): "m.toml:4: sigma = 0: expected",

		strings.Replace(uncoupledText, "x^2", "x - 1", 1):                   "m.toml:3: intensity: expected a finite value of at least 0",
		strings.Replace(uncoupledText, "x^2", strings.Repeat("1", 4097), 1): "the limit is 4096",
		"\nleak = 0.2":                           `m.toml:2: leak = 0.2: expected "reset" or "decrement"`,
		"\nphi = '-v'":                           `m.toml:2: phi = "-v": expected a finite rate of at least 0, but it is -1 at v = 1`,
		"\nphi = 'x'":                            `m.toml:2: phi = "x": expected a formula in v`,
		"phi = '3 - v'\ninitial = {v=4,s=1,k=1}": "m.toml:1: phi: expected a finite rate of at least 0 at each v",
		"phi = [[1], 'v']":                       "m.toml:1: phi = [...]: expected one value, or a list with one for each type",
		"network.lattice = 2\nphi = [[1],\n[1, -1]]": "m.toml:3: phi[2] = -1: expected a finite rate",
		"phi = [[[1]]]": "phi[1] = [...]: expected a finite number",
		"forgetting = 1\ninitial = {v=0,s=1,k=2}":                                     "m.toml:2: initial = (v=0, s=1, k=2): expected an even s + k",
		"\nnetwork.lattice = [400, 400]":                                              "m.toml:2: lattice: expected at most 16 sizes",
		"network.lattice = [3, 0]":                                                    "m.toml:1: lattice: expected at most 16 sizes of at least 1",
		"network = {lattice = [3, 3], types = 3}":                                     "types = 3: expected 9",
		"network = {lattice = 3, periodic = 1}":                                       "periodic = 1: expected true or false",
		"network.periodic = false":                                                    "m.toml:1: periodic = false: expected it only with lattice",
		"network.gain = 1e308":                                                        "m.toml:1: gain = 1e308: expected a gain that leaves every weight finite",
		vlasovText + "network.gain = 2":                                               "network: expected a value",
		"stimulus = {kind='pulse',rate=1,from=0}":                                     "expected the key to or duration",
		"stimulus = {kind='pulse',rate=1,from=0,duration=0}":                          "m.toml:1: duration = 0: expected a finite number above 0",
		"stimulus = {kind='pulse',rate=1,from=0,to=1,duration=1}":                     "only one of to and duration",
		"stimulus = {kind='pulse',rate=1,from=0,to=1,count=2}":                        "m.toml:1: count = 2: expected a count of at least 1, and a period",
		strings.Replace(uncoupledText, "0.5", "[1, 2]", 1):                            "m.toml:4: sigma = [...]: expected one value, or a list with one for each type",
		strings.Replace(vlasovText, "'x^2'", "[1,\n'-1']", 1) + "network.lattice = 2": "m.toml:4: intensity[2]",
		"network = {edges = 't.csv', transpose = true}":                               "transpose = true: expected it only with matrix",
		"network.matrix = [[1,\n2], [3,\n4]]\np = 1\np = 1":                           `m.toml:5: "p = 1" is not valid TOML`,
		"network.matrix = [[1, 01], [1, 1]]":                                          "is not valid TOML",
		"network.matrix = [[1_, 1], [1, 1]]":                                          "is not valid TOML",
		"initial = [\n{v=1,s=1,k=1},\n{v=1,s=2,k=1}]":                                 "m.toml:3: initial[2] = (v=1, s=2, k=1): expected v >= 0, k >= 1 and |s| <= k",
		"network.types = 3\ninitial = [{v=1,s=1,k=1,types=[1,3]}]":                    "expected an atom for type 2",
		"stimulus=[\n{kind='pulse',rate=1,from=2,to=1}]":                              "m.toml:2: stimulus[1] = from 2 to 1: expected",
		"stimulus=[{kind='pulse',rate=1,from=0,to=1e-9,period=1e-6}]":                 "at most 1e6 pulses",
	} {
		_, err := load(writeModel(t, model, ""))
		assertInputError(t, err, message)
	}
}

func TestInvalidTables(t *testing.T) {
	t.Parallel()
	const (
		edges, edgeHeader = "network = {types = 3, edges = 't.csv'}", "source,target,weight\n"
		rates             = "stimulus = [{kind = 'table', file = 't.csv'}]"
		law, lawHeader    = "initial = 't.csv'\nnetwork.types = 3", "t,type,v,s,k,probability\n"
	)
	for _, tc := range [][3]string{
		{edges, edgeHeader + "1,2,1\n-1,1,1", "t.csv:3: source = -1: expected a type number of at least 1; labels = true"},
		{edges, edgeHeader + "a,b,1", "t.csv: its node identifiers are labels, 2 in all: expected types = 2 or no types, not 3"},
		{"network = {edges = 't.csv', labels = false}", edgeHeader + "1,a,1", "t.csv:2: target = a: expected a type number"},
		{"network.edges = 't.csv'", edgeHeader + "1,3,1", "types = 3 keeps the others as types without edges, and labels = true makes 2 types"},
		{"initial = 't.csv'\nstimulus = {kind = 'sine', rate = 1, period = 1}", lawHeader + "5,1,0,1,1,1", "start = 5 (--start 5) continues the clock, and start = 0"},
		{edges, edgeHeader + "1,4,1", "t.csv:2: target = 4: expected at most 3"},
		{"network.edges = 't.csv'", edgeHeader + "1,1e12,1", "expected at most 100,000"},
		{"network.edges = 't.csv'", edgeHeader, "no rows"},
		{uncoupledText + "initial = 't.csv'", "x,density\n0,1\n2,1", "t.csv: type 1: initial = a density of integral 2"},
		{uncoupledText + "initial = 't.csv'\nstimulus = {kind = 'sine', rate = 1, period = 1}", "t,x,density\n5,0,1\n5,1,1", "start = 5 (--start 5) continues the clock"},
		{"network.edges = 't.csv'", "source,target\n1,2\n1.5,2", "t.csv:3: source = 1.5: expected an integer"},
		{"network.edges = 't.csv'", "source,target,wieght\n1,2,3", `t.csv:1: no column weight in "source,target,wieght"`},
		{"network.edges = 't.csv'", "source\ttarget\n1\t2\t3", "t.csv:2: the header names 2 columns, but a row has 3"},
		{"network.edges = 't.csv'", "source,target\n1,#REF!", `t.csv:2: target = "#REF!"`},
		{"network.edges = 't.csv'", "pre,post\na,b", `t.csv:1: "pre" and "post" are in no other row`},
		{"network.edges = 't.csv'", "1 2\n2 3 0.5", "t.csv:2: this row has 3 cells and the first has 2"},
		{"network.edges = 't.csv'", "1 2 {'weight': None}", `t.csv:1: weight = "none": expected a number`},
		{rates, "t,rate\n1,1\n0,1", "t.csv:3: t = 0 comes after t = 1"},
		{rates, "t,rate\n1,-1", "t.csv:2: rate = -1"},
		{rates, "t,rate\n1,NaN", "t.csv:2: rate = NaN"},
		{law, lawHeader + "0,1,0,1,1,1\n0,1,1,1,1,1", "t.csv: type 1: initial: expected a total probability between 0.99 and 1, not 2"},
		{law, lawHeader + "0,1,0,1,1,0.9", "not 0.9"},
		{law, lawHeader + "0,1,0,1,1,0.5\n0,1,0,1,0,0.5", "t.csv:3: initial = (v=0, s=1, k=0): expected"},
		{law, lawHeader + "5,1,0,1,1,1\n1,1,0,1,1,1", "t.csv:3: t = 1 comes after t = 5"},
		{law, lawHeader + "0,0,0,1,1,1", "t.csv:2: type = 0"},
		{law, lawHeader + "0,1,0,1,1,1\n0,2,0,1,1,1", "it has laws for 2 types"},
		{law, lawHeader + "1,1,0,1,1,1\n1,2,0,1,1,1\n1,3,0,1,1,1\n2,1,0,1,1,1", "type 2 has no law at the last time"},
	} {
		_, err := load(writeModel(t, tc[0], tc[1]))
		assertInputError(t, err, tc[2])
	}
}

func TestInvalidFlags(t *testing.T) {
	t.Parallel()
	for message, flag := range map[string]string{
		"--gamma = NaN: expected a finite number":                                      "--gamma=NaN",
		"--gamma = 0,2: expected a finite number":                                      "--gamma=0,2",
		"--p = 1.5: expected a probability":                                            "--p=1.5",
		"--alpha = -1: expected":                                                       "--alpha=-1",
		"--types = 100001: expected a ring of 3 to 100":                                "--types=100001",
		"--every = 0: expected a number above 0":                                       "--every=0",
		"--initial = 1,1: expected three integers":                                     "--initial=1,1",
		"--initial = (v=1, s=2, k=1): expected":                                        "--initial=1,2,1",
		"--set eta[2] = -1: expected the index of a type":                              "eta.2=-1",
		"--set eta[1] = -1: expected a finite rate":                                    "eta.1=-1",
		"--set phi[2] = -1: expected a finite rate":                                    "phi=[1, -1]",
		"--set network.types = 2: expected a ring":                                     "network={types = 2}",
		"--set constants.J = 1: expected a constant that a formula of this model uses": "constants.J=1",
		"--set p = 1\ngamma = 2: expected a finite number":                             "p=1\ngamma = 2",
		"--times = 1:2: expected from:to:count":                                        "--times=1:2",
		"--times[2] = 1: expected finite, increasing times":                            "--times=2,1",
		"--initial v = 0.5: expected an integer":                                       "--initial=0.5,1,1",
	} {
		_, err := load(writeModel(t, "gamma = 1\np = 0", ""), flag)
		if assertInputError(t, err, message); err != nil && !strings.HasPrefix(err.Error(), "--") {
			t.Errorf("%v: names the file", err)
		}
	}
	_, err := load(writeModel(t, vlasovText, ""), "--eta=1")
	assertInputError(t, err, `--eta = 1: expected model = "elephant"`)
	for _, name := range []string{"1", "", "p.x", "p.1.1", "p.4294967297", "phi.2", "stimulus.1.rate", "initial.0.v"} {
		_, err = load("", name+"=[1]")
		assertInputError(t, err, fmt.Sprintf("unknown key %q", name))
	}
}

func TestTableWithTooManyKeys(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	for i := range maxKeyCount + 1 {
		fmt.Fprintf(&text, "constants.c%d = 1\n", i)
	}
	_, err := load(writeModel(t, text.String(), ""))
	assertInputError(t, err, "at most 1000 keys")
}

func TestNetworkMemoryLimit(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"network = {types = 10, kernel = '1'}", "network.edges = 't.csv'", "network.matrix = [[1, 1, 1], [1, 1, 1], [1, 1, 1]]"} {
		path := writeModel(t, model, "source,target,weight\n"+strings.Repeat("1,1,1\n", 30))
		_, err := Source{Path: path, MaxMemory: 1000}.Load()
		_, isMemoryError := errors.AsType[*kolmogorov.MemoryError](err)
		if _, isInputError := errors.AsType[*kolmogorov.InputError](err); !isMemoryError || isInputError {
			t.Errorf("%s: %v, expected a memory error", model, err)
		}
		if _, err := (Source{Path: path, MaxMemory: 2000}).Load(); err != nil {
			t.Error(err)
		}
	}
}

func TestLocate(t *testing.T) {
	t.Parallel()
	m := mustLoad(t, writeModel(t, "\ngamma = 1e9", ""))
	stiffnessError := kolmogorov.Settings{Until: m.Until}.Check(getElephant(m))
	assertInputError(t, m.Locate(stiffnessError), "m.toml:2: gamma = 1e9: expected (fastest rate x duration)")
	assertInputError(t, m.Locate(fmt.Errorf("at p = 1: %w", stiffnessError)), "m.toml:2: at p = 1: gamma")
	for _, err := range []error{nil, io.EOF, m.Locate(stiffnessError), &kolmogorov.InputError{Field: "threads"}} {
		if actual := m.Locate(err); fmt.Sprint(actual) != fmt.Sprint(err) {
			t.Errorf("Locate(%v) = %v", err, actual)
		}
	}
}
