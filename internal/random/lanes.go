package random

import "math/bits"

// Lanes are four xoshiro256+ generators (Blackman and Vigna, 2021) in SIMD layout: Lanes[i] holds word i of each.
// Only the lowest few bits of their output have low linear complexity.
type Lanes [4][4]uint64

// WordsPerRound is the number of words generated at a time: two from each lane, in the lane order 0 1 0 1 2 3 2 3.
const WordsPerRound = 8

// Seed initializes the lanes from s.
func (l *Lanes) Seed(s *Source) {
	source := *s
	for i := range l {
		for lane := range l[i] {
			source, l[i][lane] = source.Next()
		}
	}
	*s = source
}

// Fill fills words, whose length must be a multiple of WordsPerRound.
func (l *Lanes) Fill(words []uint64) {
	for lane := range l[0] {
		g := xoshiro{l[0][lane], l[1][lane], l[2][lane], l[3][lane]}
		for i := lane + lane&2; i < len(words)-2; i += WordsPerRound {
			g, words[i] = g.next()
			g, words[i+2] = g.next()
		}
		l[0][lane], l[1][lane], l[2][lane], l[3][lane] = g.a, g.b, g.c, g.d
	}
}

type xoshiro struct{ a, b, c, d uint64 }

func (g xoshiro) next() (xoshiro, uint64) {
	c, d := g.c^g.a, g.d^g.b
	return xoshiro{g.a ^ d, g.b ^ c, c ^ g.b<<17, bits.RotateLeft64(d, 45)}, g.a + g.d
}
