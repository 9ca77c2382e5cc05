// Package reproduce repeats the numerical experiments of the Elephant paper and writes a report.
//
// The report is a list of sections. Each measures, with the simulators, solver and fits of the other commands, and
// adds its text, tables and figures. The only stored results are the published values, in published.go.
package reproduce

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/engine"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/internal/fault"
)

func init() { engine.Commands["reproduce"] = new(Command) }

// The default and the range of [Command.Runs]. The minimum is twice the paper's largest sample size.
const defaultRuns, minRuns, maxRuns = 2000, 2 * drivenRunCount, 100_000

// Command is the command that runs the experiments and writes the report.
type Command struct {
	Out  string       `json:"out" group:"Output" short:"o" placeholder:"DIR" required:"" help:"Directory for index.html, the tables and the figures. It is created if necessary."`
	Runs engine.Count `json:"runs" group:"Simulation" placeholder:"N" help:"Runs of each experiment, from 100 to 100,000 (default 2000). Four times as many halve the errors."`
	Seed *engine.Seed `json:"seed" group:"Simulation" placeholder:"N" help:"Seed of the random numbers (default 1)."`
	engine.WithoutModel
	engine.Machine
}

// Execute implements [engine.Command].
func (c *Command) Execute(ctx context.Context, session *engine.Session) error {
	s := &study{
		runCount: cmp.Or(int(c.Runs), defaultRuns), seed: c.Seed.Value(), threadCount: session.Threads, maxMemory: session.MaxMemory,
		horizons: longHorizons, decadeCount: asymptoticDecades,
	}
	if s.runCount < minRuns || s.runCount > maxRuns {
		return fault.NewIntError("runs", s.runCount, fmt.Sprintf("a count from %d, twice the paper's largest sample, to %d", minRuns, maxRuns))
	}
	if err := os.MkdirAll(c.Out, 0o777); err != nil {
		return &fault.Input{Field: "--out", Value: c.Out, Expected: fmt.Sprintf("a directory that can be written (%v)", err)}
	}
	// Validate the paths and discard the files, so that SIGKILL during the computation leaves no temporary file.
	probe := output.NewFileTransaction(ctx, nil)
	createFiles(probe, c.Out)
	if probe.Discard(); probe.Err() != nil {
		return probe.Err()
	}

	report, stop := session.StartProgress("reproducing")
	defer stop()
	s.progress = report
	session.StartClock()
	if err := s.run(ctx); err != nil {
		return err
	}
	session.StopClock()
	s.writeFiles(createFiles(session.Files, c.Out))
	return session.Commit([]engine.Stat{{Name: "runs", Value: float64(s.simulatedRunCount)}, {Name: "spikes", Value: float64(s.spikeCount)}})
}

// The files of a report. Each figure is written in every one of figureFormats, and its data as CSV.
var (
	tableNames    = []string{"values", "table1", "table2", "table3", "replica-curves", "horizon-curves"}
	figureNames   = []string{"z-scores", "rate", "threshold", "fit", "extinction", "alpha-gamma", "ring-rmf", "contraction", "replicas", "horizon", "asymptotics"}
	figureFormats = []string{"png", "pdf"}
)

// Index is the file name of the report's page.
const Index = "index.html"

// createFiles adds the report's files in directory, which must exist, to a transaction, and returns them by name.
func createFiles(transaction *output.FileTransaction, directory string) map[string]*output.File {
	files := map[string]*output.File{}
	create := func(name string) {
		files[name] = transaction.Create("--out", filepath.Join(directory, name), filepath.Ext(name)[1:])
	}
	for _, name := range slices.Concat(tableNames, figureNames) {
		create(name + ".csv")
	}
	for _, name := range figureNames {
		for _, format := range figureFormats {
			create(name + "." + format)
		}
	}
	create(Index) // last, so that its link targets exist first
	return files
}

// writeFiles renders the report into the files.
func (s *study) writeFiles(files map[string]*output.File) {
	for name, blocks := range s.tables {
		writeBlocks(files[name+".csv"], blocks)
	}
	renderPool := pool.New().WithMaxGoroutines(s.threadCount)
	defer renderPool.Wait()
	renderPool.Go(func() { files[Index].Render(func(w io.Writer, _ string) error { return s.Write(w) }) })
	for name, fig := range s.figures {
		for _, format := range figureFormats {
			renderPool.Go(func() { files[name+"."+format].Render(fig.Write) })
		}
	}
}
