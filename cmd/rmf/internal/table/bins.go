package table

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// binFractions maps each alignment to the fraction of a bin that lies before its t.
var binFractions = map[string]float64{"left": 0, "centre": 0.5, "center": 0.5, "right": 1}

// alignmentTolerance is the error of a time, as a fraction of the bin width, that is attributed to its printed digits.
const alignmentTolerance = 0.01

func checkAlignment(alignment string) error {
	if _, ok := binFractions[alignment]; !ok && alignment != "" {
		return &fault.Input{Field: "--bins", Value: alignment, Expected: "left, centre or right"}
	}
	return nil
}

// assignBins sets Start and End for the rates. The file's columns select the rule:
//
//	t_start and t_end   that interval
//	t and beta          the time since the previous row, as rmf writes it, unless an alignment is given
//	only t              a bin as wide as the smallest spacing, with t at the given or inferred alignment
func (c *Curves) assignBins(alignment string) error {
	switch first := c.Series[0]; {
	case first.Beta == nil && first.Rate == nil:
		return errors.New("no value of beta or rate: expected the columns " + expectedCurveColumns)
	case alignment != "" && (first.Rate == nil || first.Start != nil):
		return fmt.Errorf("--bins %s has no effect: it applies to a column rate without t_start and t_end", alignment)
	case first.Rate == nil:
	case first.Start != nil:
		c.insertMissingBins()
	case first.Beta != nil && alignment == "":
		for i := range c.Series {
			s := &c.Series[i]
			s.Start, s.End, s.Rate[0] = slices.Concat(s.T[:1], s.T[:len(s.T)-1]), slices.Clone(s.T), math.NaN()
		}
	default:
		c.insertMissingBins()
		return c.assignEqualBins(alignment)
	}
	return nil
}

func (c *Curves) assignEqualBins(alignment string) error {
	width, firstTime := math.Inf(1), math.Inf(1)
	for _, s := range c.Series {
		firstTime = min(firstTime, s.T[0])
		for i := 1; i < len(s.T); i++ {
			width = min(width, s.T[i]-s.T[i-1])
		}
	}
	switch {
	case math.IsInf(width, 1):
		return errors.New("a single t gives no bin width: expected more rows, or the columns t_start and t_end")
	case alignment != "":
	case math.Abs(firstTime/width-0.5) <= alignmentTolerance:
		alignment = "centre"
	case math.Abs(firstTime/width-1) <= alignmentTolerance:
		alignment = "right"
	default:
		return fmt.Errorf("bins of width %.6g with a first t = %v are ambiguous: say which point of a bin t gives, with --bins left, --bins centre or --bins right", width, firstTime)
	}
	fraction := binFractions[alignment]
	for n := range c.Series {
		s := &c.Series[n]
		s.Start, s.End = make([]float64, len(s.T)), make([]float64, len(s.T))
		for i, t := range s.T {
			s.Start[i], s.End[i] = t-fraction*width, t+(1-fraction)*width
			// Edges that differ only by the rounding of t are made equal, to each other or to 0.
			if i > 0 && t-s.T[i-1] <= (1+alignmentTolerance)*width {
				s.Start[i] = fraction*s.T[i-1] + (1-fraction)*t
				s.End[i-1] = s.Start[i]
			} else if math.Abs(s.Start[i]) <= alignmentTolerance*width {
				s.Start[i] = 0
			}
		}
	}
	return nil
}

// insertMissingBins gives every series the bins of all, with NaN values in those that it lacks.
// Series that disagree on a bin, or lack most bins, stay as they are.
func (c *Curves) insertMissingBins() {
	if len(c.Series) == 1 {
		return
	}
	edges, rowCount := map[float64][2]float64{}, 0 // by t
	for _, s := range c.Series {
		rowCount += len(s.T)
		for i, t := range s.T {
			var bin [2]float64
			if s.Start != nil {
				bin = [2]float64{s.Start[i], s.End[i]}
			}
			if other, found := edges[t]; found && other != bin {
				return
			}
			edges[t] = bin
		}
	}
	if len(edges)*len(c.Series) >= 2*rowCount {
		return
	}
	times := slices.Sorted(maps.Keys(edges))
	for n := range c.Series {
		s := &c.Series[n]
		oldTimes := s.T
		for _, values := range s.visitColumns {
			if *values == nil || len(oldTimes) == len(times) {
				continue
			}
			expanded := padWithNaN(nil, len(times))
			for i, t := range oldTimes {
				index, _ := slices.BinarySearch(times, t)
				expanded[index] = (*values)[i]
			}
			*values = expanded
		}
		copy(s.T, times)
		for i := range s.Start {
			s.Start[i], s.End[i] = edges[times[i]][0], edges[times[i]][1]
		}
	}
}
