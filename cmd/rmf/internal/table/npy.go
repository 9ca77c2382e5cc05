package table

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode/utf32"
)

var errCorrupt = errors.New("it is corrupt, or not a NumPy array")

// An npyArray is an array in NPY format, read up to the end of its header.
type npyArray struct {
	data          io.Reader
	shape         []int
	isColumnMajor bool
	itemSize      int
	order         binary.ByteOrder
	scan          arrayScanner // nil for text
}

// An arrayScanner calls visit with the index and the value of each of the length elements of an array.
type arrayScanner func(a *npyArray, length int, visit func(index int, value float64) error) error

// readNPYHeader reads a header of version 1.0, 2.0 or 3.0: a Python dict literal, with any key order and spacing.
func readNPYHeader(data io.Reader, allowsText bool) (*npyArray, error) {
	const magic, maxHeaderSize = "\x93NUMPY", 1 << 16
	prefix := make([]byte, 12)
	_, err := io.ReadFull(data, prefix[:10])
	version := prefix[len(magic)]
	if err == nil && version > 1 { // its header size has four bytes, not two
		_, err = io.ReadFull(data, prefix[10:])
	}
	size := binary.LittleEndian.Uint32(prefix[8:])
	if err != nil || string(prefix[:len(magic)]) != magic || version < 1 || version > 3 || size > maxHeaderSize {
		return nil, errCorrupt
	}
	header := make([]byte, size)
	if _, err := io.ReadFull(data, header); err != nil {
		return nil, errCorrupt
	}
	descr := regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`).FindSubmatch(header)
	shape := regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`).FindSubmatch(header)
	if descr == nil || shape == nil {
		return nil, errCorrupt
	}
	dtype := string(descr[1]) // empty for a structured array
	a := &npyArray{data: data, order: binary.LittleEndian, scan: scanners[strings.TrimLeft(dtype, "<>|=")]}
	if count, err := strconv.ParseUint(strings.TrimPrefix(dtype, "<U"), 10, 16); allowsText && strings.HasPrefix(dtype, "<U") && err == nil && count > 0 {
		a.itemSize = 4 * int(count)
	} else if a.scan == nil {
		return nil, fmt.Errorf("its dtype is %.40q: expected integers, float32 or float64", dtype)
	} else {
		a.itemSize = int(dtype[len(dtype)-1] - '0')
	}
	if dtype[0] == '>' {
		a.order = binary.BigEndian
	}
	a.isColumnMajor = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*True`).Match(header)
	for axis := range strings.FieldsSeq(strings.ReplaceAll(string(shape[1]), ",", " ")) {
		size, err := strconv.Atoi(strings.TrimSuffix(axis, "L")) // Python 2 writes 5L
		if err != nil || size < 0 {
			return nil, errCorrupt
		}
		a.shape = append(a.shape, size)
	}
	return a, nil
}

// readVector reads the numbers or names of a vector, which may have further axes of length 1.
// It subtracts their size, counted in float64 values, from remainingCount.
func readVector(entry *zip.File, allowsText bool, remainingCount *int) (vector Array, err error) {
	data, err := entry.Open() // closing it would only recycle its decompressor
	if err != nil {
		return vector, err
	}
	a, err := readNPYHeader(bufio.NewReader(data), allowsText)
	if err != nil {
		return vector, err
	}
	if len(a.shape) == 0 {
		return vector, errors.New("it is a scalar: expected a vector")
	}
	length, valuesPerItem := 1, 1
	for _, size := range a.shape {
		if size != 1 && length != 1 {
			return vector, fmt.Errorf("its shape is %s: expected a vector", formatShape(a.shape))
		}
		length *= size
	}
	if a.scan == nil {
		valuesPerItem = a.itemSize/8 + 3 // with the header of its string
	}
	if length > *remainingCount/valuesPerItem {
		return vector, fmt.Errorf("unpacked, %w", errTooLarge)
	}
	*remainingCount -= length * valuesPerItem
	vector.Values = make([]float64, 0, length)
	if a.scan == nil {
		err = a.readNames(length, &vector)
		return vector, err
	}
	err = a.scan(a, length, func(_ int, value float64) error {
		vector.Values = append(vector.Values, value)
		return nil
	})
	return vector, err
}

func (a *npyArray) readNames(length int, vector *Array) error {
	item, names := make([]byte, a.itemSize), map[string]string{}
	for range length {
		if _, err := io.ReadFull(a.data, item); err != nil {
			return errCorrupt
		}
		if _, found := names[string(item)]; !found {
			text, _ := decodeUTF32(item)
			names[string(item)] = strings.TrimRight(string(text), "\x00")
		}
		vector.AppendName(names[string(item)])
	}
	return checkEnd(a.data)
}

func decodeUTF32(data []byte) ([]byte, error) {
	return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM).NewDecoder().Bytes(data)
}

func formatShape(shape []int) string {
	return fmt.Sprintf("(%.60s)", strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", "))
}

var scanners = map[string]arrayScanner{
	"f8": scanElements[float64], "f4": scanElements[float32], "b1": scanElements[uint8],
	"i8": scanElements[int64], "i4": scanElements[int32], "i2": scanElements[int16], "i1": scanElements[int8],
	"u8": scanElements[uint64], "u4": scanElements[uint32], "u2": scanElements[uint16], "u1": scanElements[uint8],
}

type number interface {
	float64 | float32 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

func scanElements[T number](a *npyArray, length int, visit func(int, float64) error) error {
	const blockSize = 8192
	raw, block := make([]byte, blockSize*a.itemSize), make([]T, blockSize)
	for start := 0; start < length; start += blockSize {
		count := min(blockSize, length-start)
		raw, block = raw[:count*a.itemSize], block[:count]
		if _, err := io.ReadFull(a.data, raw); err != nil {
			return errCorrupt
		}
		if _, err := binary.Decode(raw, a.order, block); err != nil {
			return err
		}
		for i, item := range block {
			if err := visit(start+i, float64(item)); err != nil {
				return err
			}
		}
	}
	return checkEnd(a.data)
}

// checkEnd reads past the last value, where an archive verifies its checksum.
func checkEnd(data io.Reader) error {
	if _, err := io.ReadFull(data, make([]byte, 1)); !errors.Is(err, io.EOF) {
		return errCorrupt
	}
	return nil
}
