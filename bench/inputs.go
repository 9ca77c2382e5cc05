package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// writeInputs generates the input files that are too large for bench/models.
func writeInputs(r *runner) error {
	var failures []error
	write := func(name string, fill func(io.Writer)) {
		failures = append(failures, writeFile(filepath.Join(r.dir, name), fill))
	}
	for _, types := range []int{3, 100, 1000, 10000} {
		write(fmt.Sprintf("distinct-%d.toml", types), func(w io.Writer) {
			fmt.Fprintf(w, "until = 10\nnetwork = { types = %d }\neta = [\n", types)
			for i := range types {
				fmt.Fprintf(w, "%g,\n", 0.2+0.4*float64(i)/float64(types))
			}
			fmt.Fprintln(w, "]")
		})
	}
	for _, rows := range []int{100, 10000, 100000} {
		name := fmt.Sprintf("stimulus-%d", rows)
		write(name+".toml", func(w io.Writer) {
			fmt.Fprintf(w, "until = 300\nstimulus = [{ kind = 'table', file = '%s.csv' }]\n", name)
		})
		write(name+".csv", func(w io.Writer) {
			fmt.Fprintln(w, "t,rate")
			rng, rate, correlation := rand.New(rand.NewPCG(1, 2)), 0.0, math.Exp(-300/float64(rows))
			for i := range rows { // an Ornstein-Uhlenbeck process with a correlation time of 1
				rate = correlation*rate + 0.15*math.Sqrt(1-correlation*correlation)*rng.NormFloat64()
				fmt.Fprintf(w, "%g,%.4f\n", 300*float64(i)/float64(rows), max(0.4+rate, 0))
			}
		})
	}
	write("graph.toml", func(w io.Writer) {
		fmt.Fprintln(w, "alpha = 0\ngamma = 0.5\nuntil = 20\nnetwork = { edges = 'graph.csv', types = 1000 }")
	})
	write("graph.csv", func(w io.Writer) {
		fmt.Fprintln(w, "source,target")
		rng := rand.New(rand.NewPCG(3, 4))
		for range 3000 {
			fmt.Fprintf(w, "%d,%d\n", 1+rng.IntN(1000), 1+rng.IntN(1000))
		}
	})
	_, err := r.measure("rmf solve" + driven + "--alpha 0.6 --until 100 --out curve.csv")
	return errors.Join(append(failures, err)...)
}

func writeFile(path string, fill func(io.Writer)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	fill(w)
	return errors.Join(w.Flush(), file.Close())
}
