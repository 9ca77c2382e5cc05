package reproduce

import (
	"math"
	"strconv"
	"strings"
)

// String returns the value and its standard error, to two digits of that error.
func (e estimate) String() string {
	if !(e.se > 0) {
		return formatRounded(e.value)
	}
	decimalCount := countDecimals(e.se, 2)
	return formatFixed(e.value, decimalCount) + " ± " + formatFixed(e.se, decimalCount)
}

// formatRounded formats x with four significant digits and at most five decimals. An integer has no decimals.
func formatRounded(x float64) string {
	if x == math.Trunc(x) {
		return formatExact(x)
	}
	return formatFixed(x, min(countDecimals(x, 4), 5))
}

// countDecimals returns the number of decimals that shows x with the given number of significant digits.
func countDecimals(x float64, digits int) int {
	return max(digits-1-int(math.Floor(math.Log10(math.Abs(x)))), 0)
}

// formatExact returns the shortest decimal that parses to x.
func formatExact(x float64) string { return formatFixed(x, -1) }

// formatFixed formats x with decimalCount decimals and a Unicode minus sign. NaN is a dash.
func formatFixed(x float64, decimalCount int) string {
	if math.IsNaN(x) {
		return "–"
	}
	text := strconv.FormatFloat(math.Abs(x), 'f', decimalCount, 64)
	if x < 0 && strings.Trim(text, "0.") != "" {
		return "−" + text
	}
	return text
}

func formatPercent(fraction float64) string { return formatFixed(100*fraction, 1) + "%" }

// formatSetting converts the name of a setting from its form in files to its form on the page.
var formatSetting = strings.NewReplacer("alpha", "α", " gamma", ", γ", "=", " = ").Replace

// insertNoBreakSpaces prevents line breaks within a short formula.
var insertNoBreakSpaces = strings.NewReplacer(" = ", "\u00a0=\u00a0", " ± ", "\u00a0±\u00a0", " + ", "\u00a0+\u00a0", " ≤ ", "\u00a0≤\u00a0").Replace

// formatList joins the formatted items.
func formatList[T any](items []T, format func(T) string) string {
	return joinList(mapSlice(items, format))
}

// joinList joins one or more texts, as in "a, b and c".
func joinList(texts []string) string {
	return strings.TrimPrefix(strings.Join(texts[:len(texts)-1], ", ")+" and "+getLast(texts), " and ")
}
