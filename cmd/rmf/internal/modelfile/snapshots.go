package modelfile

import (
	"fmt"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
)

// appendSnapshotColumns adds the time, by default 0, and the type, by default 1, to the columns of a law.
func appendSnapshotColumns(columns ...table.Column) []table.Column {
	return slices.Clip(append(columns, table.Column{Name: "t", Optional: true}, table.Column{Name: "type", Optional: true, Integer: true}))
}

// readLastSnapshots reads the rows at the last time of a table that --density wrote, whose columns come from
// [appendSnapshotColumns]. It returns those of each type, or of a single type that serves all, and nil after an error.
func (r *reader) readLastSnapshots[Row any](v *value, columns []table.Column, parseRow func([]float64) Row) [][]Row {
	type snapshot struct {
		t    float64
		rows []Row
	}
	r.checkColumns(v, columns)
	snapshots, lastTime := map[int]*snapshot{}, math.Inf(-1)
	r.reportError(r.readTable(v, columns, func(row []float64) error {
		t, typeNumber := replaceNaN(row[len(row)-2], 0), replaceNaN(row[len(row)-1], 1)
		if typeNumber < 1 || typeNumber > coupling.MaxTypes {
			return fmt.Errorf("type = %.0f: expected a type from 1 to 100,000", typeNumber)
		}
		s := snapshots[int(typeNumber)]
		switch {
		case s == nil:
			s = new(snapshot)
			snapshots[int(typeNumber)] = s
		case t < s.t:
			return newUnsortedError(t, s.t)
		case t > s.t:
			s.rows = s.rows[:0]
		}
		s.t, s.rows, lastTime = t, append(s.rows, parseRow(row)), max(lastTime, t)
		return nil
	}))
	if len(snapshots) == 1 {
		for _, s := range snapshots {
			snapshots = map[int]*snapshot{1: s}
		}
	} else if r.err == nil && len(snapshots) != r.TypeCount() {
		r.err = r.annotateTableError(v, fmt.Errorf("it has laws for %d types: expected one law, or one for each of the model's %d", len(snapshots), r.TypeCount()))
	}
	rows := make([][]Row, len(snapshots))
	for i := 0; i < len(rows) && r.err == nil; i++ {
		if s := snapshots[i+1]; s != nil && s.t == lastTime {
			rows[i] = s.rows
		} else {
			r.err = r.annotateTableError(v, fmt.Errorf("type %d has no law at the last time, t = %v", i+1, lastTime))
		}
	}
	// With a stimulus and no start, the stimulus could either continue or begin again.
	if lastTime > 0 && len(r.root.get("stimulus").listItems()) > 0 && r.root.get("start").origin == fromDefault {
		r.reportExpected(v, "start with a stimulus, since this law was saved at t = %[1]v: "+
			"start = %[1]v (--start %[1]v) continues the clock, and start = 0 (--start 0) replays the stimuli", lastTime)
	}
	if r.err != nil {
		return nil
	}
	return rows
}

// replaceNaN returns the default of an optional column that a table lacks.
func replaceNaN(x, defaultValue float64) float64 {
	if math.IsNaN(x) {
		return defaultValue
	}
	return x
}
