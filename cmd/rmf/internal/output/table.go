package output

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/version"
)

// TableFormats are the extensions that [File.StartTable] can write. A new one needs only an entry of columnWriters.
var TableFormats = append([]string{"csv"}, slices.Sorted(maps.Keys(columnWriters))...)

// columnWriters write the column-major formats, after the last row.
var columnWriters = map[string]func(*Table){"json": (*Table).writeJSON, "npz": (*Table).writeNPZ}

// formatVersion is incremented when a JSON or NPZ file changes incompatibly.
const formatVersion = 1

// Kind determines how a column is stored and formatted.
type Kind uint8

// The kinds of column.
const (
	Real     Kind = iota // the shortest decimal that reads back exactly
	Time                 // a Real in fixed notation down to 1e-9
	Integer              // an integer of magnitude below 2^53; int64 in NPZ
	Text                 // a string; see [Table.AddRecord]
	Optional             // a Real whose NaN is an empty cell in CSV
)

// A Column is the name and kind of one column of a table.
type Column struct {
	Name string
	Kind Kind
}

// Columns returns columns of one kind.
func Columns(kind Kind, names ...string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = Column{name, kind}
	}
	return columns
}

// ListNames returns the name of each column.
func ListNames(columns []Column) (names []string) {
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}

// Index returns the index of the column with the given name, or -1.
func Index(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
}

// Metadata records the provenance of a table. JSON and NPZ files store its nonzero fields and the program's version;
// CSV files do not.
type Metadata struct {
	Command  string  // "solve"
	Model    any     // the resolved model, for encoding/json
	Settings any     // what else the numbers depend on, for encoding/json
	Seed     *uint64 // of a simulation
	// TypeLabels, if not nil, holds the label of each type. A table with the column "type" then gets the
	// Text column "label" after it. The table fills it in, so the caller's columns and rows do not change.
	TypeLabels []string
}

// visitEntries calls visit with the name and the value of each stored field.
func (m Metadata) visitEntries(visit func(name string, value any)) {
	visit("format_version", uint64(formatVersion))
	visit("version", version.String())
	if m.Command != "" {
		visit("command", m.Command)
	}
	if m.Seed != nil {
		visit("seed", *m.Seed)
	}
	if m.Settings != nil {
		visit("settings", m.Settings)
	}
	if m.Model != nil {
		visit("model", m.Model)
	}
}

// A Table accepts rows one at a time, in constant memory. It writes nothing, not even a header, until it has a row
// or is committed. A nil Table discards its rows.
type Table struct {
	file       *File
	columns    []Column
	metadata   Metadata
	hasText    bool
	labelIndex int // of the column of type labels, or -1

	cells       []float64 // the buffered rows; a Text cell holds an index into texts
	texts       []string
	textIndices map[string]int
	buffers     [][]byte // one for each formatting thread

	writeColumns func(*Table) // nil for CSV
	flushCount   int
	lastFlush    time.Time // CSV only
	scratch      *os.File  // column-major formats only
}

// StartTable starts a table in the file's format, or returns nil if f is nil. [FileTransaction.Commit] completes it.
func (f *File) StartTable(columns []Column, metadata Metadata) *Table {
	if f == nil {
		return nil
	}
	t := &Table{file: f, columns: columns, metadata: metadata, labelIndex: -1, textIndices: map[string]int{}}
	if i := Index(columns, "type"); i >= 0 && metadata.TypeLabels != nil {
		t.columns, t.labelIndex = slices.Insert(slices.Clone(columns), i+1, Column{"label", Text}), i+1
	}
	t.hasText = slices.ContainsFunc(t.columns, func(c Column) bool { return c.Kind == Text })
	t.buffers, t.writeColumns, t.lastFlush = make([][]byte, max(f.threadCount, 1)), columnWriters[f.format], time.Now()
	f.table = t
	return t
}

// Add appends a row to a table without Text columns. NaN marks a missing Real.
func (t *Table) Add(numbers ...float64) { t.AddRecord(nil, numbers...) }

// WriteRow is Add for a producer that should stop at the first write error. t must not be nil.
func (t *Table) WriteRow(numbers []float64) error {
	t.AddRecord(nil, numbers...)
	return t.Err()
}

// Err returns the first write error. t must not be nil.
func (t *Table) Err() error { return t.file.err }

// AddRecord appends a row whose Text columns hold text and whose other columns hold numbers, each in order.
func (t *Table) AddRecord(text []string, numbers ...float64) {
	if t == nil || t.file.err != nil {
		return
	}
	start := len(t.cells)
	t.cells = append(t.cells, numbers...)
	for i := 0; t.hasText && i < len(t.columns); i++ {
		if i == t.labelIndex {
			t.insertText(start+i, t.metadata.TypeLabels[int(t.cells[start+i-1])-1])
		} else if t.columns[i].Kind == Text {
			t.insertText(start+i, text[0])
			text = text[1:]
		}
	}
	switch {
	case len(t.cells) != start+len(t.columns) || len(text) > 0:
		panic("output: the row does not match the columns")
	case t.writeColumns == nil:
		if len(t.cells) >= batchCells || time.Since(t.lastFlush) >= flushInterval {
			t.flushLines()
		}
	case len(t.cells) == blockRows*len(t.columns):
		t.flushBlock()
	case len(t.cells) >= batchCells: // growing it by steps would leave several blocks of garbage
		t.cells = slices.Grow(t.cells, blockRows*len(t.columns)-len(t.cells))
	}
}

func (t *Table) insertText(cellIndex int, text string) {
	i, isKnown := t.textIndices[text]
	if !isKnown {
		i = len(t.texts)
		t.textIndices[text], t.texts = i, append(t.texts, text)
	}
	t.cells = slices.Insert(t.cells, cellIndex, float64(i))
}

func (t *Table) countBufferedRows() int { return len(t.cells) / len(t.columns) }

// finish writes what remains of the table.
func (t *Table) finish() {
	if t.writeColumns == nil {
		t.flushLines()
	} else {
		t.writeColumns(t)
	}
	removeTemporary(t.scratch)
}

func (t *Table) marshalJSON(value any) []byte {
	data, err := json.Marshal(value)
	t.file.recordError(err)
	return data
}

// minCellsPerThread amortises the cost of starting a goroutine.
const minCellsPerThread = 1024

// writeItems splits n items of cellsPerItem cells into consecutive ranges, formats them concurrently and writes the
// results in order. Finding the shortest decimal of a number takes much longer than interpolating it.
func (t *Table) writeItems(n, cellsPerItem int, format func(text []byte, from, to int) []byte) {
	chunks := t.buffers[:max(1, min(n*cellsPerItem/minCellsPerThread, len(t.buffers)))]
	formatChunk := func(i int) { chunks[i] = format(chunks[i][:0], i*n/len(chunks), (i+1)*n/len(chunks)) }
	var workers conc.WaitGroup
	for i := 1; i < len(chunks); i++ {
		workers.Go(func() { formatChunk(i) })
	}
	formatChunk(0)
	workers.Wait()
	for _, text := range chunks {
		_, _ = t.file.Write(text) // the file records an error
	}
}
