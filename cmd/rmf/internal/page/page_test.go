package page

import (
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
)

func renderHTML(t *testing.T, p *Page) string {
	t.Helper()
	var file strings.Builder
	if err := p.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestTextIsEscaped(t *testing.T) {
	const name = "<i>a&b.toml"
	p := New(name, name)
	for _, add := range []func(string){p.AddHeading, p.AddText, p.AddCode} {
		add(name)
	}
	p.AddBanner(Good, name)
	p.AddList(name)
	p.AddLinks(Link{Text: name, URL: "values.csv"})
	p.AddTable(Table{Caption: name, Header: []string{name}, Rows: [][]Cell{NewRow(name)}})
	p.AddFigure(figure.Figure{Title: name, Panels: []figure.Panel{{}}}, name)
	actual := renderHTML(t, p)
	if n := strings.Count(actual, "&lt;i&gt;a&amp;b.toml"); n != 14 || strings.Contains(actual, "<i>") {
		t.Errorf("the name is shown %d times, expected 14, and never as markup:\n%s", n, actual)
	}
}

func TestLayout(t *testing.T) {
	p := New("Report", "")
	for _, heading := range []string{"A", "B", "C", "D"} {
		p.AddHeading(heading)
		p.AddFigure(figure.Figure{Panels: []figure.Panel{{}}}, "Empty.")
	}
	p.AddTable(Table{Header: []string{"check", "measured"}, Rows: [][]Cell{{{Text: "3 moments", Tone: Bad}, {Text: "−1.5e-3 ± 2"}}}})
	actual := renderHTML(t, p)
	for _, expected := range []string{
		`<a href="#section-3">D</a>`, `<h2 id="section-3">D</h2>`, "<figure><svg ", "Figure 4.",
		`<th>check</th><th class="number">measured</th>`, `<td class="bad">3 moments</td>`,
	} {
		if !strings.Contains(actual, expected) {
			t.Errorf("the page lacks %s", expected)
		}
	}
}
