package kolmogorov

import (
	"math"
	"slices"
	"unsafe"

	"github.com/elephant-rmf/rmf/statespace"
)

// findLawStop returns the next time after t at which the requested laws need a segment to end, and whether lumping
// must be disabled until then. A law needs every v, but only for a memory time before it: by then all but tol/100 of
// the lumped neurons have leaked or fired.
func (s *system) findLawStop(t float64) (stop float64, disableLumping bool) {
	if s.lawCount == len(s.solver.LawsAt) {
		return math.Inf(1), false
	}
	lawTime, minLeak := s.solver.LawsAt[s.lawCount], math.Inf(1)
	for _, parameters := range s.parameters {
		minLeak = min(minLeak, parameters.Gamma)
	}
	memoryTime := math.Log(100/s.solver.Tol) / (minLeak + s.rates.lumped)
	if begin := min(lawTime-memoryTime, math.Nextafter(lawTime, 0)); t < begin {
		return begin, false
	}
	return lawTime, true
}

// reportLaws reports the laws at t if they are requested, within the tolerance, and not reported by an earlier pass.
func (s *system) reportLaws(t float64) error {
	shared := s.solver
	if s.lawCount == len(shared.LawsAt) || shared.LawsAt[s.lawCount] != t {
		return nil
	}
	if s.lawCount++; s.lawCount <= shared.reportedLawCount || !s.isWithinTolerance() {
		return nil
	}
	shared.reportedLawCount++
	const atomBytes = int64(unsafe.Sizeof(statespace.Atom{}))
	retainedBytes := shared.retainedBytes
	shared.retainedBytes += 2 * int64(s.size) * atomBytes // for these laws, and the previous ones until they are collected
	if err := s.checkMemoryLimit(s.size); err != nil {
		return err
	}
	shared.retainedBytes = retainedBytes
	byClass := slices.Clone(s.initial)
	if s.size > 0 {
		s.joint.visitLaws(func(class int, atoms []statespace.Atom) { byClass[class] = statespace.NewClippedLaw(atoms) })
	}
	snapshot := Snapshot{T: t, Laws: make([]statespace.Law, len(s.Class))}
	for typeIndex, class := range s.Class {
		snapshot.Laws[typeIndex] = byClass[class]
	}
	if shared.OnLaws != nil {
		return shared.OnLaws(snapshot)
	}
	shared.solution.Snapshots = append(shared.solution.Snapshots, snapshot)
	for _, law := range byClass {
		shared.retainedBytes += int64(law.Len()) * atomBytes
	}
	return nil
}
