package main

import (
	"errors"
	"fmt"
	"strings"
)

// A series times one command line with each of several values substituted for {}.
type series struct {
	name   string
	line   string
	values string   // separated by commas
	work   []string // the keys of --stats that the time should grow with
}

func listSeries() []series {
	const (
		solve    = "rmf solve" + driven + "--out out.npz "
		simulate = "rmf simulate" + driven + "--out out.npz --until 20 "
	)
	states, spikes := []string{"unknowns", "evaluations"}, []string{"spikes"}
	return []series{
		{"start-up", "rmf {}", "--version,solve", nil},
		{"p", solve + "--p {}", "0,0.01,0.5,0.99,1", nil},
		{"alpha", solve + "--alpha {}", "0,0.01,2,100", nil},
		{"gamma", solve + "--gamma {}", "0,2,20,200", nil},
		{"eta", solve + "--until 100 --eta {}", "0.01,4,40", nil},
		{"equivalent-types", solve + "--until 20 --types {}", "3,100,10000", nil},
		{"stimulus-rows", "rmf solve stimulus-{}.toml --out out.npz", "100,10000,100000", nil},
		{"extensions", solve + "{}", "--forgetting=0.01,--spontaneous=0.05,--set=leak='decrement',--set=phi='v/(1+v)'", nil},
		{"extensions/graph", "rmf solve graph.toml --out out.npz {}", "--spontaneous=0.1,--set=phi='v/(1+v)',--forgetting=0.1", nil},
		{"densities", solve + "--density-at 100,200,300 --density law.{}", "csv,npz", nil},
		{"formats", "rmf solve" + driven + "--every 0.001 --out out.{}", "csv,json,npz", nil},
		{"plots", solve + "--plot plot.{}", "png,svg,pdf", nil},
		{"validate", "rmf validate {}", "--eta=0,--eta=0.4", nil},
		{"sweep-side", "rmf sweep --summary --out out.npz --vary p=0:1:{} --vary gamma=0.1:0.8:{}", "2,20", nil},
		{"fit/forms", "rmf fit curve.csv --from {}", "10", nil},
		{"fit/model", "rmf fit curve.csv --eta 0.4 --initial 0,1,1 --free {}", "p,alpha", nil},
		{"threads/one-type", solve + "--until 600 --threads {}", "1,2,8,64", nil},
		{"threads/ring", "rmf solve ../models/ring-driven.toml --out out.npz --threads {}", "1,2,8,64", nil},
		{"threads/simulation", simulate + "--threads {}", "1,2,8,64", nil},
		{"scaling/until", solve + "--stats --until {}", "30,300,3000", states},
		{"scaling/distinct-types", "rmf solve distinct-{}.toml --stats --out out.npz", "3,100,1000,10000", states},
		{"scaling/particles", simulate + "--stats --runs 2 --size {}", "1e4,1e5,1e6", spikes},
		{"scaling/every", solve + "--every {}", "0.01,0.001,0.0001", nil},
	}
}

func printSurvey(r *runner, survey []series) error {
	if len(survey) == 0 {
		return nil
	}
	printHeader("Times and peak memory are of the whole process, on all cores unless the series sets the threads.",
		"Series", "Value: time, memory")
	var failures []error
	for _, s := range survey {
		failures = append(failures, s.run(r))
	}
	return errors.Join(failures...)
}

// listLines returns the values of the series and the command line for each.
func (s series) listLines() (values, lines []string) {
	values = strings.Split(s.values, ",")
	for _, value := range values {
		lines = append(lines, strings.ReplaceAll(s.line, "{}", value))
	}
	return values, lines
}

// run prints the row of the series.
func (s series) run(r *runner) error {
	values, lines := s.listLines()
	results, err := r.measureInterleaved(lines)
	if err != nil {
		return err
	}
	cells := make([]string, len(values))
	for i, m := range results {
		cells[i] = fmt.Sprintf("`%s`: %s", values[i], formatDuration(m.wall))
		if m.memory > 0 {
			cells[i] += ", " + formatMemory(m.memory)
		}
		for _, key := range s.work {
			cells[i] += fmt.Sprintf(", %.0f %s", m.stats[key], key)
		}
	}
	printRow(s.name, strings.Join(cells, "; "))
	return nil
}
