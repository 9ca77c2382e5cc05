package validate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// A comparison holds one value of the solution and another, which should differ by at most tolerance.
type comparison struct {
	quantity        string
	t               float64 // NaN for all times
	typeIndex       int     // or meanfield.AllTypes
	solution, other float64
	tolerance       float64
	// A weak comparison has so large a tolerance that it can fail a solution, but not support a pass.
	isWeak bool
	// An unplotted comparison enters no series.
	isUnplotted bool
}

// computeRank returns |solution − other| / tolerance, which exceeds 1 if the comparison fails.
// Weak comparisons that do not fail rank below all others.
func (c comparison) computeRank() float64 {
	absError, ratio := math.Abs(c.solution-c.other), 0.0
	if absError != 0 {
		ratio = absError / c.tolerance
	}
	switch {
	case math.IsInf(c.tolerance, 1): // a distance without a bound
		return absError
	case math.IsNaN(ratio):
		return math.Inf(1)
	case c.isWeak && ratio <= 1:
		return ratio - 2
	}
	return ratio
}

// A checkAccumulator reduces comparisons to a Check.
type checkAccumulator struct {
	Check
	typeCount, plottedType int
	until                  float64
	worst                  comparison
	worstRank              float64
	notes                  []string
	inconclusiveReason     string // if set, the check cannot pass
}

// newCheck starts a check. With an inconclusiveReason it can fail, but not pass.
func (v *validation) newCheck(name, inconclusiveReason string) *checkAccumulator {
	return &checkAccumulator{Name: name, typeCount: v.typeCount, plottedType: v.plottedType, until: v.Until, worstRank: math.Inf(-1), inconclusiveReason: inconclusiveReason}
}

func (a *checkAccumulator) add(c comparison) {
	a.Comparisons++
	if !c.isWeak {
		a.Resolved++
	}
	if rank := c.computeRank(); rank > a.worstRank {
		a.worst, a.worstRank = c, rank
	}
	if c.typeIndex == a.plottedType && !c.isUnplotted {
		a.addPoint(c.quantity, c.t, c.solution, c.other, c.tolerance)
	}
}

// skipComparison counts a comparison that the evidence cannot resolve.
func (a *checkAccumulator) skipComparison() { a.Comparisons++ }

// addPoint appends a point to the named series.
func (a *checkAccumulator) addPoint(name string, x, solution, other, tolerance float64) {
	i := slices.IndexFunc(a.Series, func(s Series) bool { return s.Name == name })
	if i < 0 {
		i, a.Series = len(a.Series), append(a.Series, Series{Name: name})
	}
	s := &a.Series[i]
	s.X, s.Solution, s.Other, s.Allowed = append(s.X, x), append(s.Solution, solution), append(s.Other, other), append(s.Allowed, tolerance)
}

// addNote appends a note unless the check has it already.
func (a *checkAccumulator) addNote(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(a.notes, text) {
		a.notes = append(a.notes, text)
	}
}

// noteEndTime marks the check as partial if its evidence ends at a time t before until.
func (a *checkAccumulator) noteEndTime(t float64) {
	if t < a.until {
		a.Partial = true
		a.addNote("up to t = %.4g", t)
	}
}

// noteSampleSize notes and returns the number of particles of each type, over all runs.
func (a *checkAccumulator) noteSampleSize(s ensemble.Settings) float64 {
	if a.typeCount > 1 {
		a.addNote("%d particles of a type", s.Size*s.Runs)
	} else {
		a.addNote("%d particles", s.Size*s.Runs)
	}
	return float64(s.Size * s.Runs)
}

// build returns the check, as a list for [slices.Concat].
func (a *checkAccumulator) build() []Check {
	check, notes := a.Check, a.notes
	check.Measured, check.Allowed = math.NaN(), math.NaN()
	if c := a.worst; !math.IsInf(a.worstRank, -1) {
		check.Measured, check.Allowed, check.Where = math.Abs(c.solution-c.other), c.tolerance, c.quantity
		if a.typeCount > 1 && c.typeIndex != meanfield.AllTypes {
			check.Where += fmt.Sprintf(", type %d", c.typeIndex+1)
		}
		if !math.IsNaN(c.t) {
			check.Where += fmt.Sprintf(", t = %.4g", c.t)
		}
	}
	switch {
	case check.Verdict == Information:
		check.Allowed = math.NaN()
	case a.worstRank > 1:
		check.Verdict = Fail
	case a.inconclusiveReason != "":
		check.Verdict, notes = Inconclusive, append(notes, a.inconclusiveReason)
	case a.Resolved == 0:
		check.Verdict = Inconclusive
	default:
		check.Verdict = Pass
	}
	if unresolvedCount := a.Comparisons - a.Resolved; unresolvedCount > 0 && a.inconclusiveReason == "" {
		notes = append(notes, fmt.Sprintf("%d of %d comparisons unresolved", unresolvedCount, a.Comparisons))
	}
	check.Note = strings.Join(notes, "; ")
	return []Check{check}
}

func newSkippedCheck(name, reason string) []Check {
	return []Check{{Name: name, Verdict: Skipped, Measured: math.NaN(), Allowed: math.NaN(), Note: reason}}
}
