package figure

import (
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Dimensions of a legend, in points.
const (
	swatchWidth = 16
	swatchGap   = 4
	entryGap    = 11
	lineHeight  = 13
)

// maxLegendEntries limits the legend. A larger family is coloured in order, so an evenly spaced subset suffices.
const maxLegendEntries = 12

// A legendEntry is a label with a swatch.
type legendEntry struct {
	label      string
	drawSwatch func(f frame) // draws a sample of the layer
	offset     vg.Point      // from the legend's top left corner
}

// listLegendEntries returns the entries of the layers that have a label.
func listLegendEntries(layers []Layer) (entries []legendEntry) {
	for _, layer := range layers {
		if l, ok := layer.(interface{ newLegendEntry() legendEntry }); ok && l.newLegendEntry().label != "" {
			entries = append(entries, l.newLegendEntry())
		}
	}
	if n := len(entries); n > maxLegendEntries {
		for i := range maxLegendEntries {
			entries[i] = entries[i*(n-1)/(maxLegendEntries-1)]
		}
		entries = entries[:maxLegendEntries]
	}
	return entries
}

func newLegendStyle() text.Style { return newTextStyle(tickSize, text.XLeft, text.YCenter) }

// layOutLegend wraps the entries at width, sets their offsets and returns the total height.
func layOutLegend(entries []legendEntry, width vg.Length) vg.Length {
	if len(entries) == 0 {
		return 0
	}
	var at vg.Point
	for i := range entries {
		length := swatchWidth + swatchGap + newLegendStyle().Width(entries[i].label)
		if at.X > 0 && at.X+length > width {
			at = vg.Point{Y: at.Y - lineHeight}
		}
		entries[i].offset = at
		at.X += length + entryGap
	}
	return lineHeight - at.Y
}

func drawLegend(c draw.Canvas, entries []legendEntry, corner vg.Point) {
	for _, entry := range entries {
		left := corner.Add(entry.offset).Sub(vg.Point{Y: lineHeight / 2.0})
		c.Rectangle = vg.Rectangle{Min: left.Sub(vg.Point{Y: 3.5}), Max: left.Add(vg.Point{X: swatchWidth, Y: 3.5})}
		entry.drawSwatch(frame{Canvas: c})
		c.FillText(newLegendStyle(), left.Add(vg.Point{X: swatchWidth + swatchGap, Y: 1}), entry.label)
	}
}
