package table

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

func (m *Matrix) readNPY(path string) error {
	file, _, err := openFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return m.readDenseArray(file)
}

func (m *Matrix) readDenseArray(data io.Reader) error {
	a, err := readNPYHeader(data, false)
	if err != nil {
		return err
	}
	if err := m.setShape(a.shape...); err != nil {
		return err
	}
	if int64(m.Size)*int64(m.Size)*int64(a.itemSize) > maxFileSize {
		return fmt.Errorf("with the shape %s, %w", formatShape(a.shape), errTooLarge)
	}
	return a.scan(a, m.Size*m.Size, func(index int, value float64) error {
		switch {
		case value == 0: // most entries, which need no division
			return nil
		case a.isColumnMajor:
			return m.addEntry(index%m.Size, index/m.Size, value)
		}
		return m.addEntry(index/m.Size, index%m.Size, value)
	})
}

// readNPZ reads what scipy.sparse.save_npz writes, or an archive of one array.
func (m *Matrix) readNPZ(archive *zip.Reader) error {
	if len(archive.File) == 1 {
		entry, err := archive.File[0].Open()
		if err != nil {
			return err
		}
		return m.readDenseArray(entry)
	}
	formatName, _ := decodeString(archive, "format")
	format := string(formatName)
	indexNames := map[string][]string{"csr": {"indptr", "indices"}, "csc": {"indptr", "indices"}, "coo": {"row", "col"}}[format]
	if indexNames == nil {
		return errors.New("expected one array, or a CSR, CSC or COO matrix from scipy.sparse.save_npz; convert another format with tocsr()")
	}
	columns := []Column{{Name: "shape"}, {Name: indexNames[0]}, {Name: indexNames[1]}, {Name: "data"}}
	arrays, err := query{columns, describeColumns(columns)}.decodeArrays(archive)
	if err != nil {
		return err
	}
	shape, major, minor, data := arrays[0].Values, arrays[1].Values, arrays[2].Values, arrays[3].Values
	if len(shape) != 2 {
		return fmt.Errorf("it has %d axes: expected a square matrix", len(shape))
	}
	if err := m.setShape(int(shape[0]), int(shape[1])); err != nil {
		return err
	}
	isCompressed, maxMajor := format != "coo", m.Size-1
	if isCompressed {
		maxMajor = len(data)
	}
	if err := cmp.Or(checkIndices(indexNames[0], major, maxMajor), checkIndices(indexNames[1], minor, m.Size-1)); err != nil {
		return err
	}
	switch {
	case len(minor) != len(data) || !isCompressed && len(major) != len(data):
		return errors.New("its indices and its data differ in length")
	case isCompressed && (len(major) != m.Size+1 || major[0] != 0 || int(major[m.Size]) != len(data) || !slices.IsSorted(major)):
		return fmt.Errorf("array indptr: expected %d offsets that increase from 0 to %d", m.Size+1, len(data))
	}
	for n, i := 0, 0; n < len(data) && err == nil; n++ {
		if !isCompressed {
			i = int(major[n])
		}
		for isCompressed && int(major[i+1]) <= n {
			i++
		}
		if j := int(minor[n]); format == "csc" {
			err = m.addEntry(j, i, data[n])
		} else {
			err = m.addEntry(i, j, data[n])
		}
	}
	return err
}

func checkIndices(name string, indices []float64, maxIndex int) error {
	for n, index := range indices {
		if index < 0 || index > float64(maxIndex) || index != math.Trunc(index) {
			return fmt.Errorf("%s[%d] = %v: expected an index from 0 to %d", name, n, index, maxIndex)
		}
	}
	return nil
}
