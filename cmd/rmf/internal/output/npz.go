package output

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// edgePrefix starts the names of the arrays of edges in a transient file, and replaces the edges in its model.
const edgePrefix = "edges/"

// An edgeSplitter is a model that can record its edges separately, as columns of type []int32 or []float64.
type edgeSplitter interface {
	SplitEdges(reference string) (record any, columns map[string]any)
}

// An npzWriter writes a table in the format of numpy.savez: a zip archive of uncompressed .npy arrays.
type npzWriter struct {
	*Table
	archive *zip.Writer
}

// writeNPZ stores the columns as vectors and the metadata entries as scalars. None requires pickle.
func (t *Table) writeNPZ() {
	w, metadata := npzWriter{t, zip.NewWriter(t.file)}, t.metadata
	for i := range t.columns {
		w.writeColumn(i)
	}
	var edges map[string]any
	if model, ok := metadata.Model.(edgeSplitter); ok && t.file.isTransient {
		metadata.Model, edges = model.SplitEdges(edgePrefix)
	}
	for _, name := range slices.Sorted(maps.Keys(edges)) {
		dtype := "<f8"
		if _, isInteger := edges[name].([]int32); isInteger {
			dtype = "<i4"
		}
		w.startArray(edgePrefix+name, dtype, fmt.Sprintf("(%d,)", reflect.ValueOf(edges[name]).Len()))(edges[name])
	}
	metadata.visitEntries(w.writeScalar)
	t.file.recordError(w.archive.Close())
}

func (w npzWriter) writeColumn(i int) {
	column, dtype, width := w.columns[i], "<f8", 1
	switch column.Kind {
	case Integer:
		dtype = "<i8"
	case Text:
		for _, text := range w.texts {
			width = max(width, utf8.RuneCountInString(text))
		}
		dtype = fmt.Sprint("<U", width)
	}
	write := w.startArray(column.Name, dtype, fmt.Sprintf("(%d,)", w.countRows()))
	w.scanColumn(i, func(data []byte) {
		if column.Kind == Text {
			characters := w.buffers[0][:0]
			for n := range len(data) / 8 {
				characters = appendUTF32(characters, w.texts[int(decodeCell(data, n, Text))], width)
			}
			data, w.buffers[0] = characters, characters
		}
		write(data)
	})
}

// writeScalar stores a number or a string as itself, and anything else as a string of JSON.
func (w npzWriter) writeScalar(name string, value any) {
	switch value := value.(type) {
	case uint64:
		w.startArray(name, "<u8", "()")(value)
	case string:
		width := utf8.RuneCountInString(value)
		w.startArray(name, fmt.Sprint("<U", width), "()")(appendUTF32(make([]byte, 0, 4*width), value, width))
	default:
		w.writeScalar(name, string(w.marshalJSON(value)))
	}
}

// startArray creates an archive member with its NPY 1.0 header, and returns a function that appends little-endian
// data to it. npyio does not support such streaming.
func (w npzWriter) startArray(name, dtype, shape string) (write func(data any)) {
	member, err := w.archive.CreateHeader(&zip.FileHeader{
		Name:     name + ".npy",
		Method:   zip.Store,
		Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC), // fixed, for reproducible bytes
	})
	w.file.recordError(err)
	write = func(data any) {
		if w.Err() == nil {
			w.file.recordError(binary.Write(member, binary.LittleEndian, data))
		}
	}
	const magic, alignment = "\x93NUMPY\x01\x00", 64
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", dtype, shape)
	header += strings.Repeat(" ", alignment-1-(len(magic)+2+len(header))%alignment) + "\n"
	write(append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), header...))
	return write
}

// appendUTF32 appends text as NumPy stores a string: padded with zeros to width code points.
func appendUTF32(data []byte, text string, width int) []byte {
	for _, r := range text {
		data = binary.LittleEndian.AppendUint32(data, uint32(r))
		width--
	}
	return append(data, make([]byte, 4*width)...)
}
