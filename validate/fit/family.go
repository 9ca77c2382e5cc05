package fit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// A Family is a model with free parameters.
type Family struct {
	Free []Free
	// FreeTimeScale and FreeRateScale also fit [Curve.TimeScale] and [Curve.RateScale].
	FreeTimeScale, FreeRateScale bool

	// Solve solves the model with a value for each of Free. For each of options.Times, of which the first is
	// options.Start, it returns the firing intensity and the mean rate since the previous time, over all types.
	// It must be safe for concurrent use. The search avoids values for which it fails.
	Solve func(ctx context.Context, values []kolmogorov.Rational, options meanfield.Options) (beta, rate []float64, err error)
	// Tol is the accuracy of Solve; 0 means [kolmogorov.DefaultTol].
	Tol float64
}

// A Free is a parameter to be fitted.
type Free struct {
	Name     string
	Start    kolmogorov.Rational
	Min, Max float64 // either may be infinite
	// Slope marks a threshold slope α. The curve depends on it only through ⌊α s⌋, so it is a step function
	// that jumps at fractions. A slope ranges from 0 up, whatever Min and Max say. A family has at most one.
	Slope bool
}

// ElephantFamily frees the numbers of [kolmogorov.Schema] that have the given keys, each shared by all types.
// The search starts from the values of the model's first type.
func ElephantFamily(model kolmogorov.Model, keys ...string) (Family, error) {
	if err := model.Check(0); err != nil {
		return Family{}, err
	}
	var family Family
	var parameters meanfield.Schema[kolmogorov.Parameters]
	var numericKeys []string
	for _, p := range kolmogorov.Schema {
		if p.Variable == "" {
			numericKeys = append(numericKeys, p.Key)
		}
	}
	for _, key := range keys {
		p, _ := kolmogorov.Schema.Lookup(key)
		if !slices.Contains(numericKeys, key) {
			return Family{}, &fault.Input{Field: "free", Value: key, Expected: "one of " + strings.Join(numericKeys, ", ")}
		}
		start := kolmogorov.FromRat(p.Get(new(model.Type(0))))
		family.Free = append(family.Free, Free{Name: key, Start: start, Min: p.Min, Max: p.Max, Slope: p.IsExact()})
		parameters = append(parameters, p)
	}
	family.Solve = func(ctx context.Context, values []kolmogorov.Rational, options meanfield.Options) (beta, rate []float64, err error) {
		m := model
		m.PerType = make([]kolmogorov.Parameters, model.TypeCount())
		for i := range m.PerType {
			m.PerType[i] = model.Type(i)
			for n, p := range parameters {
				p.Set(&m.PerType[i], values[n].Rat())
			}
		}
		_, err = kolmogorov.Solve(ctx, m, kolmogorov.Settings{Options: options, OnRow: func(row kolmogorov.Row) error {
			beta, rate = append(beta, row.Beta), append(rate, row.Rate)
			return nil
		}})
		return beta, rate, err
	}
	return family, nil
}

// listParameters returns Free followed by the free scales, as the multipliers that [calibration.computeScales] defines.
func (f Family) listParameters() []Free {
	parameters := slices.Clone(f.Free)
	if f.FreeTimeScale {
		parameters = append(parameters, durationMultiplier)
	}
	if f.FreeRateScale {
		parameters = append(parameters, rateMultiplier)
	}
	return parameters
}

func (f Family) check() error {
	parameters := f.listParameters()
	if len(parameters) == 0 || f.Solve == nil || !fault.IsNonNegative(f.Tol) {
		return &fault.Input{Field: "free", Expected: "at least one parameter, a Solve function and a Tol of at least 0"}
	}
	for i, free := range parameters {
		expected := ""
		switch start := free.Start.Float(); {
		case slices.ContainsFunc(parameters[:i], func(other Free) bool { return other.Name == free.Name }):
			expected = "each parameter once"
		case free.Slope && slices.ContainsFunc(parameters[:i], func(other Free) bool { return other.Slope }):
			expected = "one threshold slope at a time"
		case !free.Slope && !(free.Min < free.Max && free.Min <= start && start <= free.Max && fault.IsFinite(start)):
			expected = fmt.Sprintf("a start inside the range from %g to %g, not %g", free.Min, free.Max, start)
		}
		if expected != "" {
			return &fault.Input{Field: "free", Value: free.Name, Expected: expected}
		}
	}
	return nil
}
