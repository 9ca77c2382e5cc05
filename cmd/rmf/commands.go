package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/engine"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/reproduce"
)

type solveCommand struct {
	modelFlags
	engine.Solve
}

func (solveCommand) Help() string {
	return `It writes the firing rate and the means against time, as CSV on standard output. The solver chooses its own truncation, mesh and steps to meet --tol.

Examples:

  rmf solve --eta 0.4 --p 0.75 --until 300 --plot adaptation.png
  rmf solve --until 200 --plot decay.pdf --log --out decay.npz
  rmf solve model.toml --per-type --every 0.1
  rmf solve --eta 0.4 --until 50 --density law.csv
  rmf solve --eta 0.4 --until 50 --initial law.csv`
}

type simulateCommand struct {
	modelFlags
	engine.Simulate
}

func (simulateCommand) Help() string {
	return `It writes the columns of solve as means over runs, with standard errors and quartiles. The systems are particles (the default: --size neurons of each type, driven by their own mean rate), replicas (--size copies of each type, connected at random) and network (one neuron of each type).

Examples:

  rmf simulate --eta 0.4 --size 1000 --runs 50 --plot bands.png
  rmf simulate --system network --types 100 --runs 1000 --per-run runs.csv
  rmf simulate --system network --types 100 --eta 0.4 --raster spikes.png
  rmf simulate model.toml --system replicas --size 10 --seed 7 --out curve.npz`
}

type sweepCommand struct {
	modelFlags
	engine.Sweep
}

func (sweepCommand) Help() string {
	return `It solves the model at every point of the grid, or simulates it if --system is given, and writes one long table with a column for each varied parameter. Any number of the model file can vary: p, gamma.2, phi.1, stimulus.1.rate, sigma, types.

Examples:

  rmf sweep --eta 0.4 --vary p=0.6,0.75,0.9 --plot family.png
  rmf sweep --vary alpha=0:1:21 --vary gamma=0.1:0.8:8 --summary --plot map.png
  rmf sweep --system network --types 100 --vary p=0.1:0.9:5 --summary
  rmf sweep model.toml --vary p=0:1:101 --dir points --shard 3/8`
}

type validateCommand struct {
	modelFlags
	engine.Validate
}

func (validateCommand) Help() string {
	return `It checks the curve of solve against more accurate solutions, exact identities and Monte Carlo, and prints what each check measured and allowed. The exit status is 1 if a check fails. A correct solution fails in at most 1 run of 1000; what Monte Carlo cannot resolve is inconclusive.

Examples:

  rmf validate model.toml --report report.html
  rmf validate --eta 0.4 --until 50 --moments moments.csv --out verdict.json
  rmf validate model.toml --against mine.csv --against-runs 50
  rmf validate --finite-size`
}

type fitCommand struct {
	engine.Fit
	modelFlags
}

func (fitCommand) Help() string {
	return `It fits c + a exp(-t/tau), c + a (t+1)^-b and, with --free, the mean-field model, and lists them by AIC, the best first. A curve with several runs, as from simulate --per-run-curves, gives 95% intervals.

Examples:

  rmf fit curve.csv --from 10 --plot fits.png
  rmf fit runs.csv model.toml --free p,alpha
  rmf fit psth.csv --columns t=time_ms,rate=rate_hz --eta 0.4 --free p,time_scale,rate_scale`
}

type binCommand struct{ engine.Bin }

func (binCommand) Help() string {
	return `It writes t_start, t_end and the spikes per neuron and unit time, for each run and type of the file. The result is a curve for fit and validate --against.

Examples:

  rmf bin spikes.csv --width 1 --neurons 1000 --until 60 --out psth.csv
  rmf bin spike_recorder.dat --width 20 --neurons 100
  rmf bin trials.csv --columns t=onset,run=trial --width 0.02 --neurons 1`
}

type reproduceCommand struct{ reproduce.Command }

func (reproduceCommand) Help() string {
	return `It simulates every experiment of the paper's section 6, compares each published value with its own by a z-score, and adds the mean field, the convergence to it in the number of replicas, and the fitted exponent at longer horizons. Open index.html to read the report; values.csv holds the numbers.

Examples:

  rmf reproduce --out paper
  rmf reproduce --out quick --runs 200
  rmf reproduce --out precise --runs 20000 --seed 2`
}

func (c *reproduceCommand) Run(ctx context.Context, con *console) error {
	_, err := con.runRequest(ctx, engine.Request{Command: c}, false)
	if err == nil && con.terminal != nil {
		fmt.Fprintln(con.stderr, "The report is", filepath.Join(c.Out, reproduce.Index))
	}
	return err
}
