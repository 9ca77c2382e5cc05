package columns

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/statespace"
)

func TestSizesMatchTheAssembly(t *testing.T) {
	if sizes := [...]uintptr{unsafe.Sizeof(kernelTile{}), unsafe.Sizeof(link{}), unsafe.Sizeof(level{})}; unsafe.Sizeof(0) == 8 && sizes != [...]uintptr{376, 48, 56} {
		t.Errorf("a kernelTile, a link and a level have %v bytes; update internal/kernel/_gen/columns", sizes)
	}
}

func newRandomIndex(t *testing.T, rng *rand.Rand) *Index {
	weight := func(s, k int) float64 { return float64(min(k-1, 1)*(k*k-s*s)) / float64(k) }
	g := &Generator{
		Moves: []Move{
			{Channel: 1, Shift: 1, Rate: func(int, int) float64 { return 1 }},
			{Shift: -1, Rate: func(v, _ int) float64 { return 0.3 * float64(v) }},
			{Resets: true, Rate: func(v, _ int) float64 { return 0.2 * float64(min(v, 1)) }},
		},
		FiringRate:  func(v, threshold int) float64 { return 0.1 + float64(min(max(v-threshold, 0), 1)) },
		FiringSteps: []Step{{1, 1, func(int, int) float64 { return 0.4 }}, {-1, 1, func(int, int) float64 { return 0.6 }}},
		MemorySteps: []Step{{1, -1, weight}, {-1, -1, weight}},
		Threshold:   func(s int) int { return max(s, 0) / 2 },
		CheckLevel:  func(int) error { return nil },
	}
	if rng.IntN(2) == 0 {
		g.LumpingLevel = func(s, k int) int { return (k+s)/4 + 1 }
	}
	var atoms []statespace.Atom
	for range 6 {
		k := 1 + rng.IntN(20)
		atoms = append(atoms, statespace.Atom{V: rng.IntN(12), S: 2*rng.IntN(k+1) - k, K: k, P: 1})
	}
	plan, err := g.PlanFromAtoms(atoms, Options{ExtraSteps: rng.IntN(3), ChannelCount: 2, ChunkSize: 300, CheckSize: func(int) error { return nil }})
	if err != nil {
		t.Fatal(err)
	}
	return plan.Index
}

func TestKernelsMatchTheReferenceAndConserveMass(t *testing.T) {
	selectedSumFiring, selectedApplyTiles := sumFiring, applyTiles
	defer func() { sumFiring, applyTiles = selectedSumFiring, selectedApplyTiles }()
	rng := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		ix := newRandomIndex(t, rng)
		x := make([]float64, ix.Len())
		for i, tile := range ix.tiles {
			for n := range ix.kernelTiles[i].slice(x) {
				if column := ix.generator.findColumn(tile.memory, n%width); column.k >= max(1, -column.s) {
					ix.kernelTiles[i].slice(x)[n] = rng.Float64() / float64(len(x))
				}
			}
		}
		apply := func() []float64 {
			dst := make([]float64, len(x))
			ix.SetChannels([]float64{1, 1.7})
			for i := range ix.Chunks {
				ix.SumFiring(x, &ix.Chunks[i])
			}
			for i := range ix.Chunks {
				ix.Apply(dst, x, 0.8, 0.3, &ix.Chunks[i])
			}
			s := ix.CollectSums()
			if defect := floats.Sum(dst) - 0.8*floats.Sum(x) + 0.3*s.Lost; !(defect*defect < 1e-26) {
				t.Fatalf("the mass changes by %g more than is lost", defect)
			}
			return append(dst, s.Firing, s.FiringChange, s.Potential, s.Excess, s.Lost, s.S, s.PositiveS, s.K)
		}
		sumFiring, applyTiles = selectedSumFiring, selectedApplyTiles
		actual := apply()
		sumFiring, applyTiles = sumFiringGo, applyTilesGo
		if expected := apply(); !floats.EqualApprox(actual, expected, 1e-13) {
			t.Fatalf("the kernels differ from the reference by %g", floats.Distance(actual, expected, 1))
		}
	}
}
