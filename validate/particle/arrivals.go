package particle

import (
	"container/heap"
	"fmt"
	"math"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/internal/random"
	"github.com/elephant-rmf/rmf/kolmogorov"
)

// An arrival is the next candidate input of a source. On [from, to] the source's rate lies between baseline and
// bound. Candidates occur at rate bound − baseline, and are accepted with probability (rate − baseline)/(bound −
// baseline). The baseline is 0 unless isUniformized, when uniformization generates it.
type arrival struct {
	time          float64 // +Inf if there is none up to until
	isBoundary    bool    // marks the end of a uniformized interval, and is not an input
	source        *inputSource
	isUniformized bool

	from, to, baseline, bound float64
	offset                    float64 // time − from, which keeps its precision within a very short pulse
	piece                     kolmogorov.Piece
	window                    int
}

// enterInterval moves to the interval that starts at t.
func (a *arrival) enterInterval(t float64, x *externalInputs) {
	a.from, a.offset, a.baseline = t, 0, 0
	if a.source.input != nil {
		for x.computeWindowEnd(a.window) <= t {
			a.window++
		}
		a.to, a.bound = x.computeWindowEnd(a.window), a.source.bounds[a.window]
		return
	}
	if t >= a.piece.End {
		a.piece = a.source.shape.Piece(t)
	}
	a.to = min(a.piece.End, x.until)
	if a.bound = a.piece.Max(t, a.to); a.isUniformized {
		a.shortenInterval(x)
	}
}

// shortenInterval shortens the interval until it has about two candidates between baseline and bound.
func (a *arrival) shortenInterval(x *externalInputs) {
	var slope float64 // an upper bound on |d rate/dt|
	switch shape := a.source.shape.(type) {
	case kolmogorov.Sine:
		slope = 2 * math.Pi * shape.Rate / shape.Period
	case kolmogorov.Pulse, kolmogorov.Table:
		slope = math.Abs(a.piece.Rate(a.to)-a.piece.Rate(a.from)) / (a.to - a.from)
	default:
		return
	}
	to := min(a.to, max(a.from+math.Sqrt(2/(slope*a.source.totalWeight*x.size)), math.Nextafter(a.from, a.to)))
	middle, halfRange := (a.piece.Rate(a.from)+a.piece.Rate(to))/2, slope*(to-a.from)/2
	if 2*halfRange < a.bound {
		a.to, a.baseline, a.bound = to, max(0, middle-halfRange), middle+halfRange
	}
}

// advance moves to the next candidate, given an exponential variate, and returns the number of intervals passed.
func (a *arrival) advance(hazard float64, x *externalInputs) (intervalCount int) {
	for a.isBoundary = false; ; intervalCount++ {
		rate := (a.bound - a.baseline) * a.source.totalWeight * x.size
		remainingHazard := rate * (a.to - a.from - a.offset)
		switch {
		case hazard < remainingHazard:
			a.offset += hazard / rate
			a.time = min(a.from+a.offset, a.to)
		case a.to >= x.until:
			a.time = math.Inf(1)
		case a.isUniformized:
			a.time, a.isBoundary = a.to, true
		default:
			hazard -= remainingHazard
			a.enterInterval(a.to, x)
			continue
		}
		return intervalCount
	}
}

// An arrivalHeap is a min-heap by time, of fixed length.
type arrivalHeap []*arrival

func (h arrivalHeap) Len() int           { return len(h) }
func (h arrivalHeap) Less(i, j int) bool { return h[i].time < h[j].time }
func (h arrivalHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (arrivalHeap) Push(any)             { panic("particle: an arrivalHeap has a fixed length") }
func (arrivalHeap) Pop() any             { panic("particle: an arrivalHeap has a fixed length") }

// restartArrivals resamples the next arrival of each source, which is valid since Poisson processes are memoryless.
// Uniformization generates η itself and, if includesBaselines, the baseline of each stimulus that all types receive.
func (p *runState) restartArrivals(includesEta, includesBaselines bool) {
	p.arrivalHeap = p.arrivalHeap[:0]
	for i := range p.arrivals {
		a := &p.arrivals[i]
		*a = arrival{time: math.Inf(1)}
		if sources := p.external.sources; i < len(sources) && p.t < p.external.until && (!includesEta || !sources[i].isEta) {
			a.source = &sources[i]
			a.isUniformized = includesBaselines && len(a.source.types) == len(p.parameters) && a.source.input == nil
			a.enterInterval(p.t, &p.external)
			p.work += a.advance(p.source.Exp(), &p.external)
		}
		p.arrivalHeap = append(p.arrivalHeap, a)
	}
	if len(p.arrivalHeap) > 2 { // a single source precedes the sentinel
		heap.Init(&p.arrivalHeap)
	}
}

func (p *runState) getNextArrivalTime() float64 { return p.arrivalHeap[0].time }

func (p *runState) advanceEarliestArrival() {
	p.work += p.arrivalHeap[0].advance(p.source.Exp(), &p.external)
	if len(p.arrivalHeap) > 2 {
		heap.Fix(&p.arrivalHeap, 0)
	}
}

// popArrival consumes the earliest arrival, and returns its target, or noNeuron if thinning rejects it.
func (p *runState) popArrival() (neuron int, err error) {
	a := p.arrivalHeap[0]
	replica, remainder := random.PickIndex(p.source.Uint64(), p.size)
	typeIndex, rate := a.source.types[a.source.sampler.pickIndex(remainder)], a.bound
	if input := a.source.input; input != nil {
		if rate = input.At(typeIndex, a.time); !(rate <= a.bound*(1+1e-9)) {
			return noNeuron, fault.NewFloatError("input", rate, fmt.Sprintf("at most its bound %g at t = %g", a.bound, a.time)).WithIndex(typeIndex)
		}
	} else if !a.source.isEta {
		rate = a.piece.Rate(a.time)
	}
	neuron = noNeuron
	if rate >= a.bound || p.source.Float64()*(a.bound-a.baseline) < rate-a.baseline {
		neuron = typeIndex*p.size + replica
	}
	p.advanceEarliestArrival()
	return neuron, nil
}
