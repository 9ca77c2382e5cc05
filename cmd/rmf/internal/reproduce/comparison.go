package reproduce

import (
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/page"
)

// A quantity has a name for files and a label for the page.
type quantity struct{ name, label string }

// A comparedValue is the estimate of a quantity with the published and the mean-field value. Missing values are NaN.
type comparedValue struct {
	quantity
	section, setting string
	estimate
	paper, z, meanField float64
}

// missingValue marks a value that does not exist.
var missingValue = math.NaN()

// recordValue adds an estimate to the study's values.
func (s *study) recordValue(section string, q quantity, setting string, e estimate, meanField float64) comparedValue {
	v := comparedValue{q, section, setting, e, missingValue, missingValue, meanField}
	if paper, ok := published[q.name][setting]; ok {
		v.paper, v.z = paper, e.computeZScore(paper)
	}
	s.values = append(s.values, v)
	return v
}

// recordValues records the estimate and the mean-field value of each quantity in one setting.
func (s *study) recordValues(section string, quantities []quantity, setting string, estimates []estimate, meanField ...float64) {
	for i, q := range quantities {
		s.recordValue(section, q, setting, estimates[i], meanField[i])
	}
}

// listValues returns the recorded values of a quantity, in order.
func (s *study) listValues(q quantity) []comparedValue {
	return filterSlice(s.values, func(v comparedValue) bool { return v.quantity == q })
}

// addComparison adds one of the paper's tables to the page and to the CSV file of the given name.
func (s *study) addComparison(name, caption string, quantities []quantity) {
	values := slices.Concat(mapSlice(quantities, s.listValues)...)
	for _, v := range values {
		s.addRows(name, append(v.listColumns(), column{"mean_field", v.meanField})...)
	}
	s.AddTable(newValueTable(caption, values))
	s.AddLinks(newTableLink(name))
}

// listColumns returns the columns that values.csv and the tables share.
func (v comparedValue) listColumns() []column {
	return []column{{"quantity", v.name}, {"setting", v.setting}, {"paper", v.paper}, {"value", v.value}, {"se", v.se}, {"z", v.z}}
}

// newValueTable returns a table with a row for each value. It highlights |z| > 2.
func newValueTable(caption string, values []comparedValue) page.Table {
	table := page.Table{Caption: caption, Header: []string{"Quantity", "Setting", "Paper", "Simulated", "z", "Mean field"}}
	for i, v := range values {
		label, z := v.label, page.Cell{Text: formatFixed(v.z, 1)}
		if i > 0 && values[i-1].quantity == v.quantity {
			label = ""
		}
		if math.Abs(v.z) > 2 {
			z.Tone = page.Warn
		}
		row := page.NewRow(label, formatSetting(v.setting), formatExact(v.paper), v.String())
		table.Rows = append(table.Rows, append(row, z, page.Cell{Text: formatRounded(v.meanField), Tone: page.Muted}))
	}
	return table
}

// newPaperPoints marks published values, with bars of two standard deviations.
func newPaperPoints(x []float64, values []comparedValue) figure.Points {
	points := figure.Points{Label: "paper", X: x, Y: mapSlice(values, func(v comparedValue) float64 { return v.paper }), Color: figure.Vermilion}
	points.Low, points.High = figure.ComputeBounds(points.Y, mapSlice(values, func(v comparedValue) float64 { return v.paperSD }), 2)
	return points
}
