package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/page"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/version"
	"github.com/elephant-rmf/rmf/validate"
)

// A reportSection is a figure made from the series of some checks.
type reportSection struct {
	heading, text, caption string
	checks                 []string
	newPanels              func(check string, s validate.Series) []figure.Panel
}

var reportSections = []reportSection{{
	"Your curve", "A curve with standard errors is tested row by row, and for a constant offset in its rates and its firings. A deterministic solution must meet the error bounds. Any other curve gets only a distance.",
	"The curve beside the solution. The band, if there is one, is what each row is allowed.",
	[]string{validate.ExternalCurve}, newSamplePanels,
}, {
	"Numerical error", "The curve that solve gives is compared with a solve at a tighter tolerance. The difference estimates its error, which must be within the error bound.",
	"The curve, and its distance to the tighter solve.",
	[]string{validate.RateError}, newCoincidencePanels("solution", "tighter solve"),
}, {
	"Direct integration", "The forward equation is also integrated on every state that the firings can reach, by code that shares none of the solver's truncation.",
	"The curve, and its distance to the direct integration.",
	[]string{validate.DirectError}, newCoincidencePanels("solution", "direct integration"),
}, {
	"Moment identities", "The left side of an identity is a moment of the law. The right side starts from the same value and integrates the moment's exact rate of change, which is also taken from laws.",
	"Both sides of each identity, and their difference.",
	[]string{validate.IdentityV, validate.IdentityK, validate.IdentityS, validate.IdentityConserved, validate.IdentityMean, validate.IdentityVariance},
	newCoincidencePanels("left side", "right side"),
}, {
	"Rates and moments against particles", "Particles follow the model's definition and share none of the solver's numerics. The allowances hold for all times and types at once, so they are some five to seven standard errors wide.",
	"Means over particles beside the solution, and their differences within the band that is allowed.",
	[]string{validate.ParticleRates, validate.ParticleMeans, validate.ParticleMixed, validate.Interacting}, newSamplePanels,
}, {
	"Densities against particles", "The particles' histogram is compared with the solution's law at up to three times.",
	"At the last of those times. For laws on (v, s, k) the band is three standard errors, and the verdict rests on Pearson's χ².",
	[]string{validate.ParticleDensity, validate.ParticleMarginals}, newHistogramPanels,
}}

var verdictTones = map[validate.Verdict]page.Tone{
	validate.Pass: page.Good, validate.Fail: page.Bad, validate.Inconclusive: page.Warn,
	validate.Information: page.Muted, validate.Skipped: page.Muted,
}

// BuildValidationPage returns the report as a page with the verdict, the table and the plots.
// modelPath is empty for the default model.
func BuildValidationPage(report *validate.Report, model *modelfile.Model, modelPath string, seed uint64, effort float64) *page.Page {
	p := page.New("Validation", fmt.Sprintf("%s · to t = %g at tol = %g · seed %d · effort %g · rmf %s",
		filepath.Base(cmp.Or(modelPath, "default model")), model.Until, model.Tol, seed, effort, version.String()))
	tone := page.Good
	if report.Failed() {
		tone = page.Bad
	} else if len(report.Named(validate.Inconclusive)) > 0 {
		tone = page.Warn
	}
	p.AddBanner(tone, summarizeVerdicts(report))
	p.AddHeading("Checks")
	p.AddText(fmt.Sprintf("Each row shows the comparison nearest to its limit. A correct solution fails any check in at most 1 of %g runs.", 1/validate.Level))
	table := page.Table{Header: []string{"check", "measured", "allowed", "verdict", "where", "note"}}
	for _, check := range report.Checks {
		row := page.NewRow(check.Name, formatThreeDigits(check.Measured), formatThreeDigits(check.Allowed), string(check.Verdict), check.Where, check.Note)
		row[3].Tone, row[5].Tone = verdictTones[check.Verdict], page.Muted
		table.Rows = append(table.Rows, row)
	}
	p.AddTable(table)
	if model.TypeCount() > 1 {
		p.AddText(fmt.Sprintf("The checks cover all %d types. The plots show type %d, which fires most.", model.TypeCount(), report.PlottedType+1))
	}
	for _, section := range reportSections {
		if fig := section.buildFigure(report); len(fig.Panels) > 0 {
			p.AddHeading(section.heading)
			p.AddText(section.text)
			p.AddFigure(fig, section.caption)
		}
	}
	addFiniteSize(p, report)
	addModel(p, model)
	return p
}

// addModel lists the resolved model, one key per line. Long values, such as tables, are truncated.
func addModel(p *page.Page, model *modelfile.Model) {
	var values map[string]json.RawMessage
	if resolved, err := json.Marshal(model); err != nil || json.Unmarshal(resolved, &values) != nil {
		return
	}
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := string(values[key])
		if len(value) > 400 {
			value = fmt.Sprintf("%.400s …", value)
		}
		fmt.Fprintf(&text, "%s: %s\n", key, value)
	}
	p.AddHeading("Model")
	p.AddCode(text.String())
}

// buildFigure returns a pair of panels for each series of the section's checks.
func (s reportSection) buildFigure(report *validate.Report) figure.Figure {
	fig := figure.Figure{ColumnCount: 2, Width: 8}
	for _, name := range s.checks {
		for _, series := range report.Check(name).Series {
			fig.Panels = append(fig.Panels, s.newPanels(name, series)...)
		}
	}
	fig.Height = 2.2 * float64(len(fig.Panels)/2)
	return fig
}

// PlotValidation draws the rates of the solution with those of the external curve and of the particles.
func PlotValidation(report *validate.Report) figure.Figure {
	fig := reportSection{checks: []string{validate.ExternalCurve, validate.ParticleRates, validate.Interacting}, newPanels: newSamplePanels}.buildFigure(report)
	if len(fig.Panels) == 0 {
		return figure.Figure{Title: "No rates could be compared", Panels: []figure.Panel{{X: validationTimeAxis}}}
	}
	return fig
}

func addFiniteSize(p *page.Page, report *validate.Report) {
	if len(report.Finite) > 0 {
		p.AddHeading("Finite size")
		p.AddText("A finite network is not its mean field, since neighbours are correlated. Replicas with random routing lose those correlations as their number grows. The difference is information, not a failure.")
		p.AddFigure(plotFiniteSystems(report.Finite), "The firing rate of each system, and its distance from the mean field's.")
	}
	if len(report.Sparse) > 0 {
		p.AddHeading("Finite size")
		p.AddText("The observables of a sparse network approach those of the limit as its in-degree grows. More neurons alone do not bring them closer. The distances are information, not a failure.")
		p.AddFigure(plotSparseNetworks(report), "The weak-norm distance to the limit, for the trees of one and two vertices.")
	}
}
