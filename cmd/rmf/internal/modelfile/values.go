package modelfile

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov"
)

// MaxValueCount is the maximum length of [Values].
const MaxValueCount = 1_000_000

// Values is an immutable sequence of exact numbers.
type Values struct {
	progressions []progression
	count        int
}

// A progression is the values from, from + step, ..., at the indices firstIndex, firstIndex + 1, ... below endIndex.
type progression struct {
	from, step           *big.Rat
	firstIndex, endIndex int
}

// ParseValues reads items separated by commas. An item is a number, from:to:count for equal differences, or
// from:to:count:log for equal ratios. A range includes both ends. The inner values of a linear range are exact, and
// those of a logarithmic one are rounded to 12 digits, so that 0.01:100:5:log holds 0.1, 1 and 10.
// The error is a [*fault.Input] in which only Expected is set.
func ParseValues(text string) (Values, error) {
	var values Values
	for item := range strings.SplitSeq(text, ",") {
		if expected := values.appendItem(item); expected != "" {
			return Values{}, &fault.Input{Expected: expected}
		}
	}
	return values, nil
}

func (v *Values) appendItem(item string) (expected string) {
	parts := strings.Split(item, ":")
	isLog := len(parts) == 4 && strings.EqualFold(strings.TrimSpace(parts[3]), "log")
	if len(parts) == 1 {
		parts = []string{item, item, "1"}
	} else if len(parts) != 3 && !isLog {
		return fmt.Sprintf("from:to:count or from:to:count:log in place of %q", item)
	}
	var ends [2]*big.Rat
	for i := range ends {
		x, err := kolmogorov.ParseRational(parts[i])
		if err != nil || !fault.IsFinite(x.Float()) {
			return fmt.Sprintf("a finite decimal or a fraction in place of %q", parts[i])
		}
		ends[i] = x.Rat()
	}
	from, to := ends[0], ends[1]
	switch count, err := strconv.Atoi(strings.TrimSpace(parts[2])); {
	case err != nil || count < 1 || count > MaxValueCount-v.count:
		return fmt.Sprintf("from:to:count with an integer count, and 1 to %d values in all, not %q", MaxValueCount, parts[2])
	case count == 1 && from.Cmp(to) != 0:
		return "a count of at least 2, since both ends are included"
	case isLog && count > 1:
		return v.appendGeometric(from, to, count)
	default:
		step := new(big.Rat).Sub(to, from)
		v.appendProgression(from, step.Quo(step, big.NewRat(int64(max(count-1, 1)), 1)), count)
	}
	return ""
}

func (v *Values) appendGeometric(from, to *big.Rat, count int) (expected string) {
	first, _ := from.Float64()
	last, _ := to.Float64()
	if first == 0 || last == 0 || from.Sign() != to.Sign() {
		return "from:to:count:log with ends of the same sign, neither of them 0"
	}
	logFirst, logLast := math.Log(math.Abs(first)), math.Log(math.Abs(last))
	v.appendProgression(from, nil, 1)
	for i := 1; i < count-1; i++ {
		x := math.Exp(logFirst + float64((logLast-logFirst)*float64(i))/float64(count-1))
		rounded, _ := new(big.Rat).SetString(strconv.FormatFloat(math.Copysign(min(x, math.MaxFloat64), first), 'g', 12, 64))
		v.appendProgression(rounded, nil, 1)
	}
	v.appendProgression(to, nil, 1)
	return ""
}

func (v *Values) appendProgression(from, step *big.Rat, count int) {
	v.progressions = append(v.progressions, progression{from, step, v.count, v.count + count})
	v.count += count
}

func (v Values) findProgression(i int) progression {
	n, _ := slices.BinarySearchFunc(v.progressions, i, func(p progression, i int) int { return p.endIndex - 1 - i })
	return v.progressions[n]
}

// Len returns the number of values.
func (v Values) Len() int { return v.count }

// At returns value i, for 0 <= i < Len. The caller must not modify it.
func (v Values) At(i int) *big.Rat {
	p, x := v.findProgression(i), new(big.Rat)
	if i == p.firstIndex {
		return p.from
	}
	return x.Add(p.from, x.Mul(p.step, big.NewRat(int64(i-p.firstIndex), 1)))
}

// String returns a text for [ParseValues] that depends only on the values. It writes three or more equally spaced
// values as a range. Stored sweeps are identified by it.
func (v Values) String() string {
	format := func(i int) string { return kolmogorov.FromRat(v.At(i)).String() }
	computeStep := func(i int) *big.Rat { return new(big.Rat).Sub(v.At(i), v.At(i-1)) }
	var items []string
	for i := 0; i < v.count; {
		end := i + 2
		for end < v.count && computeStep(end).Cmp(computeStep(end-1)) == 0 {
			if p := v.findProgression(end); p.firstIndex < end { // its remaining values have the same step
				end = p.endIndex
			} else {
				end++
			}
		}
		if end-i < 3 {
			items, i = append(items, format(i)), i+1
		} else {
			items, i = append(items, fmt.Sprintf("%s:%s:%d", format(i), format(end-1), end-i)), end
		}
	}
	return strings.Join(items, ",")
}
