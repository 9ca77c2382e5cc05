package finitesize

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
)

// A mode is one independent part of g, whose weights are those of the decomposition's network times gain.
type mode struct {
	gain   float64
	weight float64 // in the mean over modes that gives g_ii
}

// A decomposition is a model whose pair covariance is a sum over modes. Identical types on a translation-invariant
// symmetric graph become one type with a mode for each eigenvalue of the weights. Any other model has one mode.
// Merging types as the mean field does would be wrong: the covariance depends on the graph, not on the row sums.
type decomposition struct {
	model     kolmogorov.Model
	modes     []mode      // the first is the uniform one, with gain 1
	copyCount int         // the original types that each type stands for
	rounding  [][]float64 // f (1 − f) − w for each input of each type
}

func decompose(model kolmogorov.Model) *decomposition {
	d := &decomposition{model: model, modes: []mode{{1, 1}}, copyCount: 1}
	for i := range model.TypeCount() {
		_, weights := model.Network.Inputs(i)
		d.rounding = append(d.rounding, collect(weights, func(w float64) float64 {
			fraction := w - math.Floor(w)
			return fraction*(1-fraction) - w
		}))
	}
	reduced, _ := model.Reduce()
	if reduced.TypeCount() > 1 {
		return d
	}
	shape := findTorus(model.Network)
	if shape == nil {
		return d
	}
	d.model, d.copyCount = reduced, model.TypeCount()
	if model.Network.EdgeCount() > 0 {
		total := 0.0
		for _, rounding := range d.rounding[0] {
			total += rounding
		}
		d.modes, d.rounding = listModes(model.Network, shape), [][]float64{{total}}
	}
	return d
}

// findTorus returns the periods, fastest first, of a torus on which the weights are symmetric and invariant under
// translations, or nil. The translations along an axis move a type by multiples of the product of the earlier periods.
func findTorus(network *coupling.Graph) (shape []int) {
	typeCount, transposed := network.TypeCount(), network.Transpose()
	if !isImage(network, transposed, func(i int) int { return i }) {
		return nil
	}
	shape = []int{}
	for stride := 1; stride < typeCount; stride *= shape[len(shape)-1] {
		period := typeCount / stride
		translate := func(i int) int { return i + ((i/stride+1)%period-i/stride%period)*stride }
		for period > 1 && (typeCount/stride%period != 0 || !isImage(network, network, translate)) {
			period--
		}
		if period == 1 {
			return nil
		}
		shape = append(shape, period)
	}
	return shape
}

// isImage reports whether the permutation maps each edge of from to an edge of to with the same weight, within rounding.
func isImage(from, to *coupling.Graph, permute func(int) int) bool {
	row := map[int]float64{}
	for i := range from.TypeCount() {
		clear(row)
		sources, weights := to.Inputs(permute(i))
		for n, source := range sources {
			row[int(source)] = weights[n]
		}
		sources, weights = from.Inputs(i)
		for n, source := range sources {
			if math.Abs(row[permute(int(source))]-weights[n]) > 1e-12*weights[n] {
				return false
			}
		}
	}
	return true
}

// listModes returns the distinct values of the Fourier transform of the weights on the torus.
func listModes(network *coupling.Graph, shape []int) (modes []mode) {
	spectrum := make([]complex128, network.TypeCount())
	sources, weights := network.Inputs(0)
	for n, source := range sources {
		spectrum[source] = complex(weights[n]/network.Strength(0), 0)
	}
	stride := 1
	for _, period := range shape {
		transform, line := fourier.NewCmplxFFT(period), make([]complex128, period)
		for first := range spectrum {
			if first/stride%period != 0 {
				continue
			}
			for n := range line {
				line[n] = spectrum[first+n*stride]
			}
			for n, value := range transform.Coefficients(line, line) {
				spectrum[first+n*stride] = value
			}
		}
		stride *= period
	}
	indices := map[float64]int{}
	for _, value := range spectrum {
		key := math.Round(real(value) * 1e11)
		if _, ok := indices[key]; !ok {
			indices[key], modes = len(modes), append(modes, mode{gain: real(value)})
		}
		modes[indices[key]].weight += 1 / float64(len(spectrum))
	}
	return modes
}
