package table

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// encodeNPY returns an array as NumPy saves it, with any dtype and shape in its header.
func encodeNPY[T number](dtype, shape string, values []T) string {
	return encodeNPYWithHeader(1, fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }\n", dtype, shape), values)
}

func encodeNPYWithHeader[T number](version byte, header string, values []T) string {
	text := binary.LittleEndian.AppendUint16(append([]byte("\x93NUMPY"), version, 0), uint16(len(header)))
	if version > 1 {
		text = append(text, 0, 0)
	}
	text = append(text, header...)
	var order binary.ByteOrder = binary.LittleEndian
	if strings.Contains(header, ">") {
		order = binary.BigEndian
	}
	text, _ = binary.Append(text, order, values)
	return string(text)
}

// encodeNPZ returns an archive of the arrays source, target and weight, or the first few of them.
func encodeNPZ(t *testing.T, arrays ...string) string {
	t.Helper()
	return encodeArchive(t, []string{"source", "target", "weight"}, arrays...)
}

func encodeArchive(t *testing.T, names []string, arrays ...string) string {
	t.Helper()
	var text strings.Builder
	archive := zip.NewWriter(&text)
	for i, array := range arrays {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: names[i] + ".npy"})
		if err == nil {
			_, err = entry.Write([]byte(array))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestArrays(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"e.json":       `{"model": {"p": 1}, "Source": [3, 2], "target": [2.0, 1], "weight": [0.5, 1.125]}`,
		"pandas.json":  `{"source":{"7":3,"2":2},"note":{"7":"a","2":null},"target":{"7":2,"2":1},"weight":{"7":0.5,"2":1.125}}`,
		"records.json": `[{"source":3,"target":2,"weight":0.5,"note":{"a":[]}},{"weight":1.125,"target":1,"source":2}]`,
		"python.json":  `{"NaN \" NaN": [NaN, -Infinity, Infinity], "source": [3, 2], "target": [2, 1], "weight": [0.5, 1.125]}`,
		"headers.npz": encodeNPZ(t,
			encodeNPYWithHeader(1, `{'shape':(2,1),'fortran_order':True,'descr':'<i8'}`, []int64{3, 2}),
			encodeNPYWithHeader(2, `{ "fortran_order" : False, "shape" : (1L, 2L), "descr" : "<i4" }  `, []int32{2, 1}),
			encodeNPYWithHeader(3, "{'descr': 'f8', 'fortran_order': False, 'shape': (2,)}\n", []float64{0.5, 1.125})),
		"a.npz": encodeNPZ(t, encodeNPY("<i8", "(2,)", []int64{3, 2}), encodeNPY("<i4", "(2,)", []int32{2, 1}), encodeNPY("<f8", "(2,)", []float64{0.5, 1.125})),
		"b.NPZ": encodeNPZ(t, encodeNPY("|u1", "(2,)", []uint8{3, 2}), encodeNPY(">f8", "(2,)", []float64{2, 1}), encodeNPY("<f4", "(2,)", []float32{0.5, 1.125})),
	} {
		rows, err := readEdges(writeTemporaryFile(t, name, text))
		if err != nil || !reflect.DeepEqual(rows, [][]float64{{3, 2, 0.5}, {2, 1, 1.125}}) {
			t.Errorf("%s: actual %v, %v", name, rows, err)
		}
	}
}

func TestInvalidArrays(t *testing.T) {
	t.Parallel()
	one := encodeNPY("|u1", "(1,)", []uint8{'A'})
	for _, tc := range [][3]string{
		{"e.json", `[1]`, "unexpected 1: expected an object with an array for each column"},
		{"e.json", ``, "it is empty"},
		{"e.json", `{"source": [1,`, "not valid JSON"},
		{"e.json", `{"source": [1]} {"source": [2]}`, "text after the first JSON value"},
		{"e.json", `{"source": [1], "source": [2]}`, "two columns are named source"},
		{"e.json", `[{"source": 1, "Source": 2}]`, "two columns are named source"},
		{"e.json", `{"source": {"0": 1, "1": 2}, "target": {"1": 1, "0": 2}}`, "different row keys"},
		{"e.json", `[{"source": 1, "target": 1, "weight": 1}, {"source": 1, "target": 1}]`, "row 2: weight = NaN"},
		{"e.json", `{"source": [1], "target": [1], "weight": [Infinity]}`, "row 1: weight = +Inf"},
		{"e.json", `{"source": [1], "target": [1], "weight": [null]}`, "e.json: row 1: weight = NaN"},
		{"e.json", `{"source": [1], "target": [1], "weight": ["1"]}`, `row 1: weight = "1": expected a number`},
		{"e.json", `{"source": [1], "target": [1], "weight": []}`, "source has 1 values and weight has 0"},
		{"e.json", `{"source": [], "target": [], "weight": []}`, "no rows"},
		{"e.npz", encodeNPZ(t, one, one, one)[:200], "not a complete NPZ file"},
		{"e.npz", encodeNPZ(t, one, one), `no column weight in "source,target"`},
		{"e.npz", strings.Replace(encodeNPZ(t, one, one, one), "}\nA", "}\nB", 1), "array source: it is corrupt"},
		{"e.npz", encodeNPZ(t, one, one, encodeNPY("<f8", "(3,)", []float64{1})), "array weight: it is corrupt"},
		{"e.npz", encodeNPZ(t, one, one, encodeNPY("<f8", "(1000000000000,)", []float64{1})), "larger than the limit of 256 MB"},
		{"e.npz", encodeNPZ(t, one, one, encodeNPY("<f8", "(2, 2)", []float64{1})), "expected a vector"},
		{"e.npz", encodeNPZ(t, one, one, encodeNPY("|O", "(1,)", []float64{1})), "expected integers, float32 or float64"},
		{"e.npz", encodeNPZ(t, one, one, "\x93NUMPY\x02\x00\xff\xff\xff\xff"), "corrupt"},
		{"e.npz", encodeNPZ(t, one, one, "\x93NUMPY\x01\x00\x04\x00abcd"), "corrupt"},
	} {
		_, err := readEdges(writeTemporaryFile(t, tc[0], tc[1]))
		expectInputError(t, err, tc[2])
	}
}
