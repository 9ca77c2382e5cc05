package columns

import (
	"math"
	"unsafe"

	"github.com/elephant-rmf/rmf/statespace"
)

// An Index maps the states of its tiles to the entries of a state array. That array, like the array of firing rates,
// has a vector of zeros at each end, since links and the lowest level read beyond their tile.
type Index struct {
	Chunks []Chunk
	// MaxRates holds, by channel, the largest rate at which a neuron leaves its state.
	MaxRates                     []float64
	MaxFiringRate, MaxMemoryRate float64 // the parts of MaxRates[0]

	generator        *Generator
	tiles            []*tile
	kernelTiles      []kernelTile
	moves            [][]level // by channel, then v, for a unit value of the channel
	lumpedFiringRate float64

	// Of the array and the channels of the current stage.
	levels  []level
	firings []float64 // by tile, then lane
}

// A Chunk is a range of tiles, which fills the range [Start, End) of the state array.
type Chunk struct {
	FirstTile, EndTile, Start, End int
	sums                           laneSums // of the last Apply
}

// Sums are linear in the state array x.
type Sums struct {
	Firing, FiringChange float64 // λ·x and λ·x′
	Potential            float64 // E[V]′, with each lumped level at its lowest v
	Excess               float64 // the rate at which potential is added above the lumped levels
	Lost                 float64 // the rate at which mass leaves the index
	S, PositiveS, K      float64 // the rates of change of the means of s, s⁺ and k
}

// Len returns the length of the state array.
func (ix *Index) Len() int { return ix.Chunks[len(ix.Chunks)-1].End }

// CountFloats returns the size of the index itself, in units of 8 bytes.
func (ix *Index) CountFloats() int {
	const linksPerTile = 6
	return len(ix.tiles) * int(unsafe.Sizeof(tile{})+unsafe.Sizeof(kernelTile{})+linksPerTile*(unsafe.Sizeof(edge{})+unsafe.Sizeof(link{}))) / 8
}

func (t *kernelTile) slice(x []float64) []float64 { return x[t.offset:][:width*len(t.firingRates)] }

// Atoms returns the entries of x that are not 0. A lumped level appears at its lowest v.
func (ix *Index) Atoms(x []float64) []statespace.Atom {
	atoms := make([]statespace.Atom, 0, len(x))
	for i, t := range ix.tiles {
		for n, p := range ix.kernelTiles[i].slice(x) {
			if column := ix.generator.findColumn(t.memory, n%width); p != 0 {
				atoms = append(atoms, statespace.Atom{V: n / width, S: column.s, K: column.k, P: p})
			}
		}
	}
	return atoms
}

// SumExcitedMass returns the sum of |x| over the levels above 0.
func (ix *Index) SumExcitedMass(x []float64) (mass float64) {
	for i := range ix.kernelTiles {
		for _, p := range ix.kernelTiles[i].slice(x)[width:] {
			mass += math.Abs(p)
		}
	}
	return mass
}

// SetChannels sets the values of the channels for the following calls of Apply.
func (ix *Index) SetChannels(channels []float64) {
	copy(ix.levels, ix.moves[0])
	for channel, moves := range ix.moves[1:] {
		a := channels[1+channel]
		for v, m := range moves {
			l := &ix.levels[v]
			l.fromBelow, l.fromAbove, l.up = l.fromBelow+a*m.fromBelow, l.fromAbove+a*m.fromAbove, l.up+a*m.up
			l.reset, l.total, l.drift = l.reset+a*m.reset, l.total+a*m.total, l.drift+a*m.drift
		}
	}
}

// LumpedResetRate returns the rate at which a neuron on a lumped level leaks or fires.
func (ix *Index) LumpedResetRate() float64 { return ix.levels[1].reset + ix.lumpedFiringRate }

// SumFiring computes the firing rate of each column in a chunk of x. It must cover all chunks before Apply.
func (ix *Index) SumFiring(x []float64, chunk *Chunk) {
	sumFiring(ix.firings[width*(1+chunk.FirstTile):], x[:ix.Len()], ix.kernelTiles[chunk.FirstTile:chunk.EndTile])
}

// Apply sets a chunk of dst to stateWeight·x + scale·x′, where x′ is the right-hand side of the forward equation.
// Chunks may be applied concurrently.
func (ix *Index) Apply(dst, x []float64, stateWeight, scale float64, chunk *Chunk) {
	clear(dst[chunk.Start:chunk.End])
	tiles := ix.kernelTiles[chunk.FirstTile:chunk.EndTile]
	applyTiles(dst, x[:ix.Len()], ix.firings, width*(1+chunk.FirstTile), tiles, ix.levels, stateWeight, scale, &chunk.sums)
}

// CollectSums returns the sums of the last Apply of all chunks.
func (ix *Index) CollectSums() (s Sums) {
	for i := range ix.Chunks {
		c := &ix.Chunks[i].sums
		s.Firing, s.FiringChange = s.Firing+sumLanes(&c.firing), s.FiringChange+sumLanes(&c.firingChange)
		s.Potential, s.Excess, s.Lost = s.Potential+sumLanes(&c.potential), s.Excess+sumLanes(&c.excess), s.Lost+sumLanes(&c.effects[lostMass])
		s.S, s.PositiveS, s.K = s.S+sumLanes(&c.effects[meanS]), s.PositiveS+sumLanes(&c.effects[meanPositiveS]), s.K+sumLanes(&c.effects[meanK])
	}
	return s
}
