package random

import "testing"

// The words are those of the authors' xoshiro256plus.c from the state 1, 2, 3, 4.
func TestEachLaneIsXoshiro(t *testing.T) {
	t.Parallel()
	expected := [4]uint64{5, 211106232532999, 211106635186183, 9223759065350669058}
	for lane, first := range []int{0, 1, 4, 5} {
		var l Lanes
		for i := range l {
			l[i][lane] = uint64(i + 1)
		}
		var words [2 * WordsPerRound]uint64
		l.Fill(words[:WordsPerRound])
		l.Fill(words[WordsPerRound:])
		if actual := [4]uint64{words[first], words[first+2], words[WordsPerRound+first], words[WordsPerRound+first+2]}; actual != expected {
			t.Errorf("lane %d gives %v, expected %v", lane, actual, expected)
		}
	}
}

func TestLanesAreUniformAndIndependent(t *testing.T) {
	t.Parallel()
	var l Lanes
	source, words, counts := New(1, 0), make([]uint64, WordsPerRound), make([]int, 1<<WordsPerRound)
	for range sampleCount / WordsPerRound {
		l.Seed(&source)
		l.Fill(words)
		signs := 0
		for _, word := range words {
			signs = 2*signs + int(word>>63)
		}
		counts[signs]++
	}
	checkCounts(t, "top bits of a first round", counts, func(int) float64 { return 1.0 / (1 << WordsPerRound) })
}
