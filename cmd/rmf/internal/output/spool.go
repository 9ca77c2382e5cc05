package output

import (
	"encoding/binary"
	"math"
	"path/filepath"
)

// blockRows is the number of rows of a column-major format that are held in memory. Full blocks are stored in a
// scratch file, column by column.
const blockRows = 1 << 15

// encodeColumn returns column i of the buffered rows, reusing data. Every cell is eight little-endian bytes: an int64
// for an Integer, and otherwise a float64.
func (t *Table) encodeColumn(data []byte, i int) []byte {
	data, isInteger := data[:0], t.columns[i].Kind == Integer
	for n := i; n < len(t.cells); n += len(t.columns) {
		cell := math.Float64bits(t.cells[n])
		if isInteger {
			cell = uint64(int64(t.cells[n]))
		}
		data = binary.LittleEndian.AppendUint64(data, cell)
	}
	return data
}

// decodeCell returns cell n of an encoded column.
func decodeCell(data []byte, n int, kind Kind) float64 {
	cell := binary.LittleEndian.Uint64(data[8*n:])
	if kind == Integer {
		return float64(int64(cell))
	}
	return math.Float64frombits(cell)
}

// flushBlock appends the full block to the scratch file.
func (t *Table) flushBlock() {
	var err error
	if t.scratch == nil {
		t.scratch, err = createTemporary(filepath.Dir(t.file.target), 0o600)
	}
	for i := 0; i < len(t.columns) && err == nil; i++ {
		t.buffers[0] = t.encodeColumn(t.buffers[0], i)
		_, err = t.scratch.Write(t.buffers[0])
	}
	t.file.recordError(err)
	t.cells, t.flushCount = t.cells[:0], t.flushCount+1
}

// scanColumn calls visit with each encoded block of column i, until a write fails.
func (t *Table) scanColumn(i int, visit func(data []byte)) {
	data := make([]byte, 8*min(t.countRows(), blockRows))
	for block := 0; block < t.flushCount && t.Err() == nil; block++ {
		_, err := t.scratch.ReadAt(data, int64(block*len(t.columns)+i)*8*blockRows)
		if t.file.recordError(err); err == nil {
			visit(data)
		}
	}
	visit(t.encodeColumn(data, i))
}

// countRows returns the number of rows of a column-major table.
func (t *Table) countRows() int { return t.flushCount*blockRows + t.countBufferedRows() }
