package figure

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Dimensions of a figure, in points.
const (
	pageMargin  = 6
	panelGap    = 10
	titleHeight = 16
	tickLength  = 4
	barGap      = 8
	barWidth    = 9

	minFrameWidth, minFrameHeight = 90, 65
)

// minScaleFactor limits the reduction of a figure whose frames are too small.
const minScaleFactor = 0.2

var axisLine = draw.LineStyle{Color: Black, Width: 0.6}

// A chart is a Panel with resolved scales. gonum's Plot draws the axes and calls [chart.Plot] for the
// layers.
type chart struct {
	Panel
	plot     *plot.Plot
	x, y     *scale
	colorBar *scale // nil without a heat map
	entries  []legendEntry

	frame       draw.Canvas
	headerLimit vg.Length // the maximum x of the title and the legend
}

// insets are the distances from the sides of a cell of the grid to the frame within it.
type insets struct{ left, right, bottom, top vg.Length }

// draw renders the figure. If a frame would be too small for its axes, it scales everything down, text included.
func (f Figure) draw(page draw.Canvas) {
	page.SetColor(color.White)
	page.Fill(page.Path())
	factor, size := vg.Length(1), page.Max
	charts := f.layOutCharts(page)
	for factor > minScaleFactor && slices.ContainsFunc(charts, (*chart).isTooSmall) {
		factor *= 0.95
		page.Max = size.Scale(1 / factor)
		charts = f.layOutCharts(page)
	}
	if factor < 1 {
		page.Push()
		defer page.Pop()
		page.Scale(float64(factor), float64(factor))
	}
	if f.Title != "" {
		drawTitle(page, f.Title, vg.Point{X: page.Center().X, Y: page.Max.Y - pageMargin}, text.XCenter, page.Size().X-2*pageMargin)
	}
	for _, c := range charts {
		c.draw()
	}
}

// layOutCharts positions the panels on the page without drawing them.
func (f Figure) layOutCharts(page draw.Canvas) []*chart {
	page = draw.Crop(page, pageMargin, -pageMargin, pageMargin, -pageMargin)
	if f.Title != "" {
		page.Max.Y -= titleHeight + 2
	}
	rowCount, columnCount := f.computeGridSize()
	tiles := draw.Tiles{Rows: rowCount, Cols: columnCount, PadX: panelGap, PadY: panelGap}

	// Align the frames: each takes the maximum insets of its column and of its row.
	charts := make([]*chart, len(f.Panels))
	byColumn, byRow := make([]insets, columnCount), make([]insets, rowCount)
	cell := tiles.At(page, 0, 0)
	for i, panel := range f.Panels {
		charts[i] = newChart(panel, cell.Size())
		required, column := charts[i].measureAxisInsets(cell), &byColumn[i%columnCount]
		column.left, column.right = max(column.left, required.left), max(column.right, required.right+charts[i].measureColorBar())
		byRow[i/columnCount].bottom = max(byRow[i/columnCount].bottom, required.bottom)
	}
	for i, c := range charts {
		row := &byRow[i/columnCount]
		row.top = max(row.top, c.measureHeaderHeight(cell.Size().X-byColumn[i%columnCount].left))
	}
	for i, c := range charts {
		column, row := byColumn[i%columnCount], byRow[i/columnCount]
		cell := tiles.At(page, i%columnCount, i/columnCount)
		c.frame, c.headerLimit = draw.Crop(cell, column.left, -column.right, row.bottom, -row.top), cell.Max.X
	}
	return charts
}

func (c *chart) isTooSmall() bool {
	labelHeight := min(c.plot.Y.Label.TextStyle.Width(c.y.Label), 1.5*minFrameHeight)
	return c.frame.Size().X < minFrameWidth || c.frame.Size().Y < max(minFrameHeight, labelHeight)
}

func newChart(panel Panel, size vg.Point) *chart {
	c := &chart{plot: plot.New(), Panel: panel, x: newScale(panel.X), y: newScale(panel.Y), entries: listLegendEntries(panel.Layers)}
	c.x.tickCount, c.y.tickCount = min(max(int(size.X/55), 3), 7), min(max(int(size.Y/32), 3), 7)
	for _, layer := range c.Layers {
		layer.extendRange(c.x, c.y)
		if heat, ok := layer.(Heat); ok {
			c.colorBar = heat.newColorScale()
			c.colorBar.tickCount = c.y.tickCount
		}
	}
	if c.colorBar != nil {
		c.x.hasMargin, c.y.hasMargin = false, false
	}
	c.x.finalizeRange()
	c.y.finalizeRange()
	styleAxis(&c.plot.X, c.x)
	styleAxis(&c.plot.Y, c.y)
	c.plot.BackgroundColor = nil
	c.plot.Add(c)
	return c
}

func styleAxis(axis *plot.Axis, s *scale) {
	axis.Min, axis.Max, axis.Scale, axis.Tick.Marker = s.low, s.high, s, s
	axis.Padding, axis.LineStyle, axis.Tick.LineStyle, axis.Tick.Length = 0, axisLine, axisLine, tickLength
	axis.Label.Text, axis.Label.Padding = s.Label, 3
	axis.Label.TextStyle = newTextStyle(labelSize, text.XCenter, text.YBottom)
	axis.Tick.Label = newTextStyle(tickSize, axis.Tick.Label.XAlign, axis.Tick.Label.YAlign)
}

// measureAxisInsets returns the space that gonum reserves for the axes within area.
func (c *chart) measureAxisInsets(area draw.Canvas) insets {
	inner := c.plot.DataCanvas(area)
	return insets{inner.Min.X - area.Min.X, area.Max.X - inner.Max.X, inner.Min.Y - area.Min.Y, area.Max.Y - inner.Max.Y}
}

// measureHeaderHeight returns the height of the title and of the legend wrapped at width.
func (c *chart) measureHeaderHeight(width vg.Length) vg.Length {
	height := layOutLegend(c.entries, width) + 4
	if c.Title != "" {
		height += titleHeight
	}
	return height
}

// draw renders the frame, and the axes, header and colour bar around it.
func (c *chart) draw() {
	area, outer := c.frame, c.frame
	for range 3 { // gonum's insets depend slightly on the size that they are taken from
		in := c.measureAxisInsets(outer)
		outer = draw.Crop(area, -in.left, in.right, -in.bottom, in.top)
	}
	c.plot.Draw(outer)
	width := c.headerLimit - area.Min.X
	corner := vg.Point{X: area.Min.X, Y: area.Max.Y + c.measureHeaderHeight(width)}
	if c.Title != "" {
		drawTitle(area, c.Title, corner, text.XLeft, width)
		corner.Y -= titleHeight
	}
	drawLegend(area, c.entries, corner)
	if c.colorBar != nil {
		area.Min.X, area.Max.X = area.Max.X+barGap, area.Max.X+barGap+barWidth
		c.drawColorBar(area)
	}
}

// Plot implements plot.Plotter.
func (c *chart) Plot(area draw.Canvas, _ *plot.Plot) {
	f := newFrame(area, c.x, c.y)
	for _, tick := range c.y.Ticks(0, 0) {
		if y := f.Y(f.normalizeY(tick.Value)); !tick.IsMinor() && y > f.Min.Y+1 {
			f.StrokeLine2(draw.LineStyle{Color: gridColor, Width: 0.5}, f.Min.X, y, f.Max.X, y)
		}
	}
	for _, layer := range c.Layers {
		layer.draw(f)
	}
}

// drawTitle draws title below at, reducing the font size to fit width.
func drawTitle(c draw.Canvas, title string, at vg.Point, align text.XAlignment, width vg.Length) {
	style := newTextStyle(titleSize, align, text.YTop)
	style.Font.Size *= min(1, width/style.Width(title))
	c.FillText(style, at, title)
}

// measureColorBar returns the width of the colour bar with its ticks and label.
func (c *chart) measureColorBar() vg.Length {
	if c.colorBar == nil {
		return 0
	}
	var maxLabelWidth vg.Length
	for _, tick := range c.colorBar.Ticks(0, 0) {
		maxLabelWidth = max(maxLabelWidth, newLegendStyle().Width(tick.Label))
	}
	return barGap + barWidth + tickLength + 2 + maxLabelWidth + 5 + labelSize
}

func (c *chart) drawColorBar(area draw.Canvas) {
	f := newFrame(area, c.colorBar, c.colorBar)
	drawColorMap(f)
	if c.colorBar.isClipped { // an arrowhead marks values below the range
		f.FillPolygon(sampleColorMap(0), []vg.Point{f.Min, {X: f.Max.X, Y: f.Min.Y}, {X: f.Center().X, Y: f.Min.Y - barWidth}})
	}
	for _, tick := range c.colorBar.Ticks(0, 0) {
		if y := f.Y(f.normalizeY(tick.Value)); !tick.IsMinor() {
			f.StrokeLine2(axisLine, f.Max.X, y, f.Max.X+tickLength, y)
			f.FillText(newLegendStyle(), vg.Point{X: f.Max.X + tickLength + 2, Y: y + 1}, tick.Label)
		}
	}
	style := newTextStyle(labelSize, text.XCenter, text.YBottom)
	style.Rotation = math.Pi / 2
	f.FillText(style, vg.Point{X: f.Min.X - barGap + c.measureColorBar() - 1, Y: f.Center().Y}, c.colorBar.Label)
}
