package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/view"
	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/stationary"
	"github.com/elephant-rmf/rmf/statespace"
)

// Steady is the command that finds stationary states, or follows them along a parameter.
type Steady struct {
	Vary         []string   `json:"vary" group:"Continuation" sep:"none" placeholder:"NAME=FROM:TO" help:"Follow the states while one number of the model varies."`
	Bifurcations string     `json:"bifurcations" group:"Continuation" placeholder:"FILE" help:"Write the folds, Hopf points and branch points."`
	Out          string     `json:"out" group:"Output" short:"o" placeholder:"FILE" help:"Write the rows to a .csv, .json or .npz file, not to standard output."`
	Plot         string     `json:"plot" group:"Output" placeholder:"FILE" help:"Draw the states, or with --vary the bifurcation diagram, as .png, .svg or .pdf."`
	Density      string     `json:"density" group:"Output" placeholder:"FILE" help:"Write the joint law of each state."`
	Transfer     string     `json:"transfer" group:"Output" placeholder:"FILE" help:"Write each state's transfer function at the frequencies --omega."`
	Omega        NumberList `json:"omega" group:"Output" placeholder:"VALUES" help:"Angular frequencies, in the syntax of --times."`
	ISI          string     `json:"isi" name:"isi" group:"Output" placeholder:"FILE" help:"Write each state's interspike-interval density at the --times."`
	PlotOptions
	Machine
}

// A NumberList is text for [modelfile.ParseValues], or a JSON array of numbers.
type NumberList struct{ values []float64 }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *NumberList) UnmarshalText(text []byte) error {
	values, err := modelfile.ParseValues(string(text))
	if invalid, ok := errors.AsType[*fault.Input](err); ok {
		return fmt.Errorf("expected %s", invalid.Expected)
	}
	l.values = make([]float64, values.Len())
	for i := range l.values {
		l.values[i], _ = values.At(i).Float64()
	}
	return err
}

// UnmarshalJSON implements [json.Unmarshaler].
func (l *NumberList) UnmarshalJSON(data []byte) error {
	return l.UnmarshalText(bytes.Join(bytes.Fields(bytes.Trim(data, `"[]`)), nil))
}

func (c *Steady) checkFlags() error {
	switch {
	case len(c.Vary) > 1:
		return &fault.Input{Field: "--vary", Expected: "one parameter"}
	case len(c.Vary) == 0 && c.Bifurcations != "":
		return &fault.Input{Field: "--bifurcations", Expected: "--vary with it"}
	case len(c.Vary) == 1 && cmp.Or(c.Density, c.Transfer, c.ISI) != "":
		return &fault.Input{Field: "--vary", Expected: "none of --density, --transfer and --isi with it; select one value with --set"}
	case (c.Transfer == "") != (c.Omega.values == nil):
		return &fault.Input{Field: "--transfer and --omega", Expected: "both or neither"}
	}
	return nil
}

// A steadyRun is one execution of [Steady].
type steadyRun struct {
	*Steady
	session  *Session
	job      Job
	settings stationary.Settings
	metadata output.Metadata

	rows, plot, bifurcations, density, transfer, isi *output.File
	stats                                            []Stat
	incompleteErr                                    error // says which rows are missing; the others are kept, so it wraps no input error
}

// Execute implements [Command].
func (c *Steady) Execute(ctx context.Context, s *Session) error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	model, job, files := s.Model, s.NewJob(), s.Files
	r := &steadyRun{
		Steady: c, session: s, job: job, metadata: job.NewMetadata("steady"),
		settings:     stationary.Settings{Tol: model.Tol, Threads: job.Threads, MaxMemory: job.MaxMemory},
		rows:         files.CreateMain("--out", c.Out, output.TableFormats...),
		plot:         files.Create("--plot", c.Plot, figure.Formats...),
		bifurcations: files.Create("--bifurcations", c.Bifurcations, output.TableFormats...),
		density:      files.Create("--density", c.Density, output.TableFormats...),
		transfer:     files.Create("--transfer", c.Transfer, output.TableFormats...),
		isi:          files.Create("--isi", c.ISI, output.TableFormats...),
	}
	if err := files.Err(); err != nil {
		return err
	}
	run := r.findStates
	if len(c.Vary) > 0 {
		run = r.followBranches
	}
	s.StartClock()
	if err := run(ctx); err != nil {
		return model.Locate(err)
	}
	return cmp.Or(s.Commit(r.stats), r.incompleteErr)
}

// startTable begins the main table, whose rows have the key columns first.
func (r *steadyRun) startTable(keys ...output.Column) *output.Table {
	return r.rows.StartTable(slices.Concat(keys,
		[]output.Column{{Name: "type", Kind: output.Integer}, {Name: "beta"}, {Name: "stable", Kind: output.Integer}},
		output.Columns(output.Real, "eigenvalue_re", "eigenvalue_im", "isi_cv"),
		output.Columns(output.Real, selectBackend(r.job.Model).quantities...),
	), r.metadata)
}

func writeState(table *output.Table, state *stationary.State, keys ...float64) error {
	stable := 0.0
	if state.IsStable() {
		stable = 1
	}
	for i, beta := range state.Beta {
		values := []float64{float64(i + 1), beta, stable, real(state.Eigenvalue), imag(state.Eigenvalue), state.IntervalCV[i]}
		if err := table.WriteRow(slices.Concat(keys, values, state.Means[i])); err != nil {
			return err
		}
	}
	return nil
}

// describeSearch remarks on what the search may have missed.
func (r *steadyRun) describeSearch(prefix string, search stationary.Search) {
	switch {
	case search.StartCount > 0:
		r.session.Remarkf("%swith several types the states come from Newton's method at %d starts with beta up to %.3g, so one may be missing",
			prefix, search.StartCount, search.MaxBeta)
	case !search.IsBounded:
		r.session.Remarkf("%sstates were sought up to beta = %.3g", prefix, search.MaxBeta)
	}
	if search.Skipped != nil {
		r.session.Remarkf("%ssome values of beta were skipped: %v", prefix, search.Skipped)
	}
	if search.Err != nil {
		r.incompleteErr = errors.Join(r.incompleteErr, fmt.Errorf("%sstates may be missing: %s", prefix, search.Err.Error()))
	}
}

func (r *steadyRun) findStates(ctx context.Context) error {
	result, err := stationary.FindStates(ctx, r.job.Model.Definition.(stationary.Model), r.settings)
	if err != nil {
		return err
	}
	r.session.StopClock()
	if r.describeSearch("", result.Search); len(result.States) == 0 {
		r.session.Remarkf("no stationary state was found")
	}
	table, maxError := r.startTable(output.Column{Name: "state", Kind: output.Integer}), 0.0
	for n, state := range result.States {
		if err := writeState(table, state, float64(n+1)); err != nil {
			return err
		}
		if maxError = max(maxError, state.Error); math.IsNaN(real(state.Eigenvalue)) {
			r.session.Remarkf("the eigenvalue of state %d is NaN, since no two resolutions confirm it; its stability is from the winding number", n+1)
		}
	}
	r.stats = []Stat{{"states", float64(len(result.States))}, {"starts", float64(result.Search.StartCount)}, {"max_beta", result.Search.MaxBeta}, {"error", maxError}}
	for _, extra := range []struct {
		file    *output.File
		columns []output.Column
		write   func(context.Context, *stationary.State, func(typeIndex int, values ...float64) error) error
	}{
		{r.density, selectBackend(r.job.Model).densityColumns, writeLaws},
		{r.transfer, output.Columns(output.Real, "omega", "chi_re", "chi_im"), r.writeTransfer},
		{r.isi, []output.Column{{Name: "t", Kind: output.Time}, {Name: "density"}}, r.writeIntervalDensity},
	} {
		if extra.file == nil {
			continue
		}
		table := extra.file.StartTable(append(output.Columns(output.Integer, "state", "type"), extra.columns...), r.metadata)
		for n, state := range result.States {
			emit := func(i int, values ...float64) error {
				return table.WriteRow(append([]float64{float64(n + 1), float64(i + 1)}, values...))
			}
			if err := extra.write(ctx, state, emit); err != nil {
				return err
			}
		}
	}
	return r.plotStates(ctx, result)
}

// plotStates adds the curve F(β) for one type.
func (r *steadyRun) plotStates(ctx context.Context, result *stationary.Result) (err error) {
	var curve figure.Curve
	if count := len(result.States); r.plot != nil && count > 0 && r.job.Model.TypeCount() == 1 {
		highest := result.States[count-1]
		curve.X = floats.Span(make([]float64, 200), 0, cmp.Or(1.4*highest.Beta[0], min(result.Search.MaxBeta, 1), 1))
		if curve.Y, err = highest.EstimateRates(ctx, curve.X); err != nil {
			return err
		}
	}
	r.WriteFigure(r.plot, func() figure.Figure { return view.PlotStates(r.newViewOptions(r.job), result.States, curve) })
	return nil
}

func writeLaws(ctx context.Context, state *stationary.State, emit func(int, ...float64) error) error {
	laws, err := state.ComputeLaws(ctx)
	if err != nil {
		return err
	}
	snapshot := view.Snapshot{TypeCount: len(laws)}
	for _, law := range laws {
		snapshot.Laws = append(snapshot.Laws, statespace.NewClippedLaw(law.Atoms))
	}
	if laws[0].Atoms == nil {
		snapshot.Table = func(i int) (x, density []float64) { return laws[i].Density.Table() }
	}
	return snapshot.VisitRows(func(row []float64) error { return emit(int(row[1])-1, row[2:]...) })
}

func (r *steadyRun) writeTransfer(ctx context.Context, state *stationary.State, emit func(int, ...float64) error) (err error) {
	transfers := make([][]complex128, len(r.Omega.values))
	for k, omega := range r.Omega.values {
		if transfers[k], err = state.ComputeTransfer(ctx, omega); err != nil {
			return err
		}
	}
	for i := range state.Beta {
		for k, omega := range r.Omega.values {
			err = cmp.Or(err, emit(i, omega, real(transfers[k][i]), imag(transfers[k][i])))
		}
	}
	return err
}

// writeIntervalDensity uses the model's row times.
func (r *steadyRun) writeIntervalDensity(ctx context.Context, state *stationary.State, emit func(int, ...float64) error) error {
	times, err := listRowTimes(r.job.Model)
	if err != nil {
		return err
	}
	densities, err := state.ComputeIntervalDensity(ctx, times)
	for i, density := range densities {
		for k, t := range times {
			err = cmp.Or(err, emit(i, t, density[k]))
		}
	}
	return err
}

// listRowTimes returns the key "times" as it is, or else the grid of "every" and "until".
func listRowTimes(model *modelfile.Model) ([]float64, error) {
	options := model.Options
	times := slices.Clone(options.Times)
	grid, err := options.Resolve(1)
	for i := 0; err == nil && len(model.Times) == 0 && i < grid.Len(); i++ {
		times = append(times, grid.At(i))
	}
	return times, err
}

// parseRange reads NAME=from:to.
func parseRange(text string) (name string, ends []float64, err error) {
	name, span, _ := strings.Cut(text, "=")
	var list NumberList
	if strings.Count(span, ":") != 1 || list.UnmarshalText([]byte(strings.Replace(span, ":", ",", 1))) != nil || len(list.values) != 2 || list.values[0] == list.values[1] {
		return "", nil, &fault.Input{Field: "--vary", Value: text, Expected: "NAME=FROM:TO with two different numbers, such as eta=0:1; the steps are chosen automatically"}
	}
	return strings.TrimSpace(name), list.values, nil
}

// computeDiagram continues the states in a number, or tabulates them if the model is discontinuous in it.
func (r *steadyRun) computeDiagram(ctx context.Context, name string, from, to float64) (*stationary.Diagram, error) {
	const intervalCount, resolution = 40, 1e-6
	number, err := r.job.Model.LookupNumber(name)
	if err != nil {
		return nil, err
	}
	buildModel := func(value float64) (stationary.Model, error) {
		decimal, _ := new(big.Rat).SetString(strconv.FormatFloat(value, 'g', -1, 64)) // 0.3 is 3/10, which matters to a threshold
		model, err := r.job.Model.With(modelfile.Assignment{Name: name, Value: decimal})
		if err == nil && (value == from || value == to) { // the error then names this value, and not that of the file
			_, err = model.Definition.(stationary.Model).BuildSystem(meanfield.RateDetail)
			err = model.Locate(err)
		}
		if err != nil {
			return nil, fmt.Errorf("--vary: %w", err)
		}
		return model.Definition.(stationary.Model), nil
	}
	values := floats.Span(make([]float64, intervalCount+1), from, to)
	switch {
	case number.IsOption:
		return nil, &fault.Input{Field: "--vary", Value: name, Expected: "a parameter of the dynamics"}
	case number.IsInteger:
		for i := 1; i < intervalCount; i++ {
			values[i] = math.Round(values[i])
		}
		return stationary.Tabulate(ctx, buildModel, slices.Compact(values), math.Inf(1), r.settings)
	case number.IsExact:
		for i := 1; i < intervalCount; i++ {
			values[i], _ = strconv.ParseFloat(strconv.FormatFloat(values[i], 'g', 14, 64), 64)
		}
		return stationary.Tabulate(ctx, buildModel, values, resolution, r.settings)
	}
	return stationary.Continue(ctx, buildModel, from, to, r.settings)
}

func (r *steadyRun) followBranches(ctx context.Context) error {
	name, ends, err := parseRange(r.Vary[0])
	if err != nil {
		return err
	}
	r.metadata.Settings = map[string]any{"vary": r.Vary}
	diagram, err := r.computeDiagram(ctx, name, ends[0], ends[1])
	if err != nil {
		return err
	}
	r.session.StopClock()
	for k, search := range diagram.Searches {
		r.describeSearch(fmt.Sprintf("at %s = %g, ", name, ends[k]), search)
	}
	table, pointCount, maxError := r.startTable(output.Column{Name: "branch", Kind: output.Integer}, output.Column{Name: name}), 0, 0.0
	for n, branch := range diagram.Branches {
		for _, point := range branch.Points {
			err = cmp.Or(err, writeState(table, point.State, float64(n+1), point.Value))
			pointCount, maxError = pointCount+1, math.Max(maxError, point.Error)
		}
		if branch.Err != nil {
			r.incompleteErr = errors.Join(r.incompleteErr, fmt.Errorf("branch %d in %s is incomplete: %s", n+1, name, branch.Err.Error()))
		}
	}
	if r.bifurcations != nil {
		table := r.bifurcations.StartTable(append(output.Columns(output.Text, "kind"), output.Columns(output.Real, "value", "beta", "frequency")...), r.metadata)
		for _, b := range diagram.Bifurcations {
			table.AddRecord([]string{string(b.Kind)}, b.Value, b.MeanBeta, b.Frequency)
		}
	}
	r.stats = []Stat{{"branches", float64(len(diagram.Branches))}, {"points", float64(pointCount)}, {"bifurcations", float64(len(diagram.Bifurcations))}, {"error", maxError}}
	r.WriteFigure(r.plot, func() figure.Figure { return view.PlotBranches(r.newViewOptions(r.job), name, diagram) })
	return err
}
