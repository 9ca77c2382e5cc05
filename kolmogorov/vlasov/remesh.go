package vlasov

import (
	"math"
	"unsafe"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/statespace/mesh"
)

// remesh moves the state to the mesh with the given edges.
func (s *system) remesh(edges []float64) error {
	old := s.mesh
	if err := s.discretize(edges); err != nil {
		return err
	}
	s.projectState(old, s.mesh, func(b *block, y, _ []float64) { s.setState(b, y) })
	return s.ctx.Err()
}

// setState makes y the state of a block.
func (s *system) setState(b *block, y []float64) {
	s.drainBoundaries(b, y)
	s.stepper.Set(b.index, y)
	s.storeBeta(b, s.beta[0], s.lanes.Dot(s.intensity, y))
}

// discretize builds the operators on the given edges, if the state fits in memory there. It does not change the state.
func (s *system) discretize(edges []float64) error {
	unknowns := len(s.blocks) * int(s.lanes) * mesh.Degree * len(edges)
	// The factors take 10 vectors and the response one, and each has 50% extra capacity.
	stateBytes := int64(unknowns) * 8 * (integrate.AdditiveVectors + 11) * 3 / 2
	stateBytes += int64(s.countActiveTails()*mesh.Degree*len(edges)) * 8 * (2*horizonCount + 1) * 3 / 2
	stateBytes += int64(len(edges)) * 4 * int64(unsafe.Sizeof(mesh.Block{})) * 3 / 2 // the operators
	s.totalStateBytes, s.stateBytes = s.totalStateBytes+stateBytes-s.stateBytes, stateBytes
	if err := s.checkMemory(); err != nil {
		return err
	}
	s.output.stats.Meshes++
	input := s.computeInputRange()
	if err := s.setMesh(s.typeGroup, edges, input, &s.trialDiscretization); err != nil {
		return err
	}
	s.buildOperators(s.typeGroup, input)
	for _, el := range s.elements {
		for _, layer := range el.intensity.Layers {
			s.output.resolutionError = max(s.output.resolutionError, layer.Rounding/max(math.Abs(layer.Area), s.diffusionLength))
		}
	}
	return nil
}

func (p *refinementPass) checkMemory() error {
	if need := p.totalStateBytes + 5*p.output.bytes/2; need > p.settings.MaxMemory { // the shorter outputs of earlier passes are kept too
		return &fault.Memory{T: p.clockTime(), Need: need, Limit: p.settings.MaxMemory}
	}
	return nil
}

// projectState projects each block of the state from one mesh to another, and passes it to use.
func (s *system) projectState(from, to *mesh.Mesh, use func(b *block, y, scratch []float64)) {
	s.transfer.Plan(from, to)
	oldSize, size := len(from.Nodes()), len(to.Nodes())
	s.forEachBlock(size, func(b *block, y, scratch []float64) {
		old := s.stepper.State(b.index)
		copy(s.selectNode(y, size), s.selectNode(old, oldSize)) // the firings
		for l := range b.types {
			s.transfer.Add(y[l:], old[l:], int(s.lanes))
		}
		use(b, y, scratch)
	})
}
