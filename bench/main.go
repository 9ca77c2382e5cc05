// Bench times rmf and prints Markdown tables.
//
// The part "peers" runs rmf beside the programs in bench/peers, which are what a researcher would
// write in C++, SciPy or Numba, with truncations and tolerances tuned to each case. It
// fails if either side misses the accuracy of a case. A missed speed target is only marked.
// The part "survey" times rmf alone, across parameters, sizes, outputs and commands.
//
// The peers need g++, and an environment with Python and the Boost headers:
//
//	export PEERS=~/peers
//	micromamba create -y -p $PEERS -c conda-forge python=3.13 'numpy<2.3' scipy numba brian2 libboost-headers
//	go run ./bench
//	go run ./bench -run peers/vlasov
//	go run ./bench -run survey
//
// With -baseline, it instead runs every case of both parts with the current rmf and with another rmf binary,
// interleaved, and prints their relative speed. This needs no peers:
//
//	go run ./bench -baseline ~/rmf-0.1.0
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	peers := flag.String("peers", os.Getenv("PEERS"), "`directory` of the peers' environment; overrides $PEERS")
	filter := flag.String("run", "", "run only the cases whose peers/NAME or survey/NAME matches this `regexp`")
	rounds := flag.Int("rounds", 5, fmt.Sprintf("maximum number of runs of a program; none is repeated after %v in all", repeatTimeLimit))
	baseline := flag.String("baseline", "", "compare every case with the rmf binary at this `path`, instead of the peers")
	baselinePurego := flag.String("baseline-purego", "", "`path` of the baseline built with -tags purego, for the cases that use that tag")
	flag.Parse()
	if flag.NArg() > 0 || *rounds < 1 || *baselinePurego != "" && *baseline == "" {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*peers, *baseline, *baselinePurego, *filter, *rounds); err != nil {
		log.Fatal(err)
	}
}

func run(peers, baseline, baselinePurego, filter string, rounds int) error {
	pattern, err := regexp.Compile(filter)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	comparisons := slices.DeleteFunc(listComparisons(), func(c comparison) bool { return !pattern.MatchString("peers/" + c.name) })
	survey := slices.DeleteFunc(listSeries(), func(s series) bool { return !pattern.MatchString("survey/" + s.name) })
	if len(comparisons)+len(survey) == 0 {
		return fmt.Errorf("-run %s matches no case", filter)
	}
	if len(comparisons) > 0 && baseline == "" {
		if peers, err = findPeers(peers); err != nil {
			return err
		}
	}
	runner, err := newRunner(peers, rounds)
	if err != nil {
		return err
	}
	if err := errors.Join(runner.addBaseline("rmf", baseline), runner.addBaseline("rmf-purego", baselinePurego)); err != nil {
		return fmt.Errorf("baseline: %w", err)
	}
	if err := writeInputs(runner); err != nil {
		return err
	}
	fmt.Printf("%s, %d cores, %s/%s, %s, %s.\n", readProcessorName(), runtime.NumCPU(), runtime.GOOS, runtime.GOARCH,
		runtime.Version(), time.Now().Format(time.DateOnly))
	fmt.Printf("Each time is the best of up to %d interleaved runs; no program is repeated after %v in all.\n", rounds, repeatTimeLimit)
	if baseline != "" {
		return printBaseline(runner, listBaselineCases(comparisons, survey))
	}
	return errors.Join(printComparisons(runner, comparisons), printSurvey(runner, survey))
}

func readProcessorName() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return "Unknown processor"
}

func printHeader(caption string, columns ...string) {
	fmt.Printf("\n%s\n\n", caption)
	printRow(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func printRow(cells ...string) {
	fmt.Println("|", strings.Join(cells, " | "), "|")
}

func formatMemory(byteCount int64) string { return fmt.Sprintf("%d MB", byteCount/1e6) }

// formatDuration formats seconds to about three digits.
func formatDuration(seconds float64) string {
	if seconds < 0.9995 {
		return fmt.Sprintf("%.3g ms", 1000*seconds)
	}
	return fmt.Sprintf("%.3g s", seconds)
}
