package vlasov

import (
	"cmp"
	"context"
)

// emitRows passes the rows of a pass to emit, and returns the last one of the mixture.
func (cfg *solveConfig) emitRows(ctx context.Context, r *denseOutput, emit func(Row) error) (mixture Row, err error) {
	rows, previous := make([]Row, len(cfg.laws)), make([]summary, len(cfg.laws))
	for k := range cfg.grid.Len() {
		s := r.buildStencil(cfg.rowTime(k))
		for i := range rows {
			current := s.interpolate(i)
			if k == 0 {
				rows[i] = cfg.buildFirstRow(i, current)
			} else {
				rows[i] = cfg.buildRow(k, previous[i], current, rows[i].Firings)
			}
			previous[i] = current
		}
		mixture = cfg.computeMixture(rows)
		if err := cmp.Or(cfg.emitTime(rows, mixture, emit), ctx.Err()); err != nil {
			return mixture, err
		}
	}
	return mixture, nil
}

func (cfg *solveConfig) emitTime(rows []Row, mixture Row, emit func(Row) error) error {
	if !cfg.settings.PerType {
		return emit(mixture)
	}
	for i, class := range cfg.partition.Class {
		row := rows[class]
		row.Type = i
		if err := emit(row); err != nil {
			return err
		}
	}
	return nil
}

// buildFirstRow takes the values that are known exactly from the initial law.
func (cfg *solveConfig) buildFirstRow(i int, s summary) Row {
	law, beta := cfg.laws[i], max(0, s[colBeta])
	if law.SD == 0 {
		beta = cfg.model.Type(i).Intensity(law.Mean)
	}
	return Row{T: cfg.settings.Start, Beta: beta, Rate: beta, MeanX: law.Mean, VarX: law.SD * law.SD}
}

// buildRow returns row k > 0 of a type, from its summary and from the summary and the firings of the row before.
// A value that cannot be negative is clamped only within its error bound, so that a larger error stays visible.
func (cfg *solveConfig) buildRow(k int, previous, s summary, previousFirings float64) Row {
	clamp := func(value, minValue, scale float64) float64 {
		if value < minValue && value >= minValue-scale*cfg.settings.Tol {
			return minValue
		}
		return value
	}
	return Row{
		T: cfg.grid.At(k), Beta: clamp(s[colBeta], 0, 1), Rate: clamp(computeRate(previous, s, cfg.rowTime(k-1), cfg.rowTime(k)), 0, 1),
		Firings: clamp(s[colFirings], previousFirings, s.scale(colFirings)),
		MeanX:   s[colMean], VarX: clamp(s[colVariance], 0, s.scale(colVariance)), Lost: max(0, s[colLost]),
	}
}

// computeRate returns the mean of β between two summaries at the elapsed times from and to.
func computeRate(a, b summary, from, to float64) float64 {
	if to-from < 1e-6*to { // the difference would cancel
		return (a[colBeta] + b[colBeta]) / 2
	}
	return (b[colFirings] - a[colFirings]) / (to - from)
}

// computeMixture returns the row of the mixture of all types, given one row for each class.
func (cfg *solveConfig) computeMixture(rows []Row) Row {
	all := Row{T: rows[0].T, Type: AllTypes}
	for i, row := range rows {
		fraction := cfg.partition.Fraction[i]
		all.Beta += fraction * row.Beta
		all.Rate += fraction * row.Rate
		all.Firings += fraction * row.Firings
		all.MeanX += fraction * row.MeanX
		all.Lost += fraction * row.Lost
	}
	for i, row := range rows {
		offset := row.MeanX - all.MeanX
		all.VarX += cfg.partition.Fraction[i] * (row.VarX + offset*offset)
	}
	return all
}
