package finitesize

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/internal/kernel"
)

const (
	rankFraction       = 0.2   // of the local tolerance: the smallest singular value of g that is kept
	dependenceFraction = 1e-3  // of the local tolerance: the smallest singular value of the normalised B that is kept
	normOffset         = 1e-3  // of β/max φ: states of less probability have equal weight in the norm
	minGramRatio       = 1e-14 // of the largest: below this, an eigenvalue of a Gram matrix is a rounding error
	blockLength        = 256   // entries of each column that are processed together, for the first-level cache
)

// A core holds the symmetric matrix C of each mode. Row n lists row n of the first mode, then that of the second,
// and so on, so that a change of basis combines long vectors.
type core struct {
	offsets         []int // of the coordinates of each type, and their end
	size, modeCount int
	rows            [][]float64
}

// reshape makes the core a zero matrix with ranks[i] + padding coordinates for type i.
func (c *core) reshape(ranks []int, padding, modeCount int) {
	c.offsets = []int{0}
	for i, rank := range ranks {
		c.offsets = append(c.offsets, c.offsets[i]+rank+padding)
	}
	c.size, c.modeCount = c.offsets[len(ranks)], modeCount
	c.rows = resizeRows(c.rows, c.size, c.getRowLength())
	for _, row := range c.rows {
		clear(row)
	}
}

func (c *core) getRowLength() int             { return c.size * c.modeCount }
func (c *core) getBlockRow(i int) [][]float64 { return c.rows[c.offsets[i]:c.offsets[i+1]] }

// resizeRows returns count rows of the given length and arbitrary contents, in the arrays of rows where they fit.
func resizeRows(rows [][]float64, count, length int) [][]float64 {
	rows = append(rows[:cap(rows)], make([][]float64, max(count-cap(rows), 0))...)[:count]
	for n := range rows {
		rows[n] = resize(rows[n], length)
	}
	return rows
}

// evaluateForm returns xᵀ C_ij y for a mode.
func (c *core) evaluateForm(mode, i, j int, x, y []float64) (sum float64) {
	for a, weight := range x {
		sum += weight * floats.Dot(y, c.rows[c.offsets[i]+a][mode*c.size+c.offsets[j]:][:len(y)])
	}
	return sum
}

// multiply sets dst[n] = Σ_a matrix[n][a] vectors[a].
func multiply(dst, matrix, vectors [][]float64) {
	for start := 0; len(dst) > 0 && start < len(dst[0]); start += blockLength {
		for n, weights := range matrix {
			kernel.Combine(dst[n], weights, vectors[:len(weights)], start, min(start+blockLength, len(dst[0])))
		}
	}
}

// transformCore replaces each C_ij by T_i C_ij T_jᵀ, followed by padding zero coordinates for each type.
func (s *solver) transformCore(matrices [][][]float64, padding int) {
	c, product, transposed := &s.core, &s.workspace.cores[0], &s.workspace.cores[1]
	ranks := collect(matrices, func(matrix [][]float64) int { return len(matrix) })
	*c, *transposed = *transposed, *c
	c.reshape(ranks, padding, len(s.modes))
	oldSize := transposed.size
	product.offsets, product.rows = c.offsets, resizeRows(product.rows, c.size, transposed.getRowLength())
	s.pool.Run(len(ranks), func(_, i int) { multiply(product.getBlockRow(i), matrices[i], transposed.getBlockRow(i)) })
	transposed.rows = resizeRows(transposed.rows, oldSize, c.getRowLength())
	s.pool.Run(len(ranks), func(_, j int) {
		rows := transposed.getBlockRow(j)
		for _, row := range rows {
			clear(row)
		}
		for i, rank := range ranks {
			for n := c.offsets[i]; n < c.offsets[i]+rank; n++ {
				for m := range c.modeCount {
					for b, value := range product.rows[n][m*oldSize+transposed.offsets[j]:][:len(rows)] {
						rows[b][m*c.size+n] = value
					}
				}
			}
		}
		multiply(c.getBlockRow(j), matrices[j], rows)
	})
}

// computeGram returns the inner products Σ_x weights[x] vectors[a][x] vectors[b][x].
func computeGram(vectors [][]float64, weights []float64) *mat.SymDense {
	count := len(vectors)
	gram := make([]float64, count*count)
	for start := 0; start < len(weights); start += blockLength {
		for b := 0; b < count; b += kernel.Width {
			var group [kernel.Width][]float64
			for j := range group {
				group[j] = vectors[min(b+j, count-1)][start:]
			}
			for a, vector := range vectors[:min(b+kernel.Width, count)] {
				sums := kernel.WeightedDots(weights[start:], vector[start:min(start+blockLength, len(weights))], group)
				for j := range min(kernel.Width, count-b) {
					gram[a*count+b+j] += sums[j]
				}
			}
		}
	}
	return mat.NewSymDense(count, gram)
}

// listEigenpairs returns the eigenvalues of a Gram matrix in increasing order, and their vectors.
func listEigenpairs(gram *mat.SymDense) (values []float64, vectors [][]float64, err error) {
	var eigen mat.EigenSym
	if !fault.IsFinite(gram.Trace()) || !eigen.Factorize(gram, true) {
		return nil, nil, errors.New("the 1/M coefficients overflow")
	}
	for n := range eigen.RawValues() {
		vectors = append(vectors, mat.Col(nil, n, eigen.RawQ()))
	}
	return eigen.RawValues(), vectors, nil
}

// orthonormalize returns the matrices with B = Q factor and Qᵀ = inverse Bᵀ, for a Q that is orthonormal in the norm
// Σ x²/(P + normOffset·β/max φ) + x_n²/(1 + σ²).
func (p *population) orthonormalize(tol float64) (factor, inverse [][]float64, err error) {
	weights, offset := p.allocateColumn(), normOffset*(math.Abs(getRate(p.law))/cmp.Or(p.maxPhi, 1)+negligibleRate)
	defer p.releaseColumns(weights)
	for n, isState := range p.isState {
		weights[n] = isState / (math.Abs(p.law[n]) + offset)
	}
	setCounter(weights, 1/(1+math.Abs(p.computeCountVariance())))
	gram, norms := computeGram(p.basis, weights[:len(weights)-1]), make([]float64, len(p.basis))
	for a := range norms {
		norms[a] = max(math.Sqrt(gram.At(a, a)), 1e-100)
		for b := range a + 1 {
			gram.SetSym(a, b, gram.At(a, b)/(norms[a]*norms[b]))
		}
	}
	values, vectors, err := listEigenpairs(gram)
	for n, vector := range vectors {
		// An eigenvalue below its rounding error counts as that error. Dropping it would limit the accuracy to its root.
		if root := math.Sqrt(max(values[n], minGramRatio)); root > dependenceFraction*tol {
			factor = append(factor, floats.MulTo(make([]float64, len(norms)), scaleWeights(root, vector), norms))
			inverse = append(inverse, floats.DivTo(vector, scaleWeights(1/root, vector), norms))
		}
	}
	return factor, inverse, err
}

// compress truncates each B_i to the dominant left singular vectors of its block row of g.
func (s *solver) compress() error {
	count := len(s.populations)
	matrices, inverses, errs := make([][][]float64, count), make([][][]float64, count), make([]error, count)
	s.pool.Run(count, func(_, i int) { matrices[i], inverses[i], errs[i] = s.populations[i].orthonormalize(s.Tol) })
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	s.transformCore(matrices, 0)
	var weights []float64
	for _, mode := range s.modes {
		weights = append(weights, slices.Repeat([]float64{mode.weight}, s.core.size)...)
	}
	s.pool.Run(count, func(_, i int) {
		p, floor := s.populations[i], rankFraction*s.Tol
		var values []float64
		if len(inverses[i]) > 0 {
			values, matrices[i], errs[i] = listEigenpairs(computeGram(s.core.getBlockRow(i), weights))
		}
		for len(values) > 0 && values[0] <= max(floor*floor, minGramRatio*values[len(values)-1]) {
			values, matrices[i] = values[1:], matrices[i][1:]
		}
		rotation, basis := resizeRows(nil, len(matrices[i]), len(p.basis)), collect(matrices[i], func([]float64) column { return p.allocateColumn() })
		multiply(rotation, matrices[i], inverses[i])
		multiply(basis, rotation, p.basis)
		p.releaseColumns(p.basis...)
		p.basis = basis
	})
	s.transformCore(matrices, appendedCount)
	for _, p := range s.populations {
		s.Stats.Rank = max(s.Stats.Rank, len(p.basis))
	}
	return cmp.Or(errs...)
}
