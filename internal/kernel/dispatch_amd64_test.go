//go:build !purego

package kernel

import "testing"

func TestWithoutAVX2(t *testing.T) {
	defer func(original bool) { useAVX2 = original }(useAVX2)
	useAVX2 = false
	t.Run("Combine", TestCombine)
	t.Run("AbsSum", TestAbsSum)
	t.Run("Program", TestProgram)
	t.Run("Banded", TestBandedKernels)
	t.Run("Forward", TestForwardMatchesReference)
}
