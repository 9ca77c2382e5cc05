package view

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/internal/fault"
)

// A sweepQuantity is a column of a sweep's summary and its axis.
type sweepQuantity struct {
	columnIndex int
	axis        figure.Axis
	values      []float64 // by cell of the levels, then by series
}

// quantityAliases maps further names of quantities to their summary columns.
var quantityAliases = map[string]string{"extinction": "extinction_q50", "survival": "censored"}

// quantityLabels holds the axis labels of summary columns. Other columns are labelled with their names.
var quantityLabels = map[string]string{
	"firings": "firings per neuron", "peak_rate": "peak rate", "peak_t": "time of the peak", "final_rate": "final rate",
	"total_firings": "mean total firings", "total_firings_q50": "median total firings", "censored": "survival probability",
	"extinction_q25": "extinction time, lower quartile", "extinction_q50": "median extinction time",
	"extinction_q75": "extinction time, upper quartile",
}

func (o Options) findQuantities(summaryColumns []output.Column, names []string) (quantities []sweepQuantity, err error) {
	validNames := slices.DeleteFunc(output.ListNames(summaryColumns), func(name string) bool { return name == "type" })
	for _, name := range names {
		column := cmp.Or(quantityAliases[name], name)
		if !slices.Contains(validNames, column) {
			return nil, &fault.Input{Field: "--plot-quantity", Value: name, Expected: "a column of this sweep's summary: " + strings.Join(validNames, ", ")}
		}
		axis := figure.Axis{Label: cmp.Or(quantityLabels[column], column), Log: o.Log}
		quantities = append(quantities, sweepQuantity{columnIndex: output.Index(summaryColumns, column), axis: axis})
	}
	return quantities, nil
}

var greekLetters = map[string]string{"alpha": "α", "gamma": "γ", "eta": "η", "sigma": "σ", "phi": "φ"}

// formatParameter converts the path of a number in a model file to an axis label.
func (o Options) formatParameter(path string) string {
	if name, ok := strings.CutPrefix(path, "constants."); ok {
		return name
	}
	parts := strings.Split(strings.TrimPrefix(path, "network."), ".")
	var indices []int
	for _, part := range parts {
		if index, err := strconv.Atoi(part); err == nil && index > 0 {
			indices = append(indices, index-1)
		}
	}
	key := cmp.Or(greekLetters[parts[0]], parts[0])
	switch {
	case key == "matrix" && len(indices) == 2:
		if o.IsTransposed {
			slices.Reverse(indices)
		}
		return "weight from " + o.formatType(indices[1]) + " to " + o.formatType(indices[0])
	case len(parts) == 2 && len(indices) == 1 && parts[0] != "phi": // phi is a list by potential
		return key + " of " + o.formatType(indices[0])
	default:
		return strings.Join(append([]string{key}, parts[1:]...), " ")
	}
}
