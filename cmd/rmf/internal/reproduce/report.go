package reproduce

import (
	"fmt"
	"strings"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/page"
)

// Axes that several figures share.
var (
	timeAxis = figure.Axis{Label: "time t"}
	rateAxis = figure.Axis{Label: "firing rate r", Zero: true}
)

func (s *study) addMethod() {
	s.AddHeading("Method")
	s.addTextf("Simulations are exact, with no time step, and each has an independent seed. The mean field is the solution of the "+
		"replica-mean-field forward equations, which has no sampling error. To estimate the sampling distribution of a published value, "+
		"it is computed on subsamples of the paper’s size, %d or %d runs. "+
		"The standard deviation over subsamples, scaled to the full number of runs, gives the standard error.", undrivenRunCount, drivenRunCount)
	s.AddText("The paper does not state these conventions:")
	s.AddList(
		"The rate at t is the mean over the window (t − Δ, t]. The threshold is its value at t.",
		"Early values average the windows that end at t = 10 to 50, and late values those at 250 to 300. The control without memory is α = 0.",
		"Fits are unweighted least squares at the window ends t ≥ 10, with the offset c free. AIC is n ln(RSS/n) + 2k.",
		"A network is extinct when its last potential returns to 0, which comes after its last firing. Quartiles interpolate linearly.",
		"The integrated difference is Δ times the sum of the absolute differences over windows.",
	)
	s.AddText("This command reproduces this report, on any number of threads:")
	s.AddCode(fmt.Sprintf("rmf reproduce --out DIR --runs %d --seed %d", s.runCount, s.seed))
}

func (s *study) addTextf(format string, args ...any) {
	s.AddText(insertNoBreakSpaces(fmt.Sprintf(format, args...)))
}

// addLinkedFigure adds a figure with links to its files, which are named after the first of its tables.
func (s *study) addLinkedFigure(fig figure.Figure, caption string, tableNames ...string) {
	s.figures[tableNames[0]] = fig
	links := mapSlice(figureFormats, func(format string) page.Link {
		return page.Link{Text: strings.ToUpper(format), URL: tableNames[0] + "." + format}
	})
	s.AddFigure(fig, insertNoBreakSpaces(caption), append(links, mapSlice(tableNames, newTableLink)...)...)
}

func newTableLink(name string) page.Link { return page.Link{Text: name + ".csv", URL: name + ".csv"} }

// newMeanFieldCurve returns a curve in the style that the mean field has in most figures.
func newMeanFieldCurve(x, y []float64) figure.Curve {
	return figure.Curve{Label: "mean field", X: x, Y: y, Color: figure.Black, Dashed: true}
}

// A column is part of a block of rows in a CSV file.
type column struct {
	name   string
	values any // a []float64, or a float64 or a string for all rows of the block
}

// addRows appends a block of rows to the CSV file of the given name.
func (s *study) addRows(name string, block ...column) { s.tables[name] = append(s.tables[name], block) }

// writeBlocks writes blocks of rows that have the same columns.
func writeBlocks(file *output.File, blocks [][]column) {
	table := file.StartTable(mapSlice(blocks[0], func(c column) output.Column {
		if _, isText := c.values.(string); isText {
			return output.Column{Name: c.name, Kind: output.Text}
		}
		return output.Column{Name: c.name, Kind: output.Optional}
	}), output.Metadata{})
	for _, block := range blocks {
		for row, rowCount := 0, 1; row < rowCount; row++ {
			var text []string
			var numbers []float64
			for _, c := range block {
				switch values := c.values.(type) {
				case string:
					text = append(text, values)
				case float64:
					numbers = append(numbers, values)
				case []float64:
					numbers, rowCount = append(numbers, values[row]), len(values)
				}
			}
			table.AddRecord(text, numbers...)
		}
	}
}
