package engine

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// IntervalOptions request the histogram of the interspike intervals of a simulation.
type IntervalOptions struct {
	ISI     string     `json:"isi" name:"isi" group:"Output" placeholder:"FILE" help:"Write the histogram of the interspike intervals."`
	ISIBins NumberList `json:"isi_bins" name:"isi-bins" group:"Output" placeholder:"VALUES" help:"Its edges, such as 0:10:51 (default: 50 bins over a quarter of the run)."`
	ISIFrom *float64   `json:"isi_from" name:"isi-from" group:"Output" placeholder:"T" help:"Leave out the intervals that begin before T (default: the first half of the run)."`
}

// An intervalHistogram counts the intervals that begin in [from, to]. That ends one longest interval before the run
// does, so that the end of the run favours no length.
type intervalHistogram struct {
	edges    []float64
	from, to float64
}

func (o IntervalOptions) newHistogram(model *modelfile.Model) (h intervalHistogram, err error) {
	if o.ISI == "" && (o.ISIBins.values != nil || o.ISIFrom != nil) {
		return h, &fault.Input{Field: "--isi-bins and --isi-from", Expected: "--isi with them"}
	}
	h.edges, h.from = o.ISIBins.values, *cmp.Or(o.ISIFrom, new((model.Start+model.Until)/2))
	if h.edges == nil {
		h.edges = floats.Span(make([]float64, 51), 0, (model.Until-model.Start)/4)
	}
	h.to = model.Until - h.edges[len(h.edges)-1]
	isIncreasing := slices.IsSorted(h.edges) && len(slices.Compact(slices.Clone(h.edges))) == len(h.edges)
	if o.ISI != "" && !(len(h.edges) > 1 && isIncreasing && h.edges[0] >= 0 && h.from < h.to) {
		return h, &fault.Input{Field: "--isi-bins", Expected: "two or more increasing edges of at least 0, the last of them below --until minus --isi-from"}
	}
	return h, nil
}

var intervalColumns = slices.Concat(output.Columns(output.Integer, "type"), output.Columns(output.Time, "t_start", "t_end"),
	output.Columns(output.Real, "density"), output.Columns(output.Integer, "count"))

// write adds the histogram of each type to rows. The spikes of each neuron are in order of time.
func (h intervalHistogram) write(rows *output.Table, typeCount int, spikes []ensemble.Spike) {
	binCount := len(h.edges) - 1
	counts, totals, nextTimes := make([]float64, typeCount*binCount), make([]float64, typeCount), map[[3]int32]float64{}
	for _, spike := range slices.Backward(spikes) {
		neuron := [3]int32{spike.Run, spike.Type, spike.Neuron}
		if next, hasNext := nextTimes[neuron]; spike.T >= h.from && spike.T <= h.to {
			totals[spike.Type]++
			if bin, _ := slices.BinarySearch(h.edges, next-spike.T); hasNext && bin > 0 && bin <= binCount {
				counts[int(spike.Type)*binCount+bin-1]++
			}
		}
		nextTimes[neuron] = spike.T
	}
	for index, count := range counts {
		i, edges := index/binCount, h.edges[index%binCount:]
		rows.Add(float64(i+1), edges[0], edges[1], count/(totals[i]*(edges[1]-edges[0])), count)
	}
}
