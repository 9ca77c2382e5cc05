package figure

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func newSinglePanel(x, y Axis, layers ...Layer) Figure {
	return Figure{Width: 3, Height: 2, Panels: []Panel{{X: x, Y: y, Layers: layers}}}
}

func renderFigure(t testing.TB, fig Figure, format string) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := fig.Write(&file, format); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// findColorBounds returns the smallest rectangle of the PNG that holds every pixel of a colour.
func findColorBounds(t *testing.T, fig Figure, paint color.Color) (bounds image.Rectangle) {
	t.Helper()
	img, err := png.Decode(bytes.NewReader(renderFigure(t, fig, "png")))
	if err != nil {
		t.Fatal(err)
	}
	pixels, expected := img.(*image.RGBA), color.RGBAModel.Convert(paint).(color.RGBA)
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if pixels.RGBAAt(x, y) == expected {
				bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return bounds
}

// newSpikeCurve returns n points of a flat line with one spike, a point wide.
func newSpikeCurve(n int) Curve {
	c := Curve{X: make([]float64, n), Y: make([]float64, n)}
	for i := range n {
		c.X[i], c.Y[i] = float64(i), 0.01*math.Sin(float64(i))
	}
	c.Y[n/3] = 1
	return c
}

func TestTickLabels(t *testing.T) {
	for _, tc := range []struct {
		axis     Axis
		expected string
	}{
		{Axis{Min: 0, Max: 300}, "0 50 100 150 200 250 300"},
		{Axis{Min: -0.11, Max: 0.31}, "−0.1 0 0.1 0.2 0.3"},
		{Axis{Min: 0, Max: 3e-7}, "0 5×10⁻⁸ 1×10⁻⁷ 1.5×10⁻⁷ 2×10⁻⁷ 2.5×10⁻⁷ 3×10⁻⁷"},
		{Axis{Min: 0.5, Max: 3.5, Integer: true}, "1 2 3"},
		{Axis{Min: 0.01, Max: 100, Log: true}, "0.01 0.1 1 10 100"},
		{Axis{Min: 0.09, Max: 1.1, Log: true}, "0.1 0.2 0.5 1"},
		{Axis{Min: 1e-100, Max: 1, Log: true}, "10⁻¹⁰⁰ 10⁻⁸⁰ 10⁻⁶⁰ 10⁻⁴⁰ 10⁻²⁰ 10⁰"},
	} {
		s := newScale(tc.axis)
		s.finalizeRange()
		var labels []string
		for _, tick := range s.Ticks(0, 0) {
			if !tick.IsMinor() {
				labels = append(labels, tick.Label)
			}
		}
		if actual := strings.Join(labels, " "); actual != tc.expected {
			t.Errorf("%+v has the labels %s, expected %s", tc.axis, actual, tc.expected)
		}
	}
}

func TestNarrowAxisHasAtLeastTwoLabels(t *testing.T) {
	s := &scale{low: 0.01, high: 0.89, tickCount: 3}
	if ticks := s.Ticks(0, 0); len(ticks) < 2 {
		t.Errorf("the ticks are %v, expected at least 2", ticks)
	}
}

func TestDecimationKeepsPeakAndBoundsFileSize(t *testing.T) {
	t.Parallel()
	fig := newSinglePanel(Axis{}, Axis{}, newSpikeCurve(200_000))
	if size := len(renderFigure(t, fig, "svg")); size > 40_000 {
		t.Errorf("the SVG has %d bytes", size)
	}
	if height := findColorBounds(t, fig, Blue).Dy(); height < dpi {
		t.Errorf("the curve is %d pixels high: its peak is lost", height)
	}
}

func TestHeatCellOrientation(t *testing.T) {
	t.Parallel()
	fig := newSinglePanel(Axis{}, Axis{}, Heat{X: []float64{1, 2}, Y: []float64{1, 2}, Z: []float64{0, math.NaN(), 5, 0}})
	// The highest cell is at the bottom right, and its colour is also at the top of the bar; the lowest spans the frame.
	high, low := findColorBounds(t, fig, sampleColorMap(1)), findColorBounds(t, fig, sampleColorMap(0))
	if centre := low.Min.Add(low.Size().Div(2)); math.Abs(float64(high.Min.X-centre.X)) > 0.2*dpi || high.Max.Y < low.Max.Y-2 {
		t.Errorf("the highest cell covers %v of the frame %v", high, low)
	}
}

func TestTextIsEscaped(t *testing.T) {
	const label = `β <script>&"$\x$`
	fig := newSinglePanel(Axis{Label: label + "\x00"}, Axis{}, Curve{Label: label, X: []float64{0, 1}, Y: []float64{0, 1}})
	var texts []string
	for decoder := xml.NewDecoder(bytes.NewReader(renderFigure(t, fig, "svg"))); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	if !slices.Contains(texts, label) || !slices.Contains(texts, label+"?") {
		t.Errorf("the SVG holds the texts %q", texts)
	}
	if pdf := renderFigure(t, fig, "pdf"); !bytes.Contains(pdf, []byte("/Identity-H")) || !bytes.Equal(pdf, renderFigure(t, fig, "pdf")) {
		t.Error("expected a PDF with a Unicode font, and the same bytes each time")
	}
}

func TestExtremeValuesGiveFiniteCoordinates(t *testing.T) {
	t.Parallel()
	extremeValues := rapid.SampledFrom([]float64{0, 1, 1, 1 + 1e-15, -3, 1e-200, 5e-324, 1e300, -1e300, math.NaN(), math.Inf(1)})
	rapid.Check(t, func(r *rapid.T) {
		n := rapid.IntRange(0, 4).Draw(r, "points")
		list := func(n int) []float64 { return rapid.SliceOfN(extremeValues, n, n).Draw(r, "values") }
		axis := func() Axis { return Axis{Log: rapid.Bool().Draw(r, "log"), Zero: rapid.Bool().Draw(r, "zero")} }
		x, y := list(n), list(n)
		fig := newSinglePanel(axis(), axis(), rapid.SampledFrom([]Layer{
			Curve{X: x, Y: y}, Band{X: x, Low: list(n), High: y}, Points{X: x, Y: y, Low: list(n), High: list(n)},
			Raster{func(yield func(t, neuron float64) bool) {
				for i := 0; i < n && yield(x[i], y[i]); {
					i++
				}
			}}, Rule{At: list(1)[0]},
			Heat{X: []float64{0, 1, 2, 3}[:n], Y: []float64{1}, Z: y, Scale: axis()},
		}).Draw(r, "layer"))
		svg, err := fig.SVG()
		if before, _, _ := strings.Cut(svg, "base64"); err != nil || strings.Contains(before, "NaN") || strings.Contains(before, "Inf") {
			r.Fatalf("actual %v and the SVG\n%s", err, before)
		}
	})
}

func TestPNGRecordsItsResolution(t *testing.T) {
	file := renderFigure(t, newSinglePanel(Axis{}, Axis{}), "png")
	// 200 dpi is 7874 = 0x1ec2 pixels per metre.
	if index := bytes.Index(file, []byte("\x00\x00\x00\x09pHYs\x00\x00\x1e\xc2\x00\x00\x1e\xc2\x01")); index < 0 || index > bytes.Index(file, []byte("IDAT")) {
		t.Errorf("the pHYs chunk is at offset %d, expected it before the image data", index)
	}
	if _, err := png.Decode(bytes.NewReader(file)); err != nil { // verifies every checksum
		t.Error(err)
	}
}

func TestSVGLabelIsOneTextElement(t *testing.T) {
	svg := renderFigure(t, newSinglePanel(Axis{Label: "E[S⁺] \ue002"}, Axis{Log: true, Min: 1e-15, Max: 1}), "svg")
	for _, pattern := range []string{
		`text-anchor="end">10<tspan dy="-[^>]*>−5</tspan></text>`,
		`text-anchor="middle">E\[S<tspan dy="-[^>]*>\+</tspan><tspan dy="0[^>]*>\] \?</tspan></text>`,
	} {
		if !regexp.MustCompile(pattern).Match(svg) {
			t.Errorf("no match for %s in\n%s", pattern, svg)
		}
	}
}

func TestLogColorScaleExcludesOnlyOutliers(t *testing.T) {
	for _, tc := range []struct {
		values      []float64
		expectedLow float64
	}{
		{[]float64{1e-200, 0, 1, 2, 5, 10, 20, 50, 100}, 0.02},
		{[]float64{1e-200, 1e-150, 1e-100, 1e-50, 1}, 1e-200},
	} {
		s := Heat{Z: tc.values, Scale: Axis{Log: true}}.newColorScale()
		if !(math.Abs(s.low/tc.expectedLow-1) < 1e-12) || s.isClipped != (tc.expectedLow > tc.values[0]) {
			t.Errorf("%g: lower limit %g (clipped: %t), expected %g", tc.values, s.low, s.isClipped, tc.expectedLow)
		}
	}
}

func TestEnvelopeKeepsLocalExtremesInBoundedMemory(t *testing.T) {
	const pointCount = 1_000_000
	input := newSpikeCurve(pointCount)
	var envelope Envelope
	for i, x := range input.X {
		envelope.Add(x, input.Y[i])
	}
	actual := envelope.Curve()
	if n := len(actual.X); n > 4*envelopeBuckets || actual.X[0] != 0 || actual.X[n-1] != pointCount-1 || !slices.IsSorted(actual.X) {
		t.Fatalf("%d points from %g to %g", n, actual.X[0], actual.X[n-1])
	}
	const width = 2048 // a multiple of the bucket width
	for start := 0; start+width <= pointCount; start += width {
		from, _ := slices.BinarySearch(actual.X, float64(start))
		to, _ := slices.BinarySearch(actual.X, float64(start+width))
		if kept, all := actual.Y[from:to], input.Y[start:start+width]; floats.Max(kept) != floats.Max(all) || floats.Min(kept) != floats.Min(all) {
			t.Fatalf("an extreme in [%d, %d) is missing", start, start+width)
		}
	}
}

func TestSmallFigureIsScaledToKeepItsFrames(t *testing.T) {
	t.Parallel()
	curves := slices.Repeat([]Curve{{Label: "a long label of a curve", X: []float64{0, 1}, Y: []float64{0, 1}}}, 7)
	red := color.NRGBA{R: 255, A: 255}
	fig := newSinglePanel(Axis{Label: "x"}, Axis{Label: "y"}, append(ColorCurves(curves), Curve{X: []float64{0, 1}, Y: []float64{1, 0}, Color: red})...)
	fig.Width = 2
	if height := findColorBounds(t, fig, red).Dy(); height < dpi/2 {
		t.Errorf("the frame is %d pixels high, expected at least half an inch", height)
	}
	renderFigure(t, fig, "pdf")
}

func BenchmarkMillionPoints(b *testing.B) {
	fig := Figure{Panels: []Panel{{Layers: []Layer{newSpikeCurve(1_000_000)}}}}
	for _, format := range Formats {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				renderFigure(b, fig, format)
			}
		})
	}
}
