package reproduce

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/page"
)

// runShortStudy runs the whole study with short horizons.
func runShortStudy(t *testing.T, s *study) *study {
	t.Helper()
	if s.horizons, s.decadeCount = []float64{300, 350, 400}, 2; s.progress == nil {
		s.progress = func(float64) {}
	}
	if err := s.run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s
}

// A referenceValue is a row of the reference, from far more runs of an independent simulator.
type referenceValue struct{ paper, value, se, paperSD float64 }

func readReferenceValues(t *testing.T) map[[3]string]referenceValue {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "..", "..", "testdata", "network", "paper-values.csv"))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	references := map[[3]string]referenceValue{}
	for _, row := range rows[1:] {
		x := mapSlice(row[3:], func(cell string) float64 {
			if x, err := strconv.ParseFloat(cell, 64); err == nil {
				return x
			}
			return missingValue
		})
		references[[3]string(row[:3])] = referenceValue{x[0], x[1], x[2], x[3]}
	}
	return references
}

func TestValuesAgreeWithTheReference(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates 12,000 networks")
	}
	t.Parallel()
	const runs, sigmas, rounding = 400, 4, 5e-6
	references := readReferenceValues(t)
	for _, v := range runShortStudy(t, &study{runCount: runs, seed: 1}).values {
		name := [3]string{v.section, v.name, v.setting}
		expected, ok := references[name]
		if !ok {
			t.Errorf("%q is not in the reference, or is duplicated", name)
			continue
		}
		delete(references, name)
		if cmp.Compare(v.paper, expected.paper) != 0 {
			t.Errorf("%q: the paper has %g, not %g", name, expected.paper, v.paper)
		}
		if math.IsNaN(v.value) && v.name == "delta_aic_on_true_mean_curve" {
			continue // so few runs may not resolve it; see TestNoiselessAIC
		}
		if v.name == "bootstrap_fraction" { // nearly always 1, so few subsamples cannot estimate its standard deviation
			v.se, v.paperSD = expected.paperSD, expected.paperSD
		}
		if tolerance := sigmas*math.Hypot(v.se, expected.se) + rounding; !(math.Abs(v.value-expected.value) <= tolerance) {
			t.Errorf("%q = %v, expected %g within %.2g", name, v.estimate, expected.value, tolerance)
		}
		if !math.IsNaN(expected.paperSD) && !(math.Abs(v.paperSD-expected.paperSD) <= 0.4*expected.paperSD) {
			t.Errorf("%q varies by %g at the paper's size, expected %g", name, v.paperSD, expected.paperSD)
		}
	}
	for name := range references {
		t.Errorf("%q is missing", name)
	}
}

// writeStudy returns the contents of each file of a study.
func writeStudy(t *testing.T, s *study) map[string][]byte {
	t.Helper()
	dir, files := t.TempDir(), output.NewFileTransaction(t.Context(), io.Discard)
	defer files.Discard()
	directory := createFiles(files, dir)
	s.writeFiles(directory)
	if err := files.Commit(); err != nil {
		t.Fatal(err)
	}
	contents := map[string][]byte{}
	for name := range directory {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil || len(content) == 0 {
			t.Fatalf("%s has %d bytes: %v", name, len(content), err)
		}
		contents[name] = content
	}
	return contents
}

func TestReportLinksEveryFileAndIsIndependentOfThreads(t *testing.T) {
	t.Parallel()
	var progress []float64
	one := writeStudy(t, runShortStudy(t, &study{runCount: minRuns, seed: 7, threadCount: 1, progress: func(done float64) { progress = append(progress, done) }}))
	several := writeStudy(t, runShortStudy(t, &study{runCount: minRuns, seed: 7, threadCount: 5}))
	for name, content := range one {
		if !bytes.Equal(content, several[name]) {
			t.Errorf("%s depends on the threads", name)
		}
	}
	if !slices.IsSorted(progress) || math.Abs(getLast(progress)-1) > 1e-9 {
		t.Errorf("progress is %v, expected it to rise to 1", progress)
	}

	links := mapSlice(regexp.MustCompile(`<a href="([^#"]+)"`).FindAllSubmatch(one[Index], -1), func(match [][]byte) string { return string(match[1]) })
	if actual, expected := slices.Sorted(slices.Values(append(links, Index))), slices.Sorted(maps.Keys(one)); !slices.Equal(actual, expected) {
		t.Errorf("the page links to %v, expected %v", actual, expected)
	}
	if invalidText := regexp.MustCompile(`\bNaN\b|\bInf\b|%!`).Find(one[Index]); invalidText != nil {
		t.Errorf("the page shows %q", invalidText)
	}
}

func TestRunStopsWhenCancelled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := (&study{runCount: minRuns, progress: func(float64) { cancel() }}).run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("actual %v, expected the context's error", err)
	}
}

func TestVerdictDependsOnZScores(t *testing.T) {
	t.Parallel()
	for z, expected := range map[float64]string{
		-2: "All 2 published values agree", -5: "1 of the 2 published values agree", math.Inf(1): "1 of the 2 published values agree",
	} {
		s := &study{Page: page.New("", ""), figures: map[string]figure.Figure{}, tables: map[string][][]column{}}
		s.values = []comparedValue{{z: 1}, {z: z}, {paper: missingValue, z: missingValue}}
		s.addAgreement()
		var html strings.Builder
		if err := s.Write(&html); err != nil || !strings.Contains(html.String(), expected) {
			t.Errorf("with z = %g the page lacks %q (error %v)", z, expected, err)
		}
	}
}

func TestUnresolvedAICHasItsOwnSentence(t *testing.T) {
	t.Parallel()
	resolved := comparedValue{setting: "p=0.9", value: 211, se: 35}
	unresolved := comparedValue{setting: "p=0.6", value: missingValue}
	const (
		estimateText = "Corrected for sampling noise, the ring’s ΔAIC is 211 ± 35 for p = 0.9."
		missingText  = "There are too few runs to estimate the ring’s noise-free ΔAIC for p = 0.6"
	)
	for expected, values := range map[string][]comparedValue{
		estimateText:                           {resolved},
		estimateText + " " + missingText + ".": {unresolved, resolved},
		missingText + " and p = 0.6.":          {unresolved, unresolved},
	} {
		if actual := describeNoiselessAIC(values); actual != expected {
			t.Errorf("actual %q, expected %q", actual, expected)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for b.Loop() {
		s := &study{runCount: defaultRuns, horizons: longHorizons, decadeCount: asymptoticDecades, progress: func(float64) {}}
		if err := s.run(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}
