package figure

import (
	"fmt"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// vgsvg escapes all markup in text, so attributes and tspan elements pass through it as private-use characters,
// which splitSpans removes from the caller's text.
const (
	markAnchorMiddle = "\ue000"
	markAnchorEnd    = "\ue001"
	markSuperscript  = "\ue002"
	markBaseline     = "\ue003"
	markSpanEnd      = "\ue004"
)

var svgReplacer = strings.NewReplacer(
	">"+markAnchorMiddle, ` text-anchor="middle">`,
	">"+markAnchorEnd, ` text-anchor="end">`,
	markSuperscript, fmt.Sprintf(`<tspan dy="%.3fem" font-size="%g%%">`, -superscriptRise/superscriptScale, 100*superscriptScale),
	markBaseline, fmt.Sprintf(`<tspan dy="%gem">`, superscriptRise),
	markSpanEnd, "</tspan>",
	// vgsvg names no fallback font, and declares its PNG images as JPEG.
	`style="font-family:Liberation Sans;`, `style="font-family:Liberation Sans,Arial,Helvetica,sans-serif;white-space:pre;`,
	`href="data:image/jpg;`, `href="data:image/png;`,
)

// SVG returns the figure as one svg element, for a file or for embedding in HTML.
func (f Figure) SVG() (string, error) {
	canvas := vgsvg.New(f.computePageSize())
	f.draw(draw.New(canvas))
	var file strings.Builder
	if _, err := canvas.WriteTo(&file); err != nil {
		return "", err
	}
	_, element, _ := strings.Cut(file.String(), "<svg")
	return "<svg" + svgReplacer.Replace(element), nil
}

// isSVG reports whether c, or the canvas that it wraps, writes SVG.
func isSVG(c vg.Canvas) bool {
	switch c := c.(type) {
	case draw.Canvas:
		return isSVG(c.Canvas)
	case *draw.Canvas:
		return isSVG(c.Canvas)
	}
	_, ok := c.(*vgsvg.Canvas)
	return ok
}

// joinSVGSpans returns the content of one text element. The viewer then positions the spans with the metrics of
// the font that it actually uses.
func joinSVGSpans(spans []span, align text.XAlignment) string {
	line := map[text.XAlignment]string{text.XCenter: markAnchorMiddle, text.XRight: markAnchorEnd}[align]
	for i, s := range spans {
		switch {
		case s.rise > 0:
			line += markSuperscript + s.text + markSpanEnd
		case i > 0:
			line += markBaseline + s.text + markSpanEnd
		default:
			line += s.text
		}
	}
	return line
}
