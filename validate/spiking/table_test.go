package spiking

import (
	"math"
	"slices"
	"testing"

	"github.com/elephant-rmf/rmf/internal/random"
)

func TestTable(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]func(float64) float64{
		"smooth": newSigmoid(20, 10, 1),
		"steep":  func(x float64) float64 { return math.Exp(40 * math.Sin(x)) },
		"kinks":  func(x float64) float64 { return max(0, 3*x-0.1) + math.Abs(x+math.Pi/4) },
		"cusp":   func(x float64) float64 { return math.Sqrt(math.Abs(x - 0.3)) },
		"jump":   func(x float64) float64 { return 2 + math.Copysign(1, x-0.7) },
	} {
		stream, extended := random.New(1, 0), newTable(f, 0, 1e-12, 1.0/64, 1)
		fresh := extended.clone()
		for i := range 20_000 {
			x := stream.Normal()
			if i%1000 == 0 { // beyond the lattice
				x = math.Copysign(1e4, x) + x
			}
			actual, expected := extended.evaluate(x), f(x)
			if !(math.Abs(actual-expected) <= 1e-5*expected+1e-8) {
				t.Fatalf("%s(%g) = %g, expected %g", name, x, actual, expected)
			}
			if i%500 == 1 && fresh.clone().evaluate(x) != actual {
				t.Fatalf("%s(%g) depends on earlier calls", name, x)
			}
			level := stream.IntN(6)
			nearby := x + (2*stream.Float64()-1)*extended.computeMargin(level)
			if bound := float64(extended.findWindowBound(x, level)); math.Abs(x) < 100 && !(extended.evaluate(nearby) <= bound*(1+1e-6)) {
				t.Fatalf("%s(%g) = %g is above the bound %g around %g", name, nearby, f(nearby), bound, x)
			}
		}
	}
}

func TestTableResolvesNarrowPeaks(t *testing.T) {
	t.Parallel()
	stream := random.New(1, 0)
	for range 50 {
		at, peak := stream.Float64(), 5.0
		narrow := newGaussianPeak(at, 1e-4, peak-1)
		table := newTable(func(x float64) float64 { return 1 + narrow(x) }, 0, 1e-9, 1.0/64, 1)
		if value, bound := table.evaluate(at), float64(table.findWindowBound(at, 0)); !(math.Abs(value-peak) < 1e-4 && bound >= peak) {
			t.Errorf("a peak of %g at %g has the value %g and the bound %g", peak, at, value, bound)
		}
		if height := table.findNarrowPeakHeight(at); !(height > 0.8*peak) {
			t.Errorf("a peak of %g at %g has the estimated height %g", peak, at, height)
		}
	}
}

func TestAffineDriftIsDetected(t *testing.T) {
	t.Parallel()
	of := func(f func(float64) float64) affineDrift {
		return fitAffineDrift(newTable(f, math.Inf(-1), 0, 1.0/64, 2))
	}
	if l := of(newLeak(0.3)); math.Abs(l.a-0.3) > 1e-12 || math.Abs(l.b+1) > 1e-12 || l.radius < 2 {
		t.Errorf("0.3 - x gives %+v", l)
	}
	if l := of(func(x float64) float64 { return -min(x, 1.9) }); l.radius != 0 {
		t.Errorf("a kink gives %+v", l)
	}
}

func TestQueueSorts(t *testing.T) {
	t.Parallel()
	var q queue
	stream := random.New(1, 0)
	for _, timeRange := range []float64{1, 1, 1e-9} {
		var pushed, popped []float64
		push := func(after float64) {
			pushed = append(pushed, after+(1-after)*timeRange*stream.Float64())
			q.push(candidate{time: pushed[len(pushed)-1], neuron: int32(len(pushed) - 1)})
		}
		q.reset()
		for range 300 {
			push(0)
		}
		q.sort(1)
		for next, found := q.pop(); found; next, found = q.pop() {
			if popped = append(popped, pushed[next.neuron]); stream.IntN(2) == 0 {
				push(next.time)
			}
		}
		if slices.Sort(pushed); !slices.Equal(popped, pushed) {
			t.Errorf("time range %g: %d candidates were not popped in order", timeRange, len(pushed))
		}
	}
}
