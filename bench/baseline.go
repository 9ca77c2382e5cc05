package main

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// minBaselineSpeed is the relative speed below which a case is marked as a regression.
const minBaselineSpeed = 0.8

// baselinePrefix turns the name of an rmf program into that of its baseline.
const baselinePrefix = "baseline-"

// A baselineCase is a command line that both the current rmf and the baseline run.
type baselineCase struct {
	name, line  string
	computeOnly bool // compare the seconds of --stats instead of the wall time
}

// listBaselineCases returns every comparison on 1 and 2 threads, and every value of every series.
func listBaselineCases(comparisons []comparison, survey []series) (cases []baselineCase) {
	for _, c := range comparisons {
		for i, line := range c.listRMFLines() {
			cases = append(cases, baselineCase{fmt.Sprintf("peers/%s, --threads %d", c.name, i+1), line, true})
		}
	}
	for _, s := range survey {
		values, lines := s.listLines()
		for i, line := range lines {
			cases = append(cases, baselineCase{fmt.Sprintf("survey/%s, `%s`", s.name, values[i]), line, false})
		}
	}
	return cases
}

// printBaseline prints the speed of each case relative to the baseline, and their geometric mean.
func printBaseline(r *runner, cases []baselineCase) error {
	printHeader("Speed is the baseline's time over the current time. Times are of the computation alone for peers/,\n"+
		"and of the whole process for survey/.", "Case", "Baseline", "Current", "Speed", "Baseline memory", "Current memory")
	var failures []error
	var logSum float64
	var caseCount, regressionCount int
	for _, c := range cases {
		if program := strings.Fields(c.line)[0]; r.executables[baselinePrefix+program] == "" {
			printRow(c.name, "no baseline for "+program, "", "", "", "")
			continue
		}
		results, err := r.measureInterleaved([]string{baselinePrefix + c.line, c.line})
		if err != nil {
			failures = append(failures, err)
			printRow(c.name, "", "", "**failed**", "", "")
			continue
		}
		row, speed := c.formatRow(results[0], results[1])
		printRow(row...)
		logSum, caseCount = logSum+math.Log(speed), caseCount+1
		if speed < minBaselineSpeed {
			regressionCount++
		}
	}
	fmt.Printf("\nThe geometric mean of %d speeds is %.2fx. Cases below %gx: %d.\n",
		caseCount, math.Exp(logSum/float64(caseCount)), minBaselineSpeed, regressionCount)
	return errors.Join(failures...)
}

func (c baselineCase) formatRow(baseline, current measurement) (row []string, speed float64) {
	baselineSeconds, currentSeconds := baseline.wall, current.wall
	if c.computeOnly {
		baselineSeconds, currentSeconds = baseline.seconds, current.seconds
	}
	speed = baselineSeconds / currentSeconds
	cell := fmt.Sprintf("%.2fx", speed)
	if speed < minBaselineSpeed {
		cell += " **slower**"
	}
	return []string{
		c.name, formatDuration(baselineSeconds), formatDuration(currentSeconds), cell, formatMemory(baseline.memory), formatMemory(current.memory),
	}, speed
}
