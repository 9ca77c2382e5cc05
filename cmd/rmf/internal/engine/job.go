package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/view"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
	"github.com/elephant-rmf/rmf/validate"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// A Job is one solve or one simulation of a model of any kind, whose result is rows of named columns.
// Model and OnRow are required. Types and runs count from 1 in rows, as they do in files.
type Job struct {
	Model      *modelfile.Model
	Simulation *Simulation // nil for a solve
	Correction *Correction // nil unless a solve adds the 1/M correction

	PerType    bool      // a row for each time and type, in place of one for all types together
	DensityAt  []float64 // increasing times for OnDensity
	Continuous bool      // make a solve fill in [Result.Beta]
	Threads    int       // 0 means all cores
	MaxMemory  int64     // 0 means the library's default

	// OnRow receives each row of [Job.Columns] in order; the slice is valid during the call.
	// An error from it or from OnDensity ends the job and is returned.
	OnRow     func(row []float64) error
	OnDensity func(view.Snapshot) error
	Progress  func(done float64) // the completed fraction
}

// A Simulation selects what to simulate. Zero counts mean the library's defaults.
type Simulation struct {
	System   ensemble.System `json:"system"`
	Size     int             `json:"size"`
	Runs     int             `json:"runs"`
	Seed     uint64          `json:"seed"`
	Step     float64         `json:"step,omitempty"`      // Vlasov only
	InDegree int             `json:"in_degree,omitempty"` // Vlasov replicas only

	// NetworkPerRun is set for Vlasov replicas only. Results of 0.1.0 lack it, and have one network for all runs.
	NetworkPerRun *bool `json:"network_per_run,omitempty"`

	SpikeRuns, SpikeNeurons int `json:"-"` // as in [ensemble.Settings]
	// OnRunRow receives each run's own rows (run, t, type, beta, rate), in order.
	OnRunRow func(row []float64) error `json:"-"`
}

// A Result is the outcome of a job, besides its rows.
type Result struct {
	Stats   []Stat
	Remarks []string
	// Beta holds the firing intensity of each type at any time of a Continuous solve.
	Beta meanfield.Trajectory
	// Ensemble holds a simulation's statistics, outcomes and spikes, and Simulation its settings as used.
	Ensemble   *ensemble.Result
	Simulation Simulation
}

// A backend adapts one kind of model to the commands.
type backend struct {
	library
	quantities      []string // the columns that follow beta, rate and firings
	plottedQuantity string   // the one that is drawn below the rate
	densityColumns  []output.Column
	stimuli         []stimulus.Stimulus
	hasExtinction   bool // simulated runs have an extinction time
	samplesNetwork  bool // replicas are connected before a run, and not at each spike
}

// A library translates jobs to the settings of one model's solver and simulator.
type library interface {
	checkSolve(Job) error
	solve(context.Context, Job) (*Result, error)
	checkSimulation(Job) error
	simulate(context.Context, Job) (*Result, error)
	validate(context.Context, validate.Settings) (*validate.Report, error)
}

// selectBackend is the table of model kinds.
func selectBackend(model *modelfile.Model) backend {
	switch definition := model.Definition.(type) {
	case kolmogorov.Model:
		return backend{
			library: elephantLibrary{definition}, stimuli: definition.Stimuli, hasExtinction: true,
			quantities: []string{"mean_v", "mean_s", "mean_k", "threshold"}, plottedQuantity: selectPlottedQuantity(definition),
			densityColumns: append(output.Columns(output.Integer, "v", "s", "k"), output.Column{Name: "probability"}),
		}
	case vlasov.Model:
		return backend{
			library: vlasovLibrary{definition}, stimuli: definition.Stimuli, samplesNetwork: true,
			quantities: []string{"mean_x", "var_x"}, plottedQuantity: "mean_x", densityColumns: output.Columns(output.Real, "x", "density"),
		}
	}
	panic("engine: no backend for the model kind " + model.Kind)
}

// newOptions returns the settings that every solver and simulator shares.
func (j Job) newOptions() meanfield.Options {
	options := j.Model.Options
	options.PerType, options.Threads, options.MaxMemory, options.Progress = j.PerType, j.Threads, j.MaxMemory, j.Progress
	return options
}

// Check returns the error for a job that Run would reject before computing.
func (j Job) Check() error {
	if j.Simulation != nil {
		return j.Model.Locate(selectBackend(j.Model).checkSimulation(j))
	}
	var err error
	if j.Correction != nil {
		_, _, err = j.newCorrectionSettings()
	}
	return j.Model.Locate(cmp.Or(err, selectBackend(j.Model).checkSolve(j)))
}

// Run executes the job. An error about the model names its line or flag.
func (j Job) Run(ctx context.Context) (result *Result, err error) {
	switch {
	case j.Simulation != nil:
		result, err = selectBackend(j.Model).simulate(ctx, j)
	case j.Correction != nil:
		result, err = j.solveWithCorrection(ctx)
	default:
		result, err = selectBackend(j.Model).solve(ctx, j)
	}
	return result, j.Model.Locate(err)
}

// Collect runs the job and returns the values of the named columns, instead of calling OnRow.
func (j Job) Collect(ctx context.Context, names ...string) (map[string][]float64, error) {
	columns, values := j.Columns(), map[string][]float64{}
	j.OnRow = func(row []float64) error {
		for _, name := range names {
			values[name] = append(values[name], row[output.Index(columns, name)])
		}
		return nil
	}
	_, err := j.Run(ctx)
	return values, err
}

// Columns returns the columns of the rows.
func (j Job) Columns() []output.Column {
	names := slices.Concat([]string{"beta", "rate", "firings"}, selectBackend(j.Model).quantities)
	if j.Simulation == nil {
		return append(j.listKeyColumns(), output.Columns(output.Real, slices.Concat(names, []string{"lost"}, j.Correction.listColumns())...)...)
	}
	for _, name := range names {
		names = append(names, name+"_se")
	}
	names = append(names, "beta_q25", "beta_q50", "beta_q75", "rate_q25", "rate_q50", "rate_q75")
	return append(j.listKeyColumns(), output.Columns(output.Real, names...)...)
}

// countSeries returns the number of rows at each time.
func (j Job) countSeries() int {
	if j.PerType {
		return j.Model.TypeCount()
	}
	return 1
}

func (j Job) countRows() int { return j.Model.TimeCount() * j.countSeries() }

// listKeyColumns returns the columns that identify a row.
func (j Job) listKeyColumns() []output.Column {
	columns := output.Columns(output.Time, "t")
	if j.PerType {
		columns = append(columns, output.Columns(output.Integer, "type")...)
	}
	return columns
}

// appendKey appends the cells of listKeyColumns.
func (j Job) appendKey(row []float64, t float64, typeIndex int) []float64 {
	if j.PerType {
		return append(row, t, float64(typeIndex+1))
	}
	return append(row, t)
}

// NewMetadata returns the provenance of the job. It refers to j.Simulation, so settings
// that are filled in before the file is closed are recorded too.
func (j Job) NewMetadata(command string) output.Metadata {
	metadata := output.Metadata{Command: command, Model: j.Model, TypeLabels: j.Model.Labels}
	if j.Simulation != nil {
		metadata.Settings, metadata.Seed = j.Simulation, &j.Simulation.Seed
	} else if j.Correction != nil {
		metadata.Settings = map[string]*Correction{"correction": j.Correction}
	}
	return metadata
}

// newEmitter returns a function that calls OnRow with one row, in a slice that it reuses.
func (j Job) newEmitter() func(t float64, typeIndex int, values ...float64) error {
	var row []float64
	return func(t float64, typeIndex int, values ...float64) error {
		row = append(j.appendKey(row[:0], t, typeIndex), values...)
		return j.OnRow(row)
	}
}
