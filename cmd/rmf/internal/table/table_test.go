package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/elephant-rmf/rmf/internal/fault"
)

var edgeColumns = []Column{{Name: "source", Integer: true}, {Name: "target", Integer: true}, {Name: "weight"}}

func writeTemporaryFile(tb testing.TB, name, contents string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

func readEdges(path string) (rows [][]float64, err error) {
	err = Read(path, edgeColumns, func(row []float64) error {
		rows = append(rows, slices.Clone(row))
		return nil
	})
	return rows, err
}

func expectInputError(t *testing.T, err error, message string) {
	t.Helper()
	if _, ok := errors.AsType[*fault.Input](err); !ok || !strings.Contains(err.Error(), message) {
		t.Errorf("actual %v\nexpected an input error with %q", err, message)
	}
}

func encodeUTF16(order binary.AppendByteOrder, text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func TestDialects(t *testing.T) {
	t.Parallel()
	const clean = "source,target,weight\n3,2,0.5\n2,1,1.125\n"
	tabs := strings.ReplaceAll(clean, ",", "\t")
	semicolons := strings.NewReplacer(",", ";", ".", ",").Replace(clean)
	for name, text := range map[string]string{
		"clean":                 clean,
		"no final newline":      strings.TrimSpace(clean),
		"BOM":                   "\ufeff" + clean,
		"two BOMs":              "\ufeff\ufeff" + clean,
		"BOM under a title":     "Edges\n\ufeff\"source\",target,weight\n3,2,0.5\n2,1,1.125\n",
		"UTF-16 LE":             encodeUTF16(binary.LittleEndian, "\ufeff"+tabs),
		"UTF-16 BE":             encodeUTF16(binary.BigEndian, "\ufeff"+clean),
		"Latin-1 note":          "source,target,weight,note\n3,2,0.5,caf\xe9\n2,1,1.125,\n",
		"CRLF":                  strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                    strings.ReplaceAll(clean, "\n", "\r"),
		"CRCRLF":                strings.ReplaceAll(clean, "\n", "\r\r\n"),
		"end-of-file mark":      clean + "\x1a",
		"tabs":                  tabs,
		"tabs, decimal commas":  strings.ReplaceAll(tabs, ".", ","),
		"bars":                  strings.ReplaceAll(clean, ",", "|"),
		"aligned":               "  source  target weight \n   3  2   0.5\n 2   1 1.125  \n",
		"semicolons":            semicolons,
		"semicolons, points":    strings.ReplaceAll(clean, ",", ";"),
		"sep line":              "sep=;\r\n" + semicolons,
		"quoted":                `"source","target","weight"` + "\n" + `"3","2","0.5"` + "\n" + `"2","1","1.125"`,
		"quoted decimal commas": "source,target,weight\n3,2,\"0,5\"\n2,1,\"1,125\"\n",
		"padded":                " source , target,\tweight \n 3 , 2 ,\u00a00.5 \n2, 1, 1.125\n",
		"case and order":        "Weight,note,TARGET,Source\n0.5,\"a, \"\"b\"\"\nc\",2,3\n1.125,,1,2\n",
		"blank rows":            "\n,,\nsource,target,weight\n\n3,2,0.5\n , ,\n  \n2,1,1.125\n,,\n",
		"titles":                "My \"network\nexported,2024,10\n" + clean,
		"title like a header":   "The source target weight list\nweight,source,target,swapped\n" + clean,
		"comments":              "# target,source,weight\nsource,target,weight\n# source and target and weight\n3,2,0.5\n# 9,9,9\n#x\n2,1,1.125\n",
		"NumPy":                 "# source target weight\n3.0e+00 2.0e+00 5.0e-01\n2.0e+00 1.0e+00 1.125e+00\n",
		"trailing separators":   "source,target,weight\n3,2,0.5,\n2,1,1.125,,\n",
		"side notes":            "source\ttarget\tweight\t\n3\t2\t0.5\t7\n2\t1\t1.125\t\n",
		"pandas index":          ",source,target,weight\n0,3,2,0.5\n1,2,1,1.125\n",
		"pandas index, tabs":    "\tsource\ttarget\tweight\n0\t3\t2\t0.5\n1\t2\t1\t1.125\n",
		"# column":              "#,source,target,weight\n#1,3,2,0.5\n#2,2,1,1.125\n",
		"R write.table":         `"source" "target" "weight"` + "\n" + `"4" 3 2 0.5` + "\n" + `"9" 2 1 1.125`,
		"R without quotes":      "source,target,weight\n1,3,2,0.5\n2,2,1,1.125\n",
		"R row names":           "source\ttarget\tweight\na\t3\t2\t0.5\nb\t2\t1\t1.125\n",
	} {
		rows, err := readEdges(writeTemporaryFile(t, "e.csv", text))
		if err != nil || !reflect.DeepEqual(rows, [][]float64{{3, 2, 0.5}, {2, 1, 1.125}}) {
			t.Errorf("%s: actual %v, %v", name, rows, err)
		}
	}
}

// Concatenated files repeat their header. These have fewer than two numbers in a row.
func TestRepeatedHeaderHidesNoRows(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"source,target\na,b\nsource,target\nb,c", "source target weight\na b 1\nSource Target Weight\nb c 1"} {
		_, err := formatEdges(t, "e.csv", text)
		expectInputError(t, err, "e.csv:3: this line repeats the header")
	}
	_, err := ReadSpikes(writeTemporaryFile(t, "s.csv", "t\n1\n2\nt\n3"), nil, false)
	expectInputError(t, err, "s.csv:4: this line repeats the header")
	if spikes, err := ReadSpikes(writeTemporaryFile(t, "s.txt", "# t\n1\n2\n# t\n3"), nil, false); err != nil || spikes.Count != 3 {
		t.Errorf("actual %+v, %v; expected 3 spikes", spikes, err)
	}
	if spikes, err := ReadSpikes(writeTemporaryFile(t, "s.txt", "Spike times\nof today\n\ntime\n1"), nil, false); err != nil || spikes.Count != 1 {
		t.Errorf("under a title: actual %+v, %v; expected 1 spike", spikes, err)
	}
}

func TestLinesAreCountedAcrossBuffers(t *testing.T) {
	t.Parallel()
	const rows = 400_000 // more than is read in search of the header
	for _, end := range []string{"\r\n", "\r"} {
		path := writeTemporaryFile(t, "e.csv", "source,target,weight"+end+strings.Repeat("1,2,3"+end, rows)+"1,2,x")
		err := Read(path, edgeColumns, func([]float64) error { return nil })
		expectInputError(t, err, fmt.Sprintf("e.csv:%d: weight", rows+2))
	}
}

func TestNumbers(t *testing.T) {
	t.Parallel()
	for cell, expected := range map[string]float64{
		"+.5": 0.5, "1,5E-03": 0.0015, "−2,5": -2.5, "1,234": 1.234, "0.123": 0.123, "1234.567": 1234.567, "007": 7,
		"1.234,5": 1234.5, "-1,234.5": -1234.5, "1,234,567": 1234567, "1.234.567": 1234567, "1\u202f234,5": 1234.5, "1'234": 1234,
	} {
		rows, err := readEdges(writeTemporaryFile(t, "e.csv", "source;target;weight\n1;1;"+cell))
		if err != nil || rows[0][2] != expected {
			t.Errorf("%s: actual %v, %v; expected %v", cell, rows, err, expected)
		}
	}
	for _, cell := range []string{"1,2,3", "1.2,3", "12,34.5", "1 2", "1_0", "5%", "--1", "-", ",", "1,5 Hz", "NA", "#N/A"} {
		_, err := readEdges(writeTemporaryFile(t, "e.csv", "source;target;weight\n1;1;"+cell))
		expectInputError(t, err, fmt.Sprintf("e.csv:2: weight = %q: expected a number", cell))
	}
}

func TestEveryFloatReadsBack(t *testing.T) {
	t.Parallel()
	numbers := rapid.Float64()
	for seed := range 2000 {
		expected := numbers.Example(seed)
		for _, decimalMark := range []string{".", ","} {
			cell := strings.Replace(strconv.FormatFloat(expected, "gfE"[seed%3], -1, 64), ".", decimalMark, 1)
			if actual, ok := new(numberParser).parse(cell, cellPosition{}); !ok || actual != expected {
				t.Errorf("%s reads as %v", cell, actual)
			}
		}
	}
}

func TestInvalidTables(t *testing.T) {
	t.Parallel()
	const header = "source,target,weight\n"
	for text, message := range map[string]string{
		"":                                       "e.csv: it is empty",
		"note," + header + "# of,1,2,3\n":        "e.csv:2: this could be a comment, or a row",
		"1,2,3\n":                                "e.csv: no header: expected the columns source, target, weight",
		"title\nsource,target,wieght\n1,2,3\n":   `e.csv:2: no column weight in "source,target,wieght"`,
		"source,target,weight,Weight\n1,2,3,4":   "e.csv:1: columns 3 and 4 are both named weight",
		"PK\x03\x04\x00":                         "it is not text",
		encodeUTF16(binary.LittleEndian, header): "it is not text",
		header:                                   "e.csv:1: the table has no rows",
		header + "1,2,3\n\n1,2\n":                "e.csv:4: the header names 3 columns, but a row has 2",
		header + "1,2,3\n1,2,0,5\n":              "e.csv:3: the header names 3 columns, but a row has 4",
		header + "1,2,0,5\n2,3,1,5\n":            "write numbers with a decimal point",
		header + "5,2,0.5,7\n":                   "e.csv:2: the header names 3 columns, but a row has 4",
		header + "a,1,2,3\n1,2,3\n":              "e.csv:3: this row has 3 cells and the first has 4",
		header + "1,,3\n":                        "e.csv:2: target is empty",
		header + "#N/A,2,3\n":                    `source = "#N/A"`,
		header + "1,2,nan\n":                     "e.csv:2: weight = NaN: expected a finite number",
		header + "1,2,1e999\n":                   "weight = +Inf: expected a finite number",
		header + "1.5,2,1\n":                     "source = 1.5: expected an integer",
		header + "1e300,2,1\n":                   "expected an integer of at most",
		header + "1,2,\"3\n4,5,6\n":              "e.csv:2: extraneous or missing \"",
		header + "1,2,3\n" + header:              "e.csv:3: this line repeats the header",
		header + "1,2,\"1,234\"\n":               "e.csv:2: weight = 1,234 is ambiguous",
		header + "1,2,\"1,234\"\n1,2,0.5\n":      "e.csv:2: weight = 1,234 is ambiguous",

		header + "1,\"1,200\",1\n":                            "e.csv:2: target = 1,200 is ambiguous",
		"source;target;weight\n1;2;0.5\n1;2;0,5\n1;2;1.234\n": "e.csv:4: weight = 1.234 is ambiguous",
		"source;target;weight\n1;2;1.234\n":                   "e.csv:2: weight = 1.234 is ambiguous",
		"source;target;weight\n1;2;0,5\n1.000;2;1\n":          "e.csv:3: source = 1.000 is ambiguous",
		"source;target;weight\n1;2;1,234\n1;2;0.5\n":          "e.csv:2: weight = 1,234 is ambiguous",
		"source\ttarget\tweight\n1\t2\t-1,234\n":              "e.csv:2: weight = -1,234 is ambiguous",
		header + "1,2,3" + strings.Repeat(",", 2<<20):         "e.csv: the row after line 1 is longer than the limit of 1 MB",
	} {
		_, err := readEdges(writeTemporaryFile(t, "e.csv", text))
		expectInputError(t, err, message)
	}
}

func TestFilesThatCannotBeRead(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"e.csv", "e.npz", "e.json"} {
		path := writeTemporaryFile(t, name, "")
		if err := os.Truncate(path, maxFileSize+1); err != nil {
			t.Fatal(err)
		}
		_, err := readEdges(path)
		expectInputError(t, err, name+": it is larger than the limit of 256 MB")
	}
	_, err := readEdges(t.TempDir())
	expectInputError(t, err, "it is a directory")
	_, err = readEdges("gone.csv")
	if expectInputError(t, err, "gone.csv: "); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("%v is not os.ErrNotExist", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("title\nsource;target;weight\n1;2;1.234,5\n", uint8(0))
	f.Add("\"source\" \"target\" \"weight\"\n\"1\" 1 2 3\n# note\n", uint8(0))
	f.Add(`{"source": [1], "target": [2], "weight": [null]}`, uint8(1))
	f.Add(`[{"source": 1, "target": 2, "weight": NaN}]`, uint8(1))
	f.Add(encodeNPY("<f8", "(1,)", []float64{1}), uint8(2))
	f.Fuzz(func(t *testing.T, contents string, format uint8) {
		name := []string{"e.csv", "e.json", "e.npz"}[format%3]
		if name == "e.npz" { // the checksum would reject every mutated archive
			contents = encodeNPZ(t, contents, contents, contents)
		}
		rows, err := readEdges(writeTemporaryFile(t, name, contents))
		if err != nil {
			expectInputError(t, err, name)
		}
		for _, row := range rows {
			if row[0] != math.Trunc(row[0]) || !fault.IsFinite(row[2]) {
				t.Errorf("invalid row %v", row)
			}
		}
	})
}

func BenchmarkMillionEdges(b *testing.B) {
	text := []byte("source,target,weight\n")
	for i := range 1_000_000 {
		text = fmt.Appendf(text, "%d,%d,%g\n", 1+i*7919%10_000, 1+i/100, 1/float64(1+i%97))
	}
	path := writeTemporaryFile(b, "e.csv", string(text))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if err := Read(path, edgeColumns, func([]float64) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}
