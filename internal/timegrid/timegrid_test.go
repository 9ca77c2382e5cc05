package timegrid

import (
	"math"
	"slices"
	"testing"
)

func TestTimesAreAsTypedAndComeOnce(t *testing.T) {
	for _, tc := range []struct {
		until, every     float64
		listed, expected []float64
	}{
		{15, 4, nil, []float64{0, 4, 8, 12, 15}},
		{0.3, 0.1, nil, []float64{0, 0.1, 0.2, 0.3}},
		{0.4, 0.1, nil, []float64{0, 0.1, 0.2, 0.3, 0.4}},
		{1, 1.0 / 3, nil, []float64{0, 1.0 / 3, 0.6666666666666666, 1}},
		{4e-30, 1e-30, nil, []float64{0, 1e-30, 2e-30, 3e-30, 4e-30}},
		{2, 0, nil, []float64{0, 1, 2}},
		{2, 1e300, nil, []float64{0, 2}},
		{0, 1, nil, []float64{0}},
		{9, 1, []float64{0.5, 2}, []float64{0, 0.5, 2}},
	} {
		grid, err := New(0, tc.until, tc.every, tc.listed, 1)
		var actual []float64
		for i := range grid.Len() {
			actual = append(actual, grid.At(i))
		}
		if err != nil || !slices.Equal(actual, tc.expected) {
			t.Errorf("until %g, every %g: got %v, %v; expected %v", tc.until, tc.every, actual, err, tc.expected)
		}
	}
	if grid, _ := New(0, 10, 0.1, nil, 1); grid.Len() != 101 {
		t.Errorf("10 by 0.1 makes %d rows, expected 101", grid.Len())
	}
}

func TestInvalidTimesAreRejected(t *testing.T) {
	for _, tc := range []struct {
		until, every float64
		listed       []float64
		rows         int
	}{{math.NaN(), 1, nil, 1}, {1, -1, nil, 1}, {1, math.Inf(1), nil, 1}, {1e8, 1, nil, 1}, {1e4, 1, nil, 1e4}, {1, 1, []float64{1, 1}, 1}} {
		if _, err := New(0, tc.until, tc.every, tc.listed, tc.rows); err == nil {
			t.Errorf("%+v was accepted", tc)
		}
	}
}
