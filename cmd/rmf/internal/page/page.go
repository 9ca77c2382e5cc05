// Package page renders a report as one self-contained HTML file. All text is escaped.
//
//	p := page.New("Validation", "adaptation.toml")
//	p.AddBanner(page.Good, "All checks passed.")
//	p.AddHeading("Moments")
//	p.AddText("Both sides of each identity.")
//	p.AddFigure(fig, "The mean potential.")
//	err := p.Write(w)
package page

import (
	"bufio"
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"strings"
	"unicode"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/version"
)

//go:embed page.html
var templateText string

// A Tone colours a banner or a cell. The text must convey the meaning without it.
type Tone string

// The tones. The zero Tone is plain.
const (
	Good  Tone = "good"
	Bad   Tone = "bad"
	Warn  Tone = "warn"
	Muted Tone = "muted"
)

// A Page collects the blocks of a report in order.
type Page struct {
	title, subtitle string
	blocks          []block
}

// A block is one part of a page: Kind selects its template.
type block struct {
	Kind   string
	Text   string
	Tone   Tone
	Number int // among the blocks of its kind, set by Write
	Items  []string
	Links  []Link
	Table  Table
	Figure figure.Figure
}

// A Link refers to a file in the page's directory.
type Link struct{ Text, URL string }

// A Table is rows of cells under a header. Columns of numbers are aligned to the right.
type Table struct {
	Caption string
	Header  []string
	Rows    [][]Cell
}

// A Cell is one entry of a table.
type Cell struct {
	Text string
	Tone Tone
}

// NewRow returns a row of plain cells.
func NewRow(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// New returns an empty page. With more than three headings it has a table of contents.
func New(title, subtitle string) *Page { return &Page{title: title, subtitle: subtitle} }

// AddHeading starts a section.
func (p *Page) AddHeading(text string) { p.add(block{Kind: "heading", Text: text}) }

// AddText adds a paragraph.
func (p *Page) AddText(text string) { p.add(block{Kind: "text", Text: text}) }

// AddBanner adds a highlighted paragraph, such as a verdict.
func (p *Page) AddBanner(tone Tone, text string) {
	p.add(block{Kind: "banner", Text: text, Tone: tone})
}

// AddCode adds lines of fixed-width text, such as a command or a model file.
func (p *Page) AddCode(text string) { p.add(block{Kind: "code", Text: text}) }

// AddList adds a bulleted list.
func (p *Page) AddList(items ...string) { p.add(block{Kind: "list", Items: items}) }

// AddLinks adds a line of links.
func (p *Page) AddLinks(links ...Link) { p.add(block{Kind: "links", Links: links}) }

// AddTable adds a table.
func (p *Page) AddTable(table Table) { p.add(block{Kind: "table", Table: table}) }

// AddFigure adds a numbered figure, with links to its files or data if there are any.
func (p *Page) AddFigure(fig figure.Figure, caption string, links ...Link) {
	p.add(block{Kind: "figure", Text: caption, Figure: fig, Links: links})
}

// Append adds the blocks of another page.
func (p *Page) Append(other *Page) { p.add(other.blocks...) }

func (p *Page) add(blocks ...block) { p.blocks = append(p.blocks, blocks...) }

// Write draws the figures and writes the page.
func (p *Page) Write(w io.Writer) error {
	texts := map[string][]string{"figure": {""}} // by kind; figures count from 1
	for i, b := range p.blocks {
		p.blocks[i].Number, texts[b.Kind] = len(texts[b.Kind]), append(texts[b.Kind], b.Text)
	}
	t := template.Must(template.New("page").Funcs(template.FuncMap{"svg": renderInlineSVG, "numeric": findNumericColumns}).Parse(templateText))
	buffered := bufio.NewWriter(w)
	err := t.Execute(buffered, map[string]any{"Title": p.title, "Subtitle": p.subtitle, "Version": version.String(), "Headings": texts["heading"], "Blocks": p.blocks})
	return cmp.Or(err, buffered.Flush())
}

func renderInlineSVG(fig figure.Figure) (template.HTML, error) {
	svg, err := fig.SVG()
	return template.HTML(svg), err //nolint:gosec // the SVG canvas escapes the figure's text
}

// findNumericColumns reports for each column whether more of its cells hold numbers than words.
func findNumericColumns(table Table) map[int]bool {
	isWordCharacter := func(r rune) bool { return unicode.IsLetter(r) && r != 'e' }
	numberExcess, numeric := map[int]int{}, map[int]bool{}
	for _, row := range table.Rows {
		for i, cell := range row {
			if strings.ContainsFunc(cell.Text, isWordCharacter) {
				numberExcess[i]--
			} else if strings.ContainsFunc(cell.Text, unicode.IsDigit) {
				numberExcess[i]++
			}
			numeric[i] = numberExcess[i] > 0
		}
	}
	return numeric
}
