package spiking

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// The margin of an input group is between 2^−40 and 2^400 cells of the intensity table.
const minLevel, maxLevel = -40 * levelsPerOctave, 400 * levelsPerOctave

// A sharedInputGroup is a type whose neurons all receive the same inputs. These accumulate in one offset, so the
// cost of a spike is independent of the group size. The rate bounds are valid while |offset| <= margin.
type sharedInputGroup struct {
	offset, margin               float64
	level                        int
	acceptedCount, rejectedCount int // candidates since the bounds were set
}

func (e *engine) beginGroups() {
	for c := range e.inputGroups {
		e.scheduleGroup(c, 0, max(e.inputGroups[c].level, 0))
	}
}

// endGroups applies the offsets to the neurons, and narrows each margin above 2 |offset|.
func (e *engine) endGroups() {
	for c := range e.inputGroups {
		if p := &e.inputGroups[c]; math.Abs(p.offset) < p.margin/2 {
			p.level--
		}
		e.applyOffset(c)
	}
}

func (e *engine) applyOffset(c int) {
	if group := &e.inputGroups[c]; group.offset != 0 {
		floats.AddConst(group.offset, e.sliceType(c))
		group.offset = 0
	}
}

// scheduleGroup recomputes all bounds of a group. Within a step, the margin doubles when the offset exceeds it, and
// shrinks when rejected candidates have cost more than this call.
func (e *engine) scheduleGroup(c int, now float64, level int) {
	e.applyOffset(c)
	level = min(max(level, minLevel), maxLevel)
	m := e.segmentsByType[c].neuronModel
	e.inputGroups[c] = sharedInputGroup{level: level, margin: m.intensity.computeMargin(level)}
	e.scheduleCandidates(m, c*e.size, (c+1)*e.size, now, level)
}

// applyGroupCandidate handles a candidate among neurons that are coupled all to all.
func (e *engine) applyGroupCandidate(i int, now float64) {
	c := int(int32(i) / int32(e.size))
	group, m := &e.inputGroups[c], e.segmentsByType[c].neuronModel
	if e.stream.Float64()*float64(e.thinning[i].bound) >= e.computeIntensity(m, e.potentials[i]+group.offset) {
		if group.rejectedCount++; group.rejectedCount > 16+e.size+4*group.acceptedCount {
			e.scheduleGroup(c, now, group.level-2*levelsPerOctave)
		} else {
			e.rescheduleCandidate(i, now, e.thinning[i].bound)
		}
		return
	}
	group.acceptedCount++
	e.recordReset(i, now)
	targets, weights := e.sliceOutputs(c)
	e.work += len(targets)
	for k, target := range targets {
		p := &e.inputGroups[target]
		if p.offset += float64(weights[k]); !(math.Abs(p.offset) <= p.margin) {
			e.scheduleGroup(int(target), now, p.level+levelsPerOctave)
		}
	}
	e.potentials[i] = m.Reset - group.offset
	e.rescheduleCandidate(i, now, e.computeBound(m, i, group.level))
}
