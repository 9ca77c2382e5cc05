package modelfile

import (
	"slices"
	"strings"
	"testing"
)

func TestNumericNamesKeepSpellingAmongNames(t *testing.T) {
	t.Parallel()
	for edges, expected := range map[string]string{
		`source = ["a", "02"], target = ["1e0", 2]`: "a 1e0 02 2",
		`source = ["a", "2"], target = ["a", 2]`:    "a 2",
		`source = ["1", "02"], target = ["1e0", 2]`: "",
	} {
		m := mustLoad(t, writeModel(t, "network.edges = {"+edges+", weight = [1, 1]}", ""))
		if strings.Join(m.Labels, " ") != expected || m.TypeCount() != max(2, len(m.Labels)) {
			t.Errorf("%s: %d types with labels %q, expected %q", edges, m.TypeCount(), m.Labels, expected)
		}
	}
}

func TestNodeLabels(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		keys, edges, labels string
		inputs              []float64 // when type j fires at 10^j
	}{
		{"labels = true", "10003,10001,1\n10001,9007199254740991,2", "10001 10003 9007199254740991", []float64{10, 0, 2}},
		{"labels = true", "2,-1,1", "-1 2", []float64{10, 0}},
		{"", "10,0,1\n0,2,2", "0 2 10", []float64{100, 2, 0}},
		{"types = 4", "0,2,1", "0 1 2 3", []float64{0, 0, 1, 0}},
		{"", "V2,7,1\n7,V1,2", "V2 7 V1", []float64{0, 1, 20}},
		{"labels = ['a', 'b', 'c']", "1,3,1", "a b c", []float64{0, 0, 1}},
		{"", "a,007,1\n7,a,2", "a 007 7", []float64{200, 1, 0}},
		{"", "a,1.10,1\n1.1,a,2", "a 1.10 1.1", []float64{200, 1, 0}},
		{"", "1_11,11_1,1", "1_11 11_1", []float64{0, 1}},
		{"", "1_1,0_1,1", "1_1 0_1", []float64{0, 1}},
		{"labels = true", "010,007,1", "007 010", []float64{10, 0}},
		{"", "720575940621039145,720575940621039144,1", "720575940621039144 720575940621039145", []float64{10, 0}},
		{"directed = false", "1,2,2\n2,2,3", "", []float64{20, 32}},
		{"types = 3", "3,1,1", "", []float64{100, 0, 0}},
		{"", "3,1,1\n2,2,0", "", []float64{100, 0, 0}},
	} {
		m := mustLoad(t, writeModel(t, "[network]\nedges = 't.csv'\n"+tc.keys, "source,target,weight\n"+tc.edges))
		var inputs []float64
		for i := range m.TypeCount() {
			inputs = append(inputs, getElephant(m).Network.Input(i, []float64{1, 10, 100, 1000}))
		}
		if strings.Join(m.Labels, " ") != tc.labels || !slices.Equal(inputs, tc.inputs) {
			t.Errorf("%q with %s: labels %q and inputs %v, expected %q and %v", tc.edges, tc.keys, m.Labels, inputs, tc.labels, tc.inputs)
		}
	}
}
