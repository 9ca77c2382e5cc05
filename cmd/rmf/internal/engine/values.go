package engine

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
)

// These types read the text of a flag, and likewise a JSON number or string. Integers are always decimal, so that the 010 of
// a padded job number is ten.

// A Count is an integer of at least 1, also written as 1e6. Zero means that it is not set.
type Count int

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Count) UnmarshalText(text []byte) error {
	n, err := strconv.ParseFloat(string(text), 64)
	if err != nil || n != math.Trunc(n) || n < 1 || n > 1<<53 {
		return fmt.Errorf("expected an integer from 1 to 1e9, not %q", text)
	}
	*c = Count(n)
	return nil
}

// An Integer has no range of its own.
type Integer int

// UnmarshalText implements [encoding.TextUnmarshaler].
func (i *Integer) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if err != nil {
		return fmt.Errorf("expected an integer, not %q", text)
	}
	*i = Integer(n)
	return nil
}

// A Seed initializes the random numbers. Options hold a *Seed, since 0 is a valid seed.
type Seed uint64

// Value returns the seed, or the default of 1 if s is nil.
func (s *Seed) Value() uint64 {
	if s == nil {
		return 1
	}
	return uint64(*s)
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Seed) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 10, 64)
	if err != nil {
		return fmt.Errorf("expected an integer from 0 to 2^64 - 1, not %q", text)
	}
	*s = Seed(n)
	return nil
}

// A PlotSize is the width and height of a figure in inches, written as 6.5x4. Zero means that it is not set.
type PlotSize struct{ width, height float64 }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *PlotSize) UnmarshalText(text []byte) error {
	left, right, _ := strings.Cut(strings.ToLower(string(text)), "x")
	width, widthErr := strconv.ParseFloat(left, 64)
	height, heightErr := strconv.ParseFloat(right, 64)
	if widthErr != nil || heightErr != nil || !(min(width, height) >= 2 && max(width, height) <= 20) {
		return fmt.Errorf("expected WIDTHxHEIGHT, each from 2 to 20 inches, such as 6.5x4, not %q", text)
	}
	*p = PlotSize{width, height}
	return nil
}

// A ByteSize is an amount of memory such as 500MB or 2GiB. Zero means that it is not set.
type ByteSize int64

// byteUnits reads a bare K, M, G or T as binary, as Slurm does.
var byteUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (b *ByteSize) UnmarshalText(text []byte) error {
	lower := strings.ToLower(string(text))
	digits := strings.TrimRight(lower, "kmgtib")
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if n *= byteUnits[lower[len(digits):]]; err != nil || !(n >= 1 && n < 1<<62) {
		return fmt.Errorf("expected a size such as 500MB or 2GiB, not %q", text)
	}
	*b = ByteSize(n)
	return nil
}

// A KeyValue is the argument of --set.
type KeyValue modelfile.Override

// UnmarshalText implements [encoding.TextUnmarshaler].
func (kv *KeyValue) UnmarshalText(text []byte) error {
	key, value, _ := strings.Cut(string(text), "=")
	if kv.Key, kv.Value = strings.TrimSpace(key), strings.TrimSpace(value); kv.Key == "" || kv.Value == "" {
		return fmt.Errorf("expected KEY=VALUE, such as gamma=0.5, not %q", text)
	}
	return nil
}
