package columns

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// buildIndex returns the index of the given tiles.
func (g *Generator) buildIndex(sources []source, options Options) (*Index, error) {
	count := len(sources)
	ix := &Index{generator: g, tiles: make([]*tile, count), kernelTiles: make([]kernelTile, count), firings: make([]float64, width*(count+2))}
	positions, chunk, maxDepth := make(map[memory]int, count), Chunk{End: width}, 0
	for i, s := range sources {
		firingRates, err := g.tabulateFiringRates(s.s, s.depth)
		if err != nil {
			return nil, err
		}
		t := &ix.kernelTiles[i]
		ix.tiles[i], t.offset, t.firingRates, t.memoryRate, t.effects = s.tile, chunk.End, firingRates, s.memoryRate, s.effects
		if s.depth > g.findTop(s.tile, options) {
			t.lumped = 1
		}
		positions[s.memory], maxDepth = i, max(maxDepth, s.depth)
		ix.MaxFiringRate, ix.MaxMemoryRate = max(ix.MaxFiringRate, floats.Max(firingRates)), max(ix.MaxMemoryRate, floats.Max(s.memoryRate[:]))
		if chunk.EndTile, chunk.End = i+1, chunk.End+width*s.depth; chunk.End-chunk.Start >= options.ChunkSize || i == count-1 {
			ix.Chunks, chunk = append(ix.Chunks, chunk), Chunk{FirstTile: i + 1, Start: chunk.End, End: chunk.End}
		}
	}
	ix.Chunks[len(ix.Chunks)-1].End += width
	if g.LumpingLevel != nil {
		ix.lumpedFiringRate = g.FiringRate(math.MaxInt, 0)
	}
	ix.linkTiles(positions)
	ix.tabulateMoves(maxDepth, options.ChannelCount)
	ix.MaxRates[0] += ix.MaxFiringRate + ix.MaxMemoryRate
	return ix, nil
}

// linkTiles gives each tile its incoming links, and the weights of its edges that leave the index.
func (ix *Index) linkTiles(positions map[memory]int) {
	targets, counts := make([]int, 0, 3*formCount*len(ix.tiles)), make([][formCount]int, len(ix.tiles))
	for _, t := range ix.tiles {
		for form, edges := range &t.edges {
			for n := range edges {
				target, ok := positions[edges[n].target]
				if ok {
					counts[target][form]++
				} else {
					target = -1
				}
				targets = append(targets, target)
			}
		}
	}
	links := make([]link, len(targets)) // in the order in which the kernel reads them
	for i := range counts {
		for form, count := range counts[i] {
			ix.kernelTiles[i].links[form], links = links[:0:count], links[count:]
		}
	}
	for i, t := range ix.tiles {
		source := &ix.kernelTiles[i]
		for form, offset := range [formCount]int{byFiring: width * (1 + i), byMemory: source.offset} {
			for _, e := range t.edges[form] {
				if targets[0] >= 0 {
					incoming := &ix.kernelTiles[targets[0]].links[form]
					*incoming = append(*incoming, link{offset - e.shift, len(source.firingRates), e.weights})
				}
				for lane := max(e.shift, 0); targets[0] < 0 && lane < min(width, width+e.shift); lane++ {
					source.effects[form][lostMass][lane-e.shift] += e.weights[lane]
				}
				targets = targets[1:]
			}
		}
	}
}

// tabulateMoves computes the rates of the moves on the levels below depth.
func (ix *Index) tabulateMoves(depth, channelCount int) {
	ix.levels, ix.moves, ix.MaxRates = make([]level, depth), make([][]level, channelCount), make([]float64, channelCount)
	ix.moves[0] = make([]level, depth)
	for v := range depth {
		ix.moves[0][v].v = float64(v)
	}
	for _, move := range ix.generator.Moves {
		if ix.moves[move.Channel] == nil {
			ix.moves[move.Channel] = make([]level, depth)
		}
		levels := ix.moves[move.Channel]
		for v := range levels {
			l, rate := &levels[v], move.Rate(v, 0)
			l.total, l.drift = l.total+rate, l.drift+float64(move.Shift)*rate
			switch {
			case move.Resets:
				l.reset, l.drift = l.reset+rate, l.drift-float64(v)*rate
			case move.Shift > 0:
				if l.up += rate; v+1 < depth {
					levels[v+1].fromBelow += rate
				}
			case v > 0:
				levels[v-1].fromAbove += rate
			}
			ix.MaxRates[move.Channel] = max(ix.MaxRates[move.Channel], l.total)
		}
	}
}
