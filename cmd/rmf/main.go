// Command rmf solves, simulates and validates mean-field models of stochastic spiking networks.
// Run "rmf --help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	_ "github.com/elephant-rmf/rmf/cmd/rmf/internal/onearena" // so that a tight ulimit -v is enough
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/internal/fault"
)

// commands is the grammar of the command line. Each command has a method Help that returns its examples, and either
// embeds an [engine.Command] or has a method Run; see executeCommand.
type commands struct {
	Solve solveCommand `cmd:"" help:"Integrate the mean-field forward equations."`

	Steady steadyCommand `cmd:"" help:"Find the stationary states, their stability and their bifurcations."`

	Simulate simulateCommand `cmd:"" help:"Run Monte Carlo simulations, with standard errors."`

	Validate validateCommand `cmd:"" help:"Check the solution against identities, Monte Carlo, or your own curve."`

	Sweep sweepCommand `cmd:"" help:"Solve or simulate over a grid of parameters."`

	Fit fitCommand `cmd:"" help:"Describe a firing curve by an exponential, a power law, or the model."`

	Bin binCommand `cmd:"" help:"Convert spike times to a firing rate."`

	Reproduce reproduceCommand `cmd:"" help:"Reproduce the numerical section of the Elephant paper, as a report."`

	Example exampleCommand `cmd:"" help:"Print a commented model file to start from."`

	Run runCommand `cmd:"" help:"Execute a command that is given as JSON on standard input."`

	Version kong.VersionFlag `help:"Print the version."`
}

const description = `Mean-field curves of stochastic spiking networks: the replica mean field of Elephant-reinforced neurons, and the Vlasov limit of integrate-and-fire networks.

To start:

  rmf example adaptation > model.toml
  rmf solve model.toml --plot curve.png`

// The exit statuses.
const (
	statusSuccess      = 0
	statusFailed       = 1 // a check failed, or the run could not finish
	statusInvalidInput = 2
	statusInterrupted  = 130
)

// shutdownTimeout is the time that an interrupted command has to return.
const shutdownTimeout = 300 * time.Millisecond

// ballastBytes is the size of an allocation that is never accessed, and so never resident. It prevents garbage
// collection while the heap is small, where its cycles would take a fifth of a short solve.
const ballastBytes = 8 << 20

// delayFirstCollection keeps the allocation of the ballast from starting a collection: the first one is due at
// 24 MiB, or at the memory limit, and then restores GOGC.
func delayFirstCollection() {
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, debug.SetGCPercent(600))
}

func main() { os.Exit(runMain()) }

// runMain executes the command line and returns the exit status.
func runMain() int {
	delayFirstCollection()
	defer runtime.KeepAlive(make([]byte, ballastBytes))
	con := newConsole(os.Stdout, os.Stderr)
	command, err := parseArguments(os.Args[1:])
	if err != nil {
		fmt.Fprintln(con.stderr, "rmf:", err)
		return statusInvalidInput
	}
	err = runUntilInterrupted(command, con)
	output.RemoveTemporaryFiles()
	status := selectExitStatus(err)
	if status == statusInterrupted {
		fmt.Fprintln(con.stderr, "rmf: interrupted")
	} else if status != statusSuccess {
		fmt.Fprintln(con.stderr, "rmf:", err)
	}
	return status
}

// runUntilInterrupted runs the command. After a signal it returns within shutdownTimeout, even if
// the command is drawing a figure or waiting on a pipe.
func runUntilInterrupted(command *kong.Context, con *console) error {
	signal.Ignore(syscall.SIGPIPE) // a closed pipe becomes an error, so that the files are still committed
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, _ := signal.NotifyContext(context.Background(), signals...) // never stopped: a second Ctrl-C must not abort the cleanup
	done := make(chan error, 1)
	go func() { done <- executeCommand(ctx, con, command.Selected().Target.Addr().Interface()) }()
	context.AfterFunc(ctx, func() {
		time.Sleep(shutdownTimeout)
		done <- ctx.Err()
	})
	err := <-done
	if err != nil && ctx.Err() != nil { // any other error is a consequence of the signal
		return ctx.Err()
	}
	return err
}

func selectExitStatus(err error) int {
	_, isInvalidInput := errors.AsType[*fault.Input](err)
	switch {
	case err == nil || errors.Is(err, output.ErrClosedPipe):
		return statusSuccess
	case errors.Is(err, context.Canceled):
		return statusInterrupted
	case isInvalidInput:
		return statusInvalidInput
	}
	return statusFailed
}
