package kolmogorov

import (
	"slices"

	"github.com/elephant-rmf/rmf/statespace"
)

// A memoryWindow is a set of columns (s, k). It holds, for each k, a half-open range of (k + s)/2.
type memoryWindow []struct{ start, end int }

// include extends the range at k to cover [start, end).
func (w memoryWindow) include(k, start, end int) memoryWindow {
	if k >= len(w) {
		w = append(w, make(memoryWindow, k+1-len(w))...)
	}
	if w[k].start < w[k].end {
		start, end = min(start, w[k].start), max(end, w[k].end)
	}
	w[k].start, w[k].end = start, end
	return w
}

// dilate returns the columns that are about radius steps or less from w. If side is not 0, they lie on s = side·k.
func (w memoryWindow) dilate(radius, side int) (dilated memoryWindow) {
	for k, row := range w {
		for target := max(1, k-radius); target <= k+radius && row.start < row.end; target++ {
			margin := (radius - max(target-k, k-target)) / 2
			start, end := max(0, row.start+min(target-k, 0)-margin), min(target+1, row.end+max(target-k, 0)+margin)
			if side != 0 {
				start = target * max(side, 0)
				end = start + 1
			}
			dilated = dilated.include(target, start, end)
		}
	}
	return dilated
}

func (w memoryWindow) countColumns() (count int) {
	for _, row := range w {
		count += row.end - row.start
	}
	return count
}

// listColumns orders the columns by descending k, so that forgetting leads to a later one.
func (w memoryWindow) listColumns() (columns []statespace.State) {
	for k, row := range slices.Backward(w) {
		for n := row.start; n < row.end; n++ {
			columns = append(columns, statespace.State{S: 2*n - k, K: k})
		}
	}
	return columns
}

// buildIndex returns the inverse of listColumns.
func (w memoryWindow) buildIndex() func(x statespace.State) (index int, found bool) {
	offsets, count := make([]int, len(w)), 0
	for k, row := range slices.Backward(w) {
		offsets[k], count = count-row.start, count+row.end-row.start
	}
	return func(x statespace.State) (int, bool) {
		if n := (x.K + x.S) / 2; x.K < len(w) && n >= w[x.K].start && n < w[x.K].end {
			return offsets[x.K] + n, true
		}
		return 0, false
	}
}
