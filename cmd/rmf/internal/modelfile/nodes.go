package modelfile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
)

// parseNodeNumbers returns the value of each node if all are numbers, such as 007 or 1e3, that a float64 holds
// exactly. Otherwise it returns nil, and the nodes keep their spelling. With labels = true they also keep it if
// one is a fraction, or if all are digits and one has a leading zero.
func parseNodeNumbers(names []string, areLabels bool) []float64 {
	numbers := make([]float64, len(names))
	for i, name := range names {
		x := parseNodeNumber(name)
		if numbers[i] = x; !(math.Abs(x) < 1<<53) || areLabels && x != math.Trunc(x) {
			return nil
		}
	}
	if areLabels && areIndices(names) && !slices.Equal(readEach(numbers, formatInteger), names) {
		return nil
	}
	return numbers
}

// parseNodeNumber returns the value of a decimal number, or NaN. strconv alone would read the name 1_1 as 11.
func parseNodeNumber(name string) float64 {
	x, err := strconv.ParseFloat(name, 64)
	if err != nil || strings.ContainsAny(name, "_xX") {
		return math.NaN()
	}
	return x
}

// assignLabels returns the type of each node and the label of each type. Integers are in numerical order, and names
// in order of first appearance. If numbers that include 0 all lie below typeCount, the labels are
// 0 to typeCount - 1, which includes the nodes without edges.
func assignLabels(names []string, numbers []float64, typeCount int) (typeIndices []int32, labels []string) {
	labels = slices.Clone(names)
	if len(numbers) > 0 {
		ordered := slices.Compact(slices.Sorted(slices.Values(numbers)))
		if ordered[0] == 0 && ordered[len(ordered)-1] < float64(typeCount) {
			ordered = make([]float64, typeCount)
			for i := range ordered {
				ordered[i] = float64(i)
			}
		}
		names, labels = readEach(numbers, formatInteger), readEach(ordered, formatInteger)
	} else if areIndices(names) {
		slices.SortStableFunc(labels, func(a, b string) int {
			a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
			return cmp.Or(len(a)-len(b), strings.Compare(a, b))
		})
	}
	typeOfLabel := make(map[string]int32, len(labels))
	for i, label := range labels {
		typeOfLabel[label] = int32(i)
	}
	return readEach(names, func(name string) int32 { return typeOfLabel[name] }), labels
}

func formatInteger(x float64) string { return strconv.FormatInt(int64(x), 10) }

// areIndices reports whether every name is an unsigned integer, of any length.
func areIndices(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !isIndex(name) })
}

// checkTypeNumber returns what is expected of a node that is no type from 1 to typeCount, or to the limit if that is 0.
func checkTypeNumber(name string, typeCount int) (expected string) {
	const hint = "; labels = true in the network reads identifiers as labels"
	switch x := parseNodeNumber(name); {
	case x < 1 || x != math.Trunc(x):
		return "a type number of at least 1" + hint
	case typeCount > 0 && x > float64(typeCount):
		return fmt.Sprintf("at most %d, the number of types", typeCount) + hint
	case x > coupling.MaxTypes:
		return "at most 100,000, the limit on types" + hint
	}
	return ""
}
