package main

import (
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/engine"
)

type steadyCommand struct {
	modelFlags
	engine.Steady
}

func (steadyCommand) Help() string {
	return `It writes every stationary state, stable or not, with its rightmost eigenvalue, the CV of its interspike intervals and its means. With --vary it follows the states along a parameter, and locates folds, Hopf points and branch points.

Examples:

  rmf steady --eta 0.4 --forgetting 0.1 --density law.csv
  rmf steady --forgetting 0.25 --vary neighbours=0.5:2 --plot diagram.pdf
  rmf steady model.toml --vary eta=0:1 --bifurcations points.csv
  rmf steady model.toml --transfer chi.csv --omega 0.01:100:41:log
  rmf steady model.toml --isi isi.csv --times 0:10:101`
}
