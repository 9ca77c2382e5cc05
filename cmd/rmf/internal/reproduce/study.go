package reproduce

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/engine"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/page"
	"github.com/elephant-rmf/rmf/internal/random"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/validate/ensemble"
	"github.com/elephant-rmf/rmf/validate/particle"
)

// The paper's ring, and its numbers of runs with and without external input.
const (
	ringSize         = 100
	drivenRunCount   = 50
	undrivenRunCount = 20
)

// The paper's two models, as keys of a model file.
const (
	drivenRing   = `{"types": 100, "alpha": 0.5, "gamma": 0.2, "eta": 0.4, "initial": [{"v": 0, "s": 1, "k": 1}], "until": 300, "every": 5}`
	undrivenRing = `{"types": 100, "alpha": 0.5, "gamma": 0.2, "p": 0.7, "initial": [{"v": 1, "s": 1, "k": 1}], "until": 300, "every": 300}`
)

// A study runs the experiments one at a time, each on all threads and with an independent seed, and builds the report.
// Every result in its text must be computed.
type study struct {
	runCount    int // of each of the paper's experiments
	seed        uint64
	threadCount int       // no result depends on it
	maxMemory   int64     // of one simulation or solve; 0 means the library's default
	horizons    []float64 // the end times of the longer fits
	decadeCount int       // of the asymptotic solves
	progress    func(done float64)

	seedCount                     int
	done, fraction                float64 // of the work: before this section, and in it
	simulatedRunCount, spikeCount int64
	driven                        []ringAndMeanField // of section 6.1, for each p
	undriven                      ringAndMeanField   // of section 6.5

	*page.Page
	values  []comparedValue
	figures map[string]figure.Figure // by file name, without the extension
	tables  map[string][][]column    // the blocks of rows, likewise
}

// run runs every experiment. A section may use the measurements of an earlier one.
func (s *study) run(ctx context.Context) error {
	sections := new(page.Page)
	s.Page, s.figures, s.tables = sections, map[string]figure.Figure{}, map[string][][]column{}
	for _, section := range []struct {
		add      func(context.Context) error
		fraction float64 // of the work, approximately
	}{
		{s.addAdaptation, 0.2}, {s.addFits, 0.15}, {s.addExtinction, 0.06}, {s.addAlphaGamma, 0.08}, {s.addTransient, 0.05},
		{s.addContraction, 0.01}, {s.addReplicas, 0.12}, {s.addHorizons, 0.2}, {s.addAsymptotics, 0.13},
	} {
		s.done, s.fraction = s.done+s.fraction, section.fraction
		if err := section.add(ctx); err != nil {
			return err
		}
		s.reportProgress(1, 1)
	}
	s.Page = page.New("Reproduction of the Elephant paper’s experiments",
		fmt.Sprintf("Section 6 of Najman et al., Spiking Neural Networks with Elephant Reinforcement, with %d runs of each experiment and its mean field", s.runCount))
	s.addAgreement()
	s.Append(sections)
	s.addMethod()
	return nil
}

// reportProgress reports that done of partCount parts of the section are complete.
func (s *study) reportProgress(done, partCount int) {
	s.progress(s.done + s.fraction*(float64(done)/float64(partCount)))
}

// newSeed returns a seed that is independent of all earlier ones.
func (s *study) newSeed() uint64 {
	s.seedCount++
	return new(random.New(s.seed, -s.seedCount)).Uint64()
}

// loadModel reads the keys of a model, and overrides of the form "key=value key=value".
func loadModel(keys, overrides string) (*modelfile.Model, error) {
	return modelfile.Source{Keys: json.RawMessage(keys), Overrides: mapSlice(strings.Fields(overrides), func(text string) modelfile.Override {
		key, value, _ := strings.Cut(text, "=")
		return modelfile.Override{Key: key, Value: value}
	})}.Load()
}

// completeSettings returns settings with a new seed and the resource limits.
func (s *study) completeSettings(settings ensemble.Settings) ensemble.Settings {
	settings.Seed, settings.Threads, settings.MaxMemory = s.newSeed(), s.threadCount, s.maxMemory
	return settings
}

func (s *study) addToTotals(result *ensemble.Result) {
	s.simulatedRunCount += int64(len(result.Outcomes))
	for _, outcome := range result.Outcomes {
		s.spikeCount += outcome.Firings
	}
}

// simulate runs the system that the settings name, for the arguments of loadModel.
func (s *study) simulate(ctx context.Context, keys, overrides string, settings ensemble.Settings) (*ensemble.Result, error) {
	model, err := loadModel(keys, overrides)
	if err != nil {
		return nil, err
	}
	settings.Until, settings.Every = model.Until, model.Every
	result, err := particle.Simulate(ctx, model.Definition.(kolmogorov.Model), particle.Settings{Settings: s.completeSettings(settings)})
	if err != nil {
		return nil, err
	}
	s.addToTotals(&result.Result)
	return &result.Result, nil
}

// solve returns the named columns of the mean field, for the arguments of loadModel. correction may be nil.
func (s *study) solve(ctx context.Context, keys, overrides string, correction *engine.Correction, names ...string) (map[string][]float64, error) {
	model, err := loadModel(keys, overrides)
	if err != nil {
		return nil, err
	}
	return engine.Job{Model: model, Correction: correction, Threads: s.threadCount, MaxMemory: s.maxMemory}.Collect(ctx, names...)
}

// A ringAndMeanField is one model, simulated as a ring and solved as a mean field, at the same times.
type ringAndMeanField struct {
	ring      *ensemble.Result
	rates     [][]float64 // of each run, if the curves were kept
	meanField map[string][]float64
}

// simulateAndSolve evaluates the model for the arguments of loadModel. With keepCurves, the result holds each run's curves.
func (s *study) simulateAndSolve(ctx context.Context, keys, overrides string, runCount int, keepCurves bool) (p ringAndMeanField, err error) {
	if p.ring, err = s.simulate(ctx, keys, overrides, ensemble.Settings{System: ensemble.Network, Runs: runCount, KeepCurves: keepCurves}); err != nil {
		return p, err
	}
	p.rates = listRateCurves(p.ring)
	p.meanField, err = s.solve(ctx, keys, overrides, nil, "rate", "firings", "threshold")
	return p, err
}

// firings returns the mean field's firings per neuron at the final time.
func (p ringAndMeanField) firings() float64 { return getLast(p.meanField["firings"]) }

// listRateCurves returns the rate curve of each run that a simulation has kept.
func listRateCurves(result *ensemble.Result) [][]float64 {
	return mapSlice(result.Curves, func(c ensemble.Curves) []float64 { return c.Column("rate") })
}

// mapSlice returns f of each item.
func mapSlice[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

func getLast[T any](items []T) T { return items[len(items)-1] }

// filterSlice returns the items to keep, in a new slice.
func filterSlice[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
