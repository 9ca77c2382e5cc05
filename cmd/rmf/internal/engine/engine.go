// Package engine executes the commands of rmf. The command line and "rmf run" both build a [Request] and call [Run].
//
// A command is a struct that embeds [Machine], implements [Command] and is listed in [Commands]. The tags of each
// field declare it as a flag and as a member of the JSON request, and its zero value selects the default.
// Commands compute through a [Job], which hides the kind of model: only selectBackend distinguishes the kinds.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/internal/workerpool"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// A Command holds the options of one command.
type Command interface {
	// Execute computes the result, writes it to s.Files and calls [Session.Commit].
	Execute(ctx context.Context, s *Session) error
	machine() Machine
}

// A Sink receives everything that a command does not write to a named file.
type Sink struct {
	Stdout io.Writer // for the main output, if the request names no file
	Remark func(text string)
	// StartProgress begins an activity. report takes the completed fraction, from any goroutine.
	StartProgress func(activity string) (report func(done float64), stop func())
	// IsTimed excludes the writing of rows from "seconds", at the cost of reading the clock twice for each.
	IsTimed bool
}

// A Stat is one measure of the work done, such as the number of steps.
type Stat struct {
	Name  string
	Value float64
}

// Run executes the request. It returns the statistics, "seconds" first, if the command has produced its output.
// That can be so despite an error: a check of validate, or a point of a sweep, has failed.
func Run(ctx context.Context, request Request, sink Sink) (stats []Stat, err error) {
	machine := request.Machine()
	s := &Session{Sink: sink, Source: request.Model, Files: output.NewFileTransaction(ctx, sink.Stdout), MaxMemory: machine.computeBudget()}
	defer s.Files.Discard()
	if s.Threads, err = workerpool.ResolveThreadCount(int(machine.Threads)); err != nil {
		return nil, err
	}
	s.Source.MaxMemory, s.Files.Threads, s.Files.TransientPaths = s.MaxMemory, s.Threads, slices.Collect(maps.Values(request.TablePaths))
	if plots, ok := request.Command.(interface{ checkPlotSize(maxMemory int64) error }); ok {
		if err := plots.checkPlotSize(s.MaxMemory); err != nil {
			return nil, err
		}
	}
	if s.Model, err = s.Source.Load(); err == nil {
		s.Files.AddInputs(s.Model.Inputs()...)
		err = request.Command.Execute(ctx, s)
	}
	return s.stats, appendRemedy(err)
}

// appendRemedy names the flags that avoid an error of the library.
func appendRemedy(err error) error {
	if _, ok := errors.AsType[*ensemble.MemoryError](err); ok { // it ends with a remedy of its own
		return fmt.Errorf("%w, or raise --max-memory", err)
	}
	if _, ok := errors.AsType[*fault.Memory](err); ok {
		return fmt.Errorf("%w; raise --max-memory or --tol, or lower --until", err)
	}
	if accuracy, ok := errors.AsType[*meanfield.AccuracyError](err); ok {
		return fmt.Errorf("%w; %s", err, describeAccuracyRemedy(accuracy, "--tol"))
	}
	return err
}

// describeAccuracyRemedy suggests a value of tolFlag, unless that is empty or would reject the value.
func describeAccuracyRemedy(err *meanfield.AccuracyError, tolFlag string) string {
	if tol := 2 * err.Estimate; tolFlag != "" && tol <= meanfield.MaxTol {
		return fmt.Sprintf("use %s %.1g or lower --until", tolFlag, tol)
	}
	return "lower --until"
}

// A Session is the environment of one execution of a [Command].
type Session struct {
	Sink
	Source    modelfile.Source
	Model     *modelfile.Model        // loaded from Source
	Files     *output.FileTransaction // the outputs, which may not replace the model's files
	Threads   int
	MaxMemory int64 // bytes available to the library

	stats     []Stat
	startTime time.Time // advanced by the excluded durations
	elapsed   time.Duration
}

// NewJob returns a solve of the model within the session's limits.
func (s *Session) NewJob() Job {
	return Job{Model: s.Model, Threads: s.Threads, MaxMemory: max(1, s.MaxMemory-s.Model.NetworkBytes())}
}

// Commit commits the files. If that succeeds, it reports the remarks and sets the result of [Run].
func (s *Session) Commit(stats []Stat, remarks ...string) error {
	if err := s.Files.Commit(); err != nil {
		return err
	}
	for _, remark := range remarks {
		s.Remark(remark)
	}
	s.stats = append([]Stat{{"seconds", s.elapsed.Seconds()}}, stats...)
	return nil
}

// Remarkf reports something that is not an error.
func (s *Session) Remarkf(format string, args ...any) { s.Remark(fmt.Sprintf(format, args...)) }

// StartClock marks the end of the input: the statistic "seconds" measures from here to StopClock.
func (s *Session) StartClock() { s.startTime = time.Now() }

// StopClock marks the end of the computation.
func (s *Session) StopClock() { s.elapsed = time.Since(s.startTime) }

// ExcludeFromTiming returns write with its duration left out of "seconds". Its calls must not overlap.
func (s *Session) ExcludeFromTiming[T any](write func(T) error) func(T) error {
	if !s.IsTimed {
		return write
	}
	return func(value T) error {
		before := time.Since(s.startTime)
		err := write(value)
		s.startTime = s.startTime.Add(time.Since(s.startTime) - before)
		return err
	}
}

// runJob runs and times a job, and reports its progress.
func (s *Session) runJob(ctx context.Context, activity string, job Job) (*Result, error) {
	report, stop := s.StartProgress(activity)
	defer stop()
	job.Progress = report
	s.StartClock()
	defer s.StopClock()
	return job.Run(ctx)
}
