package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/engine"
)

// BenchmarkSteady times each reference model, and each of their ranges, on one thread.
func BenchmarkSteady(b *testing.B) {
	run := func(name, model, members string) {
		b.Run(name, func(b *testing.B) {
			data := `{"command": "steady", "threads": 1, "model": "` + filepath.ToSlash(filepath.Join(steadyDirectory, model+".toml")) + `"` + members + `}`
			for b.Loop() {
				request, err := engine.ParseRequest([]byte(data), "")
				if err == nil {
					_, err = engine.Run(b.Context(), request, engine.Sink{Stdout: io.Discard, Remark: func(string) {}})
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for _, model := range steadyModels {
		run("states/"+model, model, "")
	}
	last := ""
	for _, row := range readSteadyRows(b, filepath.Join(steadyDirectory, "bifurcations.csv")) {
		if name := strings.Join(row[:2], "/"); name != last {
			run("branches/"+name, row[0], `, "vary": "`+row[1]+"="+row[2]+":"+row[3]+`"`)
			last = name
		}
	}
}
