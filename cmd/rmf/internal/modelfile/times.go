package modelfile

import (
	"errors"
	"slices"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/internal/timegrid"
)

// readTimes reads start, until, every and times. Where times conflicts with until or every, the later origin wins.
func (r *reader) readTimes() {
	if r.isUnchanged("start", "until", "every", "times") {
		r.Options, r.timeCount = r.parent.Options, r.parent.timeCount
		return
	}
	until, every, times := r.root.get("until"), r.root.get("every"), r.root.get("times")
	r.Start, r.Until, r.Every = r.readFloat(r.root.get("start")), r.readFloat(until), r.readNonZero(every)
	list := slices.Concat(readEach(r.readList(times), r.readTimeRange)...)
	if times != nil && r.err == nil {
		_, err := timegrid.New(r.Start, 0, 0, list, 1)
		r.reportError(err)
		switch last := list[len(list)-1]; {
		case every.origin == times.origin:
			r.reportExpected(every, "only one of every and times")
		case until.origin == times.origin && r.Until != last:
			r.reportExpected(until, "the last of times, %v, or no until", last)
		case until.origin <= times.origin:
			r.Until = last
		}
		if every.origin < times.origin && r.Until >= r.Start {
			count, _ := slices.BinarySearch(list, r.Until)
			r.Times, r.Every = slices.Replace(list, count, len(list), r.Until), 0
		}
	}
	grid, err := timegrid.New(r.Start, r.Until, r.Every, r.Times, 1)
	r.timeCount = grid.Len()
	r.reportError(err)
}

// readTimeRange reads one time, or text in the syntax of [ParseValues].
func (r *reader) readTimeRange(v *value) []float64 {
	if !v.isText() {
		return []float64{r.readFloat(v)}
	}
	values, err := ParseValues(v.text)
	if inputError, ok := errors.AsType[*fault.Input](err); ok {
		r.reportExpected(v, "%s", inputError.Expected)
	}
	times := make([]float64, values.Len())
	for i := range times {
		times[i], _ = values.At(i).Float64()
	}
	return times
}
