package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// CurveOptions describe a file of curves. They are both command-line flags and part of a JSON request.
type CurveOptions struct {
	Bins      string      `json:"bins,omitempty"       group:"Curve" placeholder:"left|centre|right" help:"The point of its bin that t gives, in a file of rates (default: inferred from the first t)."`
	Columns   ColumnNames `json:"columns,omitempty"    group:"Curve" placeholder:"t=NAME" mapsep:"," help:"The file's names for columns, such as t=time_ms,rate=rate_hz."`
	TimeScale *float64    `json:"time_scale,omitempty" group:"Curve" placeholder:"X" help:"File time per unit of model time (default 1)."`
	RateScale *float64    `json:"rate_scale,omitempty" group:"Curve" placeholder:"X" help:"File rate per unit of model rate (default 1/time-scale)."`
}

// IsZero reports whether no option is set.
func (o CurveOptions) IsZero() bool {
	return o.Bins == "" && len(o.Columns) == 0 && o.TimeScale == nil && o.RateScale == nil
}

// ResolveScales returns the file's time and rate per unit of the model's.
func (o CurveOptions) ResolveScales() (timeScale, rateScale float64, err error) {
	if timeScale = 1; o.TimeScale != nil {
		timeScale = *o.TimeScale
	}
	if rateScale = 1 / timeScale; o.RateScale != nil {
		rateScale = *o.RateScale
	}
	for i, scale := range []float64{timeScale, rateScale} {
		if !(scale >= 1e-100 && scale <= 1e100) {
			return 0, 0, fault.NewFloatError([]string{"--time-scale", "--rate-scale"}[i], scale, "a factor from 1e-100 to 1e100")
		}
	}
	return timeScale, rateScale, nil
}

// Curves are the firing curves of one file: one, or one for each run and type.
type Curves struct {
	Grouping
	Series []Curve // sorted by run, and then by type
}

// A Curve is firing against time. Each slice is as long as T, or nil if the file has no value in that column.
// Beta or Rate is not nil. NaN is a missing value, to be left out; a value that is present has its standard error.
type Curve struct {
	Run  int       // as in the file, or 0
	Type int       // as in the file, so from 1, or 0
	T    []float64 // the times of Beta and Firings, strictly increasing

	// Rate[i] is the mean over the bin from Start[i] to End[i]. Both increase, and Start[i] < End[i] unless
	// Rate[i] is NaN. Bins may have gaps between them, overlap, or begin before time 0.
	Start, End []float64

	Beta, Rate         []float64
	BetaSE, RateSE     []float64
	Firings, FiringsSE []float64
	RateQ25, RateQ75   []float64
	Other              [][]float64 // the otherNames of [CurveOptions.ReadCurves], in order and in the file's units
}

// The indices of the columns in a row.
const (
	curveT = iota
	curveStart
	curveEnd
	curveBeta
	curveRate
	curveFirings
	curveRateQ25
	curveRateQ75
	curveBetaSE
	curveRateSE
	curveFiringsSE
	curveRun
	curveType
	curveOther
)

var curveColumnNames = [...]string{
	curveT: "t", curveStart: "t_start", curveEnd: "t_end", curveBeta: "beta", curveRate: "rate", curveFirings: "firings",
	curveRateQ25: "rate_q25", curveRateQ75: "rate_q75", curveBetaSE: "beta_se", curveRateSE: "rate_se", curveFiringsSE: "firings_se",
	curveRun: "run", curveType: "type",
}

// describedColumn maps the index of a quartile or standard error to that of the value it describes.
var describedColumn = [curveRun]int{
	curveRateQ25: curveRate, curveRateQ75: curveRate, curveBetaSE: curveBeta, curveRateSE: curveRate, curveFiringsSE: curveFirings,
}

const expectedCurveColumns = "t (or t_start and t_end) and rate or beta; select other names with --columns t=NAME,rate=NAME"

// ReadCurves reads the curves at path, and converts their times and rates to the model's units.
// The rows of different runs and types may be interleaved, but the times of each must increase.
func (o CurveOptions) ReadCurves(path string, otherNames ...string) (*Curves, error) {
	var columns []Column
	for i, name := range append(curveColumnNames[:], otherNames...) {
		isKey := i == curveRun || i == curveType
		columns = append(columns, Column{Name: name, Optional: true, Integer: isKey, AllowNaN: !isKey && i > curveEnd})
	}
	columns, err := o.Columns.renameColumns(columns)
	timeScale, rateScale, scaleErr := o.ResolveScales()
	if err := cmp.Or(err, scaleErr, checkAlignment(o.Bins)); err != nil {
		return nil, err
	}
	reader := curveReader{columns: columns, seriesIndex: map[[2]int]int{}, hasValue: make([]bool, len(columns))}
	if err := (query{columns, expectedCurveColumns}).read(path, reader.addRow); err != nil {
		return nil, err
	}
	curves := &reader.Curves
	slices.SortFunc(curves.Series, func(a, b Curve) int { return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Type, b.Type)) })
	for i := range curves.Series {
		series := &curves.Series[i]
		for column, values := range series.visitColumns {
			if reader.hasValue[column] {
				*values = padWithNaN(*values, len(series.T))
			}
		}
	}
	if err := curves.assignBins(o.Bins); err != nil {
		return nil, annotatePath(path, err)
	}
	for i := range curves.Series {
		curves.Series[i].convertUnits(timeScale, rateScale)
	}
	return curves, nil
}

// A curveReader sorts the rows of a file into series.
type curveReader struct {
	Curves
	columns     []Column
	seriesIndex map[[2]int]int // by run and type
	hasValue    []bool         // by column, in some row so far
	hasGap      [curveRun]bool // likewise, beside a value that the column describes
}

func (r *curveReader) addRow(row []float64) error {
	key := r.readKey(row[curveRun], row[curveType])
	if r.ByType && key[1] < 1 {
		return fmt.Errorf("type = %d: expected 1 or more, as types count from 1", key[1])
	}
	index, found := r.seriesIndex[key]
	if !found {
		index, r.seriesIndex[key] = len(r.Series), len(r.Series)
		r.Series = append(r.Series, Curve{Run: key[0], Type: key[1], Other: make([][]float64, len(row)-curveOther)})
	}
	series := &r.Series[index]
	if err := r.checkTimes(row, series); err != nil {
		return err
	}
	rowIndex := len(series.T)
	for i, values := range series.visitColumns {
		value := row[i]
		if i == curveT && math.IsNaN(value) {
			value = row[curveEnd]
		}
		if !math.IsNaN(value) {
			*values, r.hasValue[i] = append(padWithNaN(*values, rowIndex), value), true
		}
		if i < curveRateQ25 || i >= curveOther {
			continue
		}
		r.hasGap[i] = r.hasGap[i] || math.IsNaN(value) && !math.IsNaN(row[describedColumn[i]])
		switch {
		case r.hasValue[i] && r.hasGap[i]:
			return fmt.Errorf("%s is missing from some rows: expected it with every value or with none", r.columns[i].Name)
		case i >= curveBetaSE && value < 0:
			return fmt.Errorf("%s = %v: expected a standard error of at least 0", r.columns[i].Name, value)
		}
	}
	return nil
}

// checkTimes checks the time columns of the row that follows series.
func (r *curveReader) checkTimes(row []float64, series *Curve) error {
	hasT, hasStart, hasEnd := !math.IsNaN(row[curveT]), !math.IsNaN(row[curveStart]), !math.IsNaN(row[curveEnd])
	switch {
	case hasStart != hasEnd:
		return errors.New("only one of the columns t_start and t_end: expected both or neither")
	case !hasT && (!hasEnd || !math.IsNaN(row[curveBeta])):
		return errors.New("no column t: expected the columns " + expectedCurveColumns)
	case row[curveStart] >= row[curveEnd]:
		return fmt.Errorf("t_start = %v, t_end = %v: expected t_start < t_end", row[curveStart], row[curveEnd])
	}
	for i, times := range [][]float64{curveT: series.T, curveStart: series.Start, curveEnd: series.End} {
		if last := len(times) - 1; last >= 0 && row[i] <= times[last] {
			return fmt.Errorf("%s = %v comes after %[1]s = %[3]v: expected increasing times", r.columns[i].Name, row[i], times[last])
		}
	}
	return nil
}

// visitColumns yields each slice of c, with the index of its column.
func (c *Curve) visitColumns(yield func(int, *[]float64) bool) {
	for i, values := range [...]*[]float64{
		curveT: &c.T, curveStart: &c.Start, curveEnd: &c.End, curveBeta: &c.Beta, curveRate: &c.Rate, curveFirings: &c.Firings,
		curveRateQ25: &c.RateQ25, curveRateQ75: &c.RateQ75, curveBetaSE: &c.BetaSE, curveRateSE: &c.RateSE, curveFiringsSE: &c.FiringsSE,
	} {
		if !yield(i, values) {
			return
		}
	}
	for i := range c.Other {
		if !yield(curveOther+i, &c.Other[i]) {
			return
		}
	}
}

// convertUnits divides times by timeScale and rates by rateScale. Firings are counts, and have no unit.
func (c *Curve) convertUnits(timeScale, rateScale float64) {
	divide := func(scale float64, columns ...[]float64) {
		for _, values := range columns {
			for i := range values {
				values[i] /= scale
			}
		}
	}
	divide(timeScale, c.T, c.Start, c.End)
	divide(rateScale, c.Beta, c.BetaSE, c.Rate, c.RateSE, c.RateQ25, c.RateQ75)
}
