package table

import (
	"errors"
	"maps"
	"math"
	"slices"
)

// A Grouping records whether a file has the columns run and type.
type Grouping struct{ ByRun, ByType bool }

// readKey returns the run and the type of a row, each 0 if the file lacks its column.
func (g *Grouping) readKey(run, typeNumber float64) (key [2]int) {
	if g.ByRun = !math.IsNaN(run); g.ByRun {
		key[0] = int(run)
	}
	if g.ByType = !math.IsNaN(typeNumber); g.ByType {
		key[1] = int(typeNumber)
	}
	return key
}

// Spikes are the spike times of one file.
type Spikes struct {
	Grouping
	Runs, Types []int                // those that occur, in increasing order, or only 0
	Times       map[[2]int][]float64 // sorted, by run and type
	Count       int
	LastTime    float64 // or 0, if that is larger
}

var spikeColumns = []Column{
	{Name: "t", Aliases: []string{"time", "times", "time_ms", "time_s", "spike_time", "spike_times"}},
	{Name: "run", Optional: true, Integer: true},
	{Name: "type", Optional: true, Integer: true},
}

// ReadSpikes reads a table with a row for each spike, in any order. It may have no rows if allowEmpty is set.
func ReadSpikes(path string, names ColumnNames, allowEmpty bool) (*Spikes, error) {
	columns, err := names.renameColumns(spikeColumns)
	if err != nil {
		return nil, err
	}
	s := &Spikes{Times: map[[2]int][]float64{}}
	const expected = "t (or time, time_ms, ...) and any of run, type; select other names with --columns t=NAME"
	err = query{columns, expected}.read(path, func(row []float64) error {
		key := s.readKey(row[1], row[2])
		s.Times[key], s.Count, s.LastTime = append(s.Times[key], row[0]), s.Count+1, max(s.LastTime, row[0])
		return nil
	})
	if allowEmpty && errors.Is(err, ErrNoRows) {
		s.Times[[2]int{}] = nil
	} else if err != nil {
		return nil, err
	}
	runs, types := map[int]bool{}, map[int]bool{}
	for key, times := range s.Times {
		runs[key[0]], types[key[1]] = true, true
		slices.Sort(times)
	}
	s.Runs, s.Types = slices.Sorted(maps.Keys(runs)), slices.Sorted(maps.Keys(types))
	return s, nil
}
