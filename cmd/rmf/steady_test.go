package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/engine"
)

const steadyDirectory = "../../testdata/steady"

var steadyModels = strings.Fields("bistable bursting counting forgetting no-memory synchrony undriven vlasov-fold vlasov-hopf vlasov-quadratic")

func readSteadyRows(t testing.TB, path string) [][]string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

// runSteady returns the rows of the output member.
func runSteady(t *testing.T, model, member string, members map[string]any) [][]string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.csv")
	members["command"], members["model"], members[member] = "steady", filepath.Join(steadyDirectory, model+".toml"), path
	data, _ := json.Marshal(members)
	request, err := engine.ParseRequest(data, "")
	if err == nil {
		_, err = engine.Run(t.Context(), request, engine.Sink{Stdout: new(bytes.Buffer), Remark: func(string) {}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return readSteadyRows(t, path)
}

// compareSteadyRows compares the leading cells, after skipping some of each, within 100 tol.
func compareSteadyRows(t *testing.T, model string, actual, expected [][]string, actualOffset, expectedOffset int) {
	t.Helper()
	tolerance := 1e-6
	if strings.HasPrefix(model, "vlasov") {
		tolerance = 1e-4
	}
	if len(actual) != len(expected) {
		t.Fatalf("%s: rows %v, expected %v", model, actual, expected)
	}
	for i, row := range expected {
		for j, cell := range row[expectedOffset:] {
			x, _ := strconv.ParseFloat(actual[i][actualOffset+j], 64)
			y, err := strconv.ParseFloat(cell, 64)
			if actual[i][actualOffset+j] != cell && (err != nil || !(math.Abs(x-y) <= tolerance*max(1, math.Abs(y)))) {
				t.Errorf("%s: row %v, expected %v", model, actual[i], row)
			}
		}
	}
}

func TestSteadyStatesMatchReferences(t *testing.T) {
	for _, model := range steadyModels {
		actual, expected := runSteady(t, model, "out", map[string]any{}), readSteadyRows(t, filepath.Join(steadyDirectory, model+".csv"))
		compareSteadyRows(t, model, actual, expected, 0, 0)
	}
}

func TestSteadyCurvesMatchReferences(t *testing.T) {
	for _, tc := range []struct{ file, member, list string }{{"transfer", "transfer", "omega"}, {"isi-density", "isi", "times"}, {"bifurcations", "bifurcations", ""}} {
		rows, keyLength := readSteadyRows(t, filepath.Join(steadyDirectory, tc.file+".csv")), 1
		if tc.list == "" {
			keyLength = 4
		}
		for len(rows) > 0 {
			key, points := rows[0][:keyLength], []string(nil)
			for len(points) < len(rows) && slices.Equal(rows[len(points)][:keyLength], key) {
				points = append(points, rows[len(points)][1])
			}
			members, offset := map[string]any{tc.list: json.RawMessage("[" + strings.Join(points, ",") + "]")}, 2
			if tc.list == "" {
				members, offset = map[string]any{"vary": key[1] + "=" + key[2] + ":" + key[3]}, 0
			}
			compareSteadyRows(t, key[0], runSteady(t, key[0], tc.member, members), rows[:len(points)], offset, keyLength)
			rows = rows[len(points):]
		}
	}
}
