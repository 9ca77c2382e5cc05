package spiking

import "slices"

// maxInsertionDistance bounds the cost of the insertion sort. A candidate that would move further goes to the heap.
const maxInsertionDistance = 16

// A candidate is a time within the step at which a neuron may fire.
type candidate struct {
	time    float64
	neuron  int32
	version uint32 // of the neuron's thinningState when it was sampled
}

// A queue yields the candidates of one step in time order. Most are known at its start, and are sorted in linear
// time. The later ones form a binary heap.
type queue struct {
	initial, sorted, heap []candidate
	isSorted              bool
	next                  int     // index in sorted
	bucketStarts          []int32 // scratch for sort
}

func (q *queue) reset() { q.initial, q.heap, q.isSorted = q.initial[:0], q.heap[:0], false }

// push adds a candidate that is no earlier than the last one popped.
func (q *queue) push(c candidate) {
	if q.isSorted {
		q.pushToHeap(c)
	} else {
		q.initial = append(q.initial, c)
	}
}

// sort precedes the first pop. It is a bucket sort of the times in [0, span], followed by an insertion sort.
func (q *queue) sort(span float64) {
	count := len(q.initial)
	starts, sorted := slices.Grow(q.bucketStarts[:0], 2*count+2)[:2*count+2], slices.Grow(q.sorted[:0], count)[:count]
	clear(starts)
	perTime := float64(2*count) / max(span, 1e-290)
	for _, c := range q.initial {
		starts[int(c.time*perTime)+1]++
	}
	sum := int32(0)
	for b, n := range starts {
		sum += n
		starts[b] = sum
	}
	for _, c := range q.initial {
		start := &starts[int(c.time*perTime)]
		sorted[*start] = c
		*start++
	}
	count = 0
	for _, c := range sorted {
		if count > maxInsertionDistance && c.time < sorted[count-maxInsertionDistance].time {
			q.pushToHeap(c)
			continue
		}
		i := count
		for ; i > 0 && c.time < sorted[i-1].time; i-- {
			sorted[i] = sorted[i-1]
		}
		sorted[i], count = c, count+1
	}
	q.bucketStarts, q.sorted, q.next, q.isSorted = starts, sorted[:count], 0, true
}

// pop removes and returns the earliest candidate, if there is one.
func (q *queue) pop() (c candidate, found bool) {
	if q.next < len(q.sorted) && (len(q.heap) == 0 || q.sorted[q.next].time <= q.heap[0].time) {
		q.next++
		return q.sorted[q.next-1], true
	}
	if len(q.heap) == 0 {
		return c, false
	}
	c, last, i := q.heap[0], q.heap[len(q.heap)-1], 0
	for child := 1; child < len(q.heap)-1; child = 2*i + 1 {
		if q.heap[child+1].time < q.heap[child].time {
			child++
		}
		if last.time <= q.heap[child].time {
			break
		}
		q.heap[i], i = q.heap[child], child
	}
	q.heap[i], q.heap = last, q.heap[:len(q.heap)-1]
	return c, true
}

func (q *queue) pushToHeap(c candidate) {
	i := len(q.heap)
	q.heap = append(q.heap, c)
	for ; i > 0 && c.time < q.heap[(i-1)/2].time; i = (i - 1) / 2 {
		q.heap[i] = q.heap[(i-1)/2]
	}
	q.heap[i] = c
}
