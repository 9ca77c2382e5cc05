package figure

import (
	"image/color"
	"math"
)

// The colours of Okabe and Ito, which stay distinct under the common kinds of colour blindness.
var (
	Blue      color.Color = color.NRGBA{0x00, 0x72, 0xb2, 0xff}
	Vermilion color.Color = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
	Green     color.Color = color.NRGBA{0x00, 0x9e, 0x73, 0xff}
	Orange    color.Color = color.NRGBA{0xe6, 0x9f, 0x00, 0xff}
	Purple    color.Color = color.NRGBA{0xcc, 0x79, 0xa7, 0xff}
	Sky       color.Color = color.NRGBA{0x56, 0xb4, 0xe9, 0xff}
	Black     color.Color = color.NRGBA{0x1a, 0x1a, 0x1a, 0xff}
	Grey      color.Color = color.NRGBA{0x80, 0x80, 0x80, 0xff}
)

var (
	palette   = []color.Color{Blue, Vermilion, Green, Orange, Purple, Sky, Black}
	gridColor = color.Gray{0xe8}
)

// Color returns the colour of curve i of n: from the palette if it has n colours, otherwise from the colour map.
func Color(i, n int) color.Color {
	if n <= len(palette) {
		return palette[i%len(palette)]
	}
	return sampleColorMap(0.9 * float64(i) / float64(n-1)) // the last tenth is too pale for a line
}

// viridis samples, at equal distances, the colour map of van der Walt and Smith (CC0).
var viridis = [...][3]float64{
	{68, 1, 84}, {72, 36, 117}, {65, 68, 135}, {53, 95, 141}, {42, 120, 142}, {33, 145, 140},
	{34, 168, 132}, {68, 191, 112}, {122, 209, 81}, {189, 223, 38}, {253, 231, 37},
}

// sampleColorMap interpolates the colour map at a fraction in [0, 1].
func sampleColorMap(fraction float64) color.NRGBA {
	position := min(max(fraction, 0), 1) * float64(len(viridis)-1)
	i := min(int(position), len(viridis)-2)
	channel := func(c int) uint8 {
		return uint8(math.Round(viridis[i][c] + (position-float64(i))*(viridis[i+1][c]-viridis[i][c])))
	}
	return color.NRGBA{channel(0), channel(1), channel(2), 0xff}
}
