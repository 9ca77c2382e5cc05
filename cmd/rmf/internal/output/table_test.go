package output

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"pgregory.net/rapid"
)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeTable returns the bytes of the table that fill writes, and checks that no temporary file remains.
func writeTable(t testing.TB, format string, columns []Column, metadata Metadata, fill func(*Table)) []byte {
	t.Helper()
	dir := t.TempDir()
	files := NewFileTransaction(t.Context(), nil)
	defer files.Discard()
	files.Threads = 3
	fill(files.Create("--out", filepath.Join(dir, "a."+format), format).StartTable(columns, metadata))
	requireNoError(t, files.Commit())
	assertFileNames(t, dir, "a."+format)
	data, err := os.ReadFile(filepath.Join(dir, "a."+format))
	requireNoError(t, err)
	return data
}

// readArray reads one array of an NPZ file with an independent library.
func readArray[T any](t *testing.T, file []byte, name string) (value T) {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	requireNoError(t, err)
	r, err := archive.Open(name + ".npy")
	requireNoError(t, err)
	requireNoError(t, npy.Read(r, &value))
	return value
}

func TestNumberFormatting(t *testing.T) {
	for _, tc := range []struct {
		x        float64
		kind     Kind
		expected string
	}{
		{0.3, Real, "0.3"}, {-12.5, Real, "-12.5"}, {1e6, Real, "1000000"}, {1e15, Integer, "1000000000000000"},
		{0.00025, Real, "0.00025"}, {2.5e-5, Real, "2.5e-05"}, {2.5e-5, Time, "0.000025"}, {1e-100, Time, "1e-100"},
		{1e16, Real, "1e+16"}, {math.Copysign(0, -1), Real, "0"},
		{math.NaN(), Real, "NaN"}, {math.Inf(1), Real, "Inf"}, {math.Inf(-1), Real, "-Inf"},
	} {
		if actual := string(appendNumber(nil, tc.x, tc.kind)); actual != tc.expected {
			t.Errorf("%v is written %s, expected %s", tc.x, actual, tc.expected)
		}
	}
}

func TestNumbersAreTheShortestThatReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := rapid.Float64Range(-10, 10).Draw(t, "mantissa") * math.Pow10(rapid.IntRange(-12, 18).Draw(t, "exponent"))
		actual := string(appendNumber([]byte("1,"), x, Kind(rapid.IntRange(0, 1).Draw(t, "kind")))[2:])
		if x != 0 && actual != strconv.FormatFloat(x, 'f', -1, 64) && actual != strconv.FormatFloat(x, 'e', -1, 64) {
			t.Fatalf("%v is written %s", x, actual)
		}
	})
}

// The table is long enough to fill several of the blocks that the encoders work in.
func TestEveryFormatHoldsTheSameLongTable(t *testing.T) {
	t.Parallel()
	const rows = 2*blockRows + 7
	times, types := make([]float64, rows), make([]int64, rows)
	for i := range times {
		times[i], types[i] = float64(i/3)/7, int64(i%5-1)
	}
	file := func(format string) []byte {
		return writeTable(t, format, []Column{{"t", Time}, {"type", Integer}}, Metadata{}, func(table *Table) {
			for i := range times {
				requireNoError(t, table.WriteRow([]float64{times[i], float64(types[i])}))
			}
		})
	}
	type table struct {
		T    []float64
		Type []int64
	}
	var fromJSON, fromCSV table
	requireNoError(t, json.Unmarshal(file("json"), &fromJSON))
	records, err := csv.NewReader(bytes.NewReader(file("csv"))).ReadAll()
	requireNoError(t, err)
	for _, record := range records[1:] {
		time, _ := strconv.ParseFloat(record[0], 64)
		number, _ := strconv.ParseInt(record[1], 10, 64)
		fromCSV = table{append(fromCSV.T, time), append(fromCSV.Type, number)}
	}
	npz := file("npz")
	fromNPZ := table{readArray[[]float64](t, npz, "t"), readArray[[]int64](t, npz, "type")}
	for format, actual := range map[string]table{"csv": fromCSV, "json": fromJSON, "npz": fromNPZ} {
		if !slices.Equal(actual.T, times) || !slices.Equal(actual.Type, types) {
			t.Errorf("the %s file differs from its rows", format)
		}
	}
}

func TestTextMissingValuesAndMetadata(t *testing.T) {
	seed := uint64(math.MaxUint64)
	file := func(format string) []byte {
		metadata := Metadata{Command: "fit", Model: map[string]float64{"p": 0.7}, Seed: &seed}
		return writeTable(t, format, []Column{{"name", Text}, {"value", Real}}, metadata, func(table *Table) {
			table.AddRecord([]string{"=1+1"}, math.NaN())
			table.AddRecord([]string{`β, "x"`}, -2)
		})
	}
	if actual, expected := string(file("csv")), "name,value\n'=1+1,NaN\n\"β, \"\"x\"\"\",-2\n"; actual != expected {
		t.Errorf("CSV is %q, expected %q", actual, expected)
	}

	var actual struct {
		Format  int `json:"format_version"`
		Version string
		Seed    uint64
		Model   struct{ P float64 }
		Name    []string
		Value   []*float64
	}
	requireNoError(t, json.Unmarshal(file("json"), &actual))
	if actual.Format != 1 || actual.Version == "" || actual.Seed != seed || actual.Model.P != 0.7 ||
		!slices.Equal(actual.Name, []string{"=1+1", `β, "x"`}) || actual.Value[0] != nil || *actual.Value[1] != -2 {
		t.Errorf("JSON holds %+v", actual)
	}

	npz := file("npz")
	if values := readArray[[]float64](t, npz, "value"); !math.IsNaN(values[0]) || values[1] != -2 || readArray[uint64](t, npz, "seed") != seed {
		t.Errorf("NPZ holds the values %v and the seed %d", values, readArray[uint64](t, npz, "seed"))
	}
	for _, expected := range []string{"'descr': '<U6'", "=\x00\x00\x001\x00\x00\x00+\x00\x00\x001\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xb2\x03\x00\x00"} {
		if !bytes.Contains(npz, []byte(expected)) {
			t.Errorf("NPZ lacks %q", expected)
		}
	}
	if !bytes.Equal(npz, file("npz")) {
		t.Error("the same table gave different bytes")
	}
}

func TestTypeLabelsAddATextColumn(t *testing.T) {
	file := func(format string) []byte {
		metadata := Metadata{TypeLabels: []string{"007", "=V1, left"}}
		return writeTable(t, format, []Column{{"t", Time}, {"type", Integer}, {"beta", Real}}, metadata, func(table *Table) {
			requireNoError(t, table.WriteRow([]float64{0, 1, 0.5}))
			requireNoError(t, table.WriteRow([]float64{0, 2, 3}))
		})
	}
	for format, expected := range map[string]string{
		"csv":  "t,type,label,beta\n0,1,007,0.5\n0,2,\"'=V1, left\",3\n",
		"json": `"label": ["007","=V1, left"]`,
		"npz":  "'descr': '<U9', 'fortran_order': False, 'shape': (2,)",
	} {
		if actual := file(format); !bytes.Contains(actual, []byte(expected)) {
			t.Errorf("%s is %q, expected it to contain %q", format, actual, expected)
		}
	}
}

func TestATableWithoutRowsKeepsItsColumns(t *testing.T) {
	file := func(format string) []byte {
		return writeTable(t, format, Columns(Real, "a", "b"), Metadata{}, func(*Table) {})
	}
	if actual := string(file("csv")); actual != "a,b\n" {
		t.Errorf("CSV is %q", actual)
	}
	if actual := file("json"); !json.Valid(actual) || !bytes.Contains(actual, []byte(`"b": []`)) {
		t.Errorf("JSON is %s", actual)
	}
	if actual := readArray[[]float64](t, file("npz"), "b"); len(actual) != 0 {
		t.Errorf("NPZ holds %v", actual)
	}
}

// BenchmarkMillionRows writes a time and eight numbers of full precision in each row, to no disk.
func BenchmarkMillionRows(b *testing.B) {
	columns := append(Columns(Time, "t"), Columns(Real, "a", "b", "c", "d", "e", "f", "g", "h")...)
	for _, format := range TableFormats {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				file := &File{ctx: b.Context(), format: format, target: filepath.Join(b.TempDir(), "a"), w: io.Discard}
				table, row := file.StartTable(columns, Metadata{}), make([]float64, len(columns))
				for i := range 1_000_000 {
					row[0] = float64(i) / 1000
					for j := 1; j < len(row); j++ {
						row[j] = float64(i+j) / float64(77_773*j*j)
					}
					if err := table.WriteRow(row); err != nil {
						b.Fatal(err)
					}
				}
				requireNoError(b, file.finish())
			}
		})
	}
}
