package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// readMatrix returns the entries and the labels, and panics at an invalid entry.
func readMatrix(path string) (entries, []string, error) {
	sums := entries{}
	m := Matrix{MaxSize: 100_000, Visit: func(row, column int, value float64) error {
		sums[[2]int{row, column}] += value
		return nil
	}}
	err := m.Read(path)
	for indices, value := range sums {
		if err == nil && (min(indices[0], indices[1]) < 0 || max(indices[0], indices[1]) >= m.Size || math.IsNaN(value)) {
			panic(fmt.Sprintf("entry %v = %v of a matrix of size %d", indices, value, m.Size))
		}
	}
	return sums, m.Labels, err
}

type entries map[[2]int]float64

func encodeSparse(t *testing.T, format string, shape, major, minor []int32, data string) string {
	t.Helper()
	names := []string{"format", "shape", "indptr", "indices", "data"}
	if format == "coo" {
		names[2], names[3] = "row", "col"
	}
	encode := func(values []int32) string { return encodeNPY("<i4", fmt.Sprintf("(%d,)", len(values)), values) }
	return encodeArchive(t, names, encodeNPY("|S3", "()", []byte(format)), encode(shape), encode(major), encode(minor), data)
}

func TestMatrixDialects(t *testing.T) {
	t.Parallel()
	for text, labels := range map[string]string{
		"0 -1.5\n1.5 0":                                                              "",
		"\ufeffWeights\r\n\r\n0,-1.5\r\n1.5,0":                                       "",
		"0, -1.5,\n,,\n1.5, 0,":                                                      "",
		"sep=;\n0;-1,5\n1,5;0":                                                       "",
		"0\t-1,5\n1,5\t0":                                                            "",
		"  0  -1.5\n1.5\t0":                                                          "",
		"a,b\n0,-1.5\n1.5,0":                                                         "",
		"\t0\t1\n0\t0\t-1.5\n1\t1.5\t0":                                              "0 1",
		"node,E,I\nE,0,-1.5\nI,1.5,0":                                                "E I",
		`"E" "I"` + "\n" + `"E" 0 -1.5` + "\n" + `"I" 1.5 0`:                         "E I",
		`"","V1","V2"` + "\n" + `"1",0,-1.5` + "\n" + `"2",1.5,0`:                    "",
		"node,E,I\nunit,nS,nS\nE,0,-1.5\nI,1.5,0":                                    "E I",
		"Weights\n,0,1\n,nS,nS\n0,0,-1.5\n1,1.5,0":                                   "0 1",
		"E I\n(nS) (nS)\nE 0 -1.5\nI 1.5 0":                                          "E I",
		",L\u00a04,I\ufeff\nL 4,0,-1.5\nI\u00a0,1.5,0":                               "L 4 I",
		"%%MatrixMarket matrix array real skew-symmetric\n2 2\n1.5":                  "",
		"%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 2\n2 1 1\n2 1 .5": "",
	} {
		actual, actualLabels, err := readMatrix(writeTemporaryFile(t, "w.txt", text))
		if err != nil || fmt.Sprint(actual) != "map[[0 1]:-1.5 [1 0]:1.5]" || strings.Join(actualLabels, " ") != labels {
			t.Errorf("%q: actual %v with labels %q, %v", text, actual, actualLabels, err)
		}
	}
}

func TestDenseTextLongerThanRowLimit(t *testing.T) {
	t.Parallel()
	const size = 800
	actual, _, err := readMatrix(writeTemporaryFile(t, "w.txt", "title\n"+strings.Repeat(strings.Repeat("0 ", size-1)+"2\n", size)))
	if err != nil || len(actual) != size || actual[[2]int{size - 1, size - 1}] != 2 {
		t.Errorf("actual %d entries, %v; expected %d", len(actual), err, size)
	}
}

func TestInvalidMatrices(t *testing.T) {
	t.Parallel()
	const banner = "%%MatrixMarket matrix coordinate real general\n"
	one, square := encodeNPY("<f8", "(1,)", []float64{1}), []int32{2, 2}
	for _, tc := range [][3]string{
		{"w.txt", "", "it has no row of numbers"},
		{"w.txt", "1 2 3\n4 5 6", "w.txt:1: from this line on, its shape is (2, 3): expected a square matrix"},
		{"w.txt", "1 2\n3", "w.txt:2: this row has 1 cells"},
		{"w.txt", "1 2\n3 x", `w.txt:2: column 2 = "x"`},
		{"w.txt", "1 2\n3 nan", "w.txt:2: row 2, column 2 = NaN"},
		{"w.txt", "1,x,3\n1,2\n3,4", "w.txt:1: this line has numbers"},
		{"w.txt", ",1,2\n3,0,0\n4,5,0", `w.txt:1: this line has numbers and the cell ""`},
		{"w.mtx", "title\n" + banner + "3 3 2\n1 1 1\n2 2 1", `w.mtx:1: "title": expected the numbers of rows`},
		{"w.txt", "1;2\n3;1.234", "w.txt:2: weight = 1.234 is ambiguous"},
		{"w.txt", ",a,b\nb,0,1\na,1,0", `"b" labels row 1 and column 2`},
		{"w.txt", ",a,b\n,nS,nS\nb,0,1\na,1,0", `"b" labels row 1 and column 2`},
		{"w.txt", ",a,b\na,x,1\nb,2,0", `w.txt:2: this line has numbers and the cell "x"`},
		{"w.txt", ",a,b\na,,1\nb,2,0", `w.txt:2: this line has numbers and the cell ""`},
		{"w.txt", ",0,1\n0,x,1\n1,2,0", `w.txt:2: this line has numbers and the cell "x"`},
		{"w.mtx", banner + "2 3 0", "w.mtx:2: its shape is (2, 3)"},
		{"w.mtx", banner + "1000000000 1000000000 0", "1 to 100000 rows"},
		{"w.mtx", banner + "2 2 1\n3 1 1", "w.mtx:3: index = 3: expected an integer from 1 to 2"},
		{"w.mtx", banner + "2 2 1000000000000\n1 1 1", "it ends early"},
		{"w.mtx", banner + "2 2 0\n1 1 1", "w.mtx:3: expected no more entries"},
		{"w.mtx", strings.Replace(banner, "real", "complex", 1), `w.mtx:1: it holds a "matrix coordinate complex general"`},
		{"w.npy", one, "its shape is (1)"},
		{"w.npy", encodeNPY("<f8", "(100000, 100000)", []float64{1}), "larger than the limit of 256 MB"},
		{"w.npy", encodeNPY("<f8", "(2, 2)", []float64{1}), "corrupt"},
		{"w.npz", encodeSparse(t, "csr", []int32{2, 3}, []int32{0, 1, 1}, []int32{0}, one), "its shape is (2, 3)"},
		{"w.npz", encodeSparse(t, "csr", square, []int32{0, 1, 1}, []int32{2}, one), "indices[0] = 2: expected an index from 0 to 1"},
		{"w.npz", encodeSparse(t, "csc", square, []int32{0, 1, 0}, []int32{0}, one), "expected 3 offsets that increase"},
		{"w.npz", encodeSparse(t, "coo", square, []int32{-1}, []int32{0}, one), "row[0] = -1"},
		{"w.npz", encodeSparse(t, "coo", square, nil, []int32{0}, one), "differ in length"},
		{"w.npz", encodeSparse(t, "coo", square, nil, nil, encodeNPY("<f8", "(99999999999,)", []float64{1})), "larger than the limit"},
		{"w.npz", encodeSparse(t, "bsr", square, nil, nil, one), "tocsr()"},
	} {
		_, _, err := readMatrix(writeTemporaryFile(t, tc[0], tc[1]))
		expectInputError(t, err, tc[2])
	}
}

func FuzzReadGraph(f *testing.F) {
	f.Add(",a,b\na,0,1\nb,2,0", uint8(0))
	f.Add("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1", uint8(0))
	f.Add("%%MatrixMarket matrix array real skew-symmetric\n2 2\n1", uint8(0))
	f.Add(encodeNPY("<f8", "(1, 1)", []float64{1}), uint8(1))
	f.Add("\x02\x02/\x00\x01\x02/\x01\x00", uint8(2))
	f.Add("a b {'weight': np.float64(0.5)}\nb 007 {}", uint8(5))
	f.Add(encodeNPY("<U1", "(1,)", []int32{'a'}), uint8(6))
	f.Fuzz(func(t *testing.T, contents string, format uint8) {
		format %= 7
		name := []string{"w.txt", "w.npy", "w.npz", "w.npz", "w.npz", "e.txt", "e.npz"}[format]
		switch name {
		case "e.npz":
			contents = encodeNPZ(t, contents, contents)
		case "w.npz": // the shape and the two arrays of indices, a byte for each number
			var parts [3][]int32
			for i, part := range strings.SplitN(contents, "/", 3) {
				for _, c := range []byte(part) {
					parts[i] = append(parts[i], int32(int8(c)))
				}
			}
			data := encodeNPY("<i4", fmt.Sprintf("(%d,)", len(parts[2])), slices.Repeat([]int32{1}, len(parts[2])))
			contents = encodeSparse(t, []string{"csr", "csc", "coo"}[format-2], parts[0], parts[1], parts[2], data)
		}
		var err error
		if path := writeTemporaryFile(t, name, contents); name[0] == 'w' {
			_, _, err = readMatrix(path)
		} else {
			err = Read(path, new(NodeSet).ListColumns(), func(row []float64) error {
				if !fault.IsFinite(row[0]+row[1]) || math.IsInf(row[2], 0) {
					t.Errorf("invalid row %v", row)
				}
				return nil
			})
		}
		if err != nil {
			expectInputError(t, err, name)
		}
	})
}
