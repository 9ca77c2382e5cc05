package engine

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/internal/timegrid"
)

// Bin is the command that converts spike times to a firing rate.
type Bin struct {
	Spikes  string            `json:"spikes" arg:"" help:"Table with a time column, and run and type if it has several."`
	Width   float64           `json:"width" group:"Bins" required:"" placeholder:"W" help:"Width of a bin, in the file's unit of time."`
	Neurons Count             `json:"neurons" group:"Bins" required:"" placeholder:"N" help:"Recorded neurons in each run and type, including those that never fire."`
	Start   float64           `json:"start" group:"Bins" placeholder:"T" help:"Start of the first bin (default 0)."`
	Until   *float64          `json:"until" group:"Bins" placeholder:"T" help:"End of the recording (default: inferred from the last spike)."`
	Columns table.ColumnNames `json:"columns" group:"Bins" placeholder:"t=NAME" mapsep:"," help:"The file's names for the columns t, run and type."`
	Out     string            `json:"out" group:"Output" short:"o" placeholder:"FILE" help:"Write the rates to a .csv, .json or .npz file, not to standard output."`
	WithoutModel
	Machine
}

// Execute implements [Command].
func (c *Bin) Execute(_ context.Context, s *Session) error {
	switch {
	case !(c.Width > 0 && fault.IsFinite(c.Width)):
		return fault.NewFloatError("--width", c.Width, "a finite time above 0")
	case c.Neurons < 1:
		return fault.NewIntError("--neurons", int(c.Neurons), "a count of at least 1")
	case !fault.IsNonNegative(c.Start):
		return fault.NewFloatError("--start", c.Start, "a finite time of at least 0")
	}
	s.Files.AddInputs(c.Spikes)
	out := s.Files.CreateMain("--out", c.Out, output.TableFormats...)
	if err := s.Files.Err(); err != nil {
		return err
	}
	s.StartClock()
	spikes, err := table.ReadSpikes(c.Spikes, c.Columns, c.Until != nil)
	if err != nil {
		return err
	}
	edges, err := c.newEdges(s, spikes)
	if err != nil {
		return err
	}
	columns := slices.Concat(output.Columns(output.Integer, "run"), output.Columns(output.Time, "t_start", "t_end"),
		output.Columns(output.Integer, "type"), output.Columns(output.Real, "rate"))
	rows := out.StartTable(removeAbsentKeys(spikes, columns), output.Metadata{Command: "bin", Settings: map[string]any{
		"width": c.Width, "neurons": int(c.Neurons), "start": c.Start, "until": edges.Until(),
	}})
	binnedCount := c.writeRates(rows, spikes, edges)
	s.StopClock()
	if binnedCount < spikes.Count && rows.Err() == nil {
		s.Remarkf("%d of %d spikes are outside the times from %v to %v", spikes.Count-binnedCount, spikes.Count, c.Start, edges.Until())
	}
	return s.Commit([]Stat{{"spikes", float64(binnedCount)}, {"bins", float64(edges.Len() - 1)}})
}

// newEdges returns the edges of the bins.
func (c *Bin) newEdges(s *Session, spikes *table.Spikes) (timegrid.Grid, error) {
	until := spikes.LastTime
	if c.Until != nil {
		until = *c.Until
	}
	seriesCount := len(spikes.Runs) * len(spikes.Types)
	switch rowCount := ((until-c.Start)/c.Width + 3) * float64(seriesCount); {
	case !(until > c.Start && fault.IsFinite(until)):
		return timegrid.Grid{}, fault.NewFloatError("--until", until, fmt.Sprintf("a finite time above the start, %v", c.Start))
	case rowCount > timegrid.MaxRows:
		return timegrid.Grid{}, fault.NewFloatError("--width", c.Width, fmt.Sprintf("at most 1e8 rows, but the times up to %v make %.3g", until, rowCount))
	}
	edges, err := timegrid.New(c.Start, until, c.Width, nil, 1)
	if err != nil || c.Until != nil {
		return edges, err
	}
	// The last bin is completed, unless a recording that went on would have had more spikes with probability 0.999.
	const maxMissingSpikes = 7
	extended, err := timegrid.New(c.Start, until+c.Width, c.Width, nil, 1)
	if err != nil {
		return edges, err
	}
	start, end, count := edges.At(edges.Len()-2), extended.At(edges.Len()-1), 0
	for _, times := range spikes.Times {
		first, _ := slices.BinarySearch(times, start)
		count += len(times) - first
	}
	if float64(count-1)*(end-until) > maxMissingSpikes*(until-start) {
		s.Remarkf("the last bin ends at the last spike, t = %v; --until sets another end", until)
		return edges, nil
	}
	return timegrid.New(c.Start, end, c.Width, nil, 1)
}

// writeRates writes a row for each run, bin and type, and returns the number of spikes in the bins.
func (c *Bin) writeRates(rows *output.Table, spikes *table.Spikes, edges timegrid.Grid) (binnedCount int) {
	for _, run := range spikes.Runs {
		for i := 1; i < edges.Len() && rows.Err() == nil; i++ {
			start, end := edges.At(i-1), edges.At(i)
			width, limit := c.Width, end
			if i == edges.Len()-1 { // it includes its end, and may be shorter
				if limit = math.Nextafter(end, math.Inf(1)); end-start < c.Width*(1-1e-9) {
					width = end - start
				}
			}
			for _, typeNumber := range spikes.Types {
				times := spikes.Times[[2]int{run, typeNumber}]
				first, _ := slices.BinarySearch(times, start)
				last, _ := slices.BinarySearch(times, limit)
				binnedCount += last - first
				rate := float64(last-first) / (float64(c.Neurons) * width)
				rows.Add(removeAbsentKeys(spikes, []float64{float64(run), start, end, float64(typeNumber), rate})...)
			}
		}
	}
	return binnedCount
}

// removeAbsentKeys removes run and type from (run, t_start, t_end, type, rate), where spikes lacks them.
func removeAbsentKeys[T any](spikes *table.Spikes, row []T) []T {
	if !spikes.ByType {
		row = slices.Delete(row, 3, 4)
	}
	if !spikes.ByRun {
		row = row[1:]
	}
	return row
}
