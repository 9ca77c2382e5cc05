package vlasov

import (
	"math"
	"slices"
	"sync"

	"github.com/elephant-rmf/rmf/internal/kernel"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/statespace/mesh"
)

// A typeGroup holds the types that have the same parameters. They share a mesh, and with it the vector lanes.
type typeGroup struct {
	Parameters
	types           []int // increasing
	lanes           kernel.Lanes
	batches         []typeBatch
	timeScale       float64 // of the parameters and the initial laws
	diffusionLength float64 // σ √timeScale

	driftScanner, intensityScanner *mesh.FeatureScanner
	tailForecaster                 *tailForecaster
	getNearField                   func() [2]nearFieldEdge
}

// A typeBatch holds the types of a group that are solved together, one in each lane. Other lanes stay 0.
type typeBatch struct {
	types        []int
	selfWeights  kernel.Vector // w_ii
	denseWeights []float64     // w_ij at index j·lanes + lane; nil if most are 0
}

func newTypeBatch(network *coupling.Graph, types []int, lanes int) typeBatch {
	batch, edgeCount := typeBatch{types: types}, 0
	for l, i := range types {
		sources, weights := network.Inputs(i)
		if n, found := slices.BinarySearch(sources, int32(i)); found {
			batch.selfWeights[l] = weights[n]
		}
		edgeCount += len(sources)
	}
	if size := network.TypeCount() * lanes; 2*edgeCount >= size {
		batch.denseWeights = make([]float64, size)
		for l, i := range types {
			sources, weights := network.Inputs(i)
			for n, source := range sources {
				batch.denseWeights[int(source)*lanes+l] += weights[n]
			}
		}
	}
	return batch
}

// newTypeGroups groups the types of a model, and finds the time scale of each group for a run of the given duration.
func newTypeGroups(model Model, duration float64) (groups []*typeGroup, err error) {
	for _, types := range model.ListGroups() {
		g := &typeGroup{Parameters: model.Type(types[0]), types: types}
		groups = append(groups, g)
		low, high := g.Reset, g.Reset
		for _, i := range g.types {
			mean := model.InitialLaw(i).Mean
			low, high = min(low, mean), max(high, mean)
		}
		if g.timeScale, err = g.computeTimeScale(duration, g.Reset, low, high); err != nil {
			return nil, model.addTypeIndex(err, g.types[0])
		}
		g.diffusionLength = g.Sigma * math.Sqrt(g.timeScale)
	}
	return groups, nil
}

// prepare creates what the passes share of the parameters.
func (g *typeGroup) prepare(cfg *solveConfig) {
	g.lanes = kernel.SelectLanes(len(g.types))
	for types := range slices.Chunk(g.types, int(g.lanes)) {
		g.batches = append(g.batches, newTypeBatch(cfg.model.Network, types, int(g.lanes)))
	}
	g.createScanners()
	g.tailForecaster, g.getNearField = newTailForecaster(cfg, g), sync.OnceValue(g.findNearField)
}

func (g *typeGroup) createScanners() {
	g.driftScanner = mesh.NewFeatureScanner(g.Drift, g.DriftBounds, g.Reset, g.diffusionLength, 1e-12*g.diffusionLength/g.timeScale)
	g.intensityScanner = mesh.NewFeatureScanner(g.Intensity, g.IntensityBounds, g.Reset, g.diffusionLength, 1e-12/g.timeScale)
}

// resolution returns the distance from an edge within which the structure of the model becomes a [mesh.Layer].
func (g *typeGroup) resolution() float64 { return 1e-6 * g.diffusionLength }
