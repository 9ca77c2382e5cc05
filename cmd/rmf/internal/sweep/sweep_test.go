package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sourcegraph/conc"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/internal/fault"
)

func newSweep(t *testing.T, vary ...string) Sweep {
	t.Helper()
	model, err := modelfile.Source{}.Load()
	if err != nil {
		t.Fatal(err)
	}
	grid, err := ParseGrid(vary...)
	if err != nil {
		t.Fatal(err)
	}
	return Sweep{Model: model, Grid: grid}
}

var testLayout = Layout{Settings: struct{}{}}

// fillStore stores a record for each point that the directory lacks, and returns the origins.
// It fails if a stored record is not that of its point.
func fillStore(ctx context.Context, s Sweep, dir string) (origins []Origin, err error) {
	store, err := s.OpenStore(ctx, dir, testLayout)
	if err != nil {
		return nil, err
	}
	err = Run(ctx, s, func(ctx context.Context, task Task) (Origin, error) {
		expected := Record{Summary: task.Values(), Rows: slices.Repeat([]float64{float64(task.Index)}, 20)}
		actual, origin, err := store.LoadRecord(task.Index)
		if err == nil && origin != Stored {
			err = store.SaveRecord(ctx, task.Index, expected)
		} else if err == nil && !reflect.DeepEqual(actual, expected) {
			err = fmt.Errorf("loaded %v, expected %v", actual, expected)
		}
		return origin, err
	}, func(_ Point, origin Origin) error {
		origins = append(origins, origin)
		return nil
	})
	return origins, err
}

func TestAxesAreExactAndHaveACanonicalText(t *testing.T) {
	t.Parallel()
	for text, expected := range map[string]string{
		"p=0.1,0.2,0.3":              "p=0.1:0.3:3",
		"p = 0.1:0.2:2, 3/10":        "p=0.1:0.3:3",
		"p=0:1:4,0.5":                "p=0:1:4,0.5",
		"p=0,1/3,2/3,1":              "p=0:1:4",
		"p=0.9,0.5:0.1:5,1e-1:0.1:1": "p=0.9,0.5:0.1:5,0.1",
	} {
		if grid, err := ParseGrid(text); err != nil || !slices.Equal(grid.ListAxes(), []string{expected}) {
			t.Errorf("%q is %q, %v; expected %q", text, grid.ListAxes(), err, expected)
		}
	}
	if actual := newSweep(t, "alpha=0:1:101", "p=0:1:4").Grid.Point(29*4 + 1).String(); actual != "alpha = 0.29, p = 1/3" {
		t.Errorf("the point is %s", actual)
	}
	for _, text := range []string{"p", "p=", "=1", "p=1,,2", "p=nan", "p=1:2", "p=0:1:0", "p=0:1:1", "p=0:1:0.1", "p=0:1:1000001", "p=1 p=2", "p=0:1:1001 eta=0:1:1000"} {
		if _, err := ParseGrid(strings.Fields(text)...); !isInputError(err) {
			t.Errorf("%q: error %v, expected an input error", text, err)
		}
	}
}

func isInputError(err error) bool {
	_, ok := errors.AsType[*fault.Input](err)
	return ok
}

func TestRunKeepsOrderAndBoundsPendingResults(t *testing.T) {
	t.Parallel()
	s := newSweep(t, "p=0:1:500")
	s.Threads = 2
	var started atomic.Int64
	next, failure := 0, errors.New("failure")
	err := Run(t.Context(), s, func(_ context.Context, task Task) (int, error) {
		if started.Add(1); task.Index >= 400 {
			return 0, failure
		}
		return task.Index, nil
	}, func(p Point, index int) error {
		if ahead := int(started.Load()) - next; p.Index != next || index != next || ahead > 2*lookahead+1 {
			t.Errorf("point %d, expected %d; %d results are pending", index, next, ahead)
		}
		next++
		return nil
	})
	if next != 400 || !errors.Is(err, failure) || !strings.Contains(err.Error(), "p = 400/499") {
		t.Errorf("stopped after %d points with %v", next, err)
	}
}

func TestConcurrentShardsFillOneDirectory(t *testing.T) {
	t.Parallel()
	dir, whole := t.TempDir(), newSweep(t, "p=0:1:4", "gamma=0.1,0.4,0.5")
	var shards conc.WaitGroup
	for i := range 14 { // more shards than points
		s := whole
		s.Shard = Shard{i, 14}
		shards.Go(func() {
			if origins, err := fillStore(t.Context(), s, dir); err != nil || len(origins) != min(i+1, 12)-min(i, 12) || slices.Contains(origins, Stored) {
				t.Errorf("shard %d: origins %v, error %v", i, origins, err)
			}
		})
	}
	shards.Wait()
	if origins, err := fillStore(t.Context(), whole, dir); err != nil || !slices.Equal(origins, slices.Repeat([]Origin{Stored}, 12)) {
		t.Errorf("origins %v, error %v", origins, err)
	}
}

func TestOneOfConflictingSweepsOpensTheDirectory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var sweeps conc.WaitGroup
	var successCount atomic.Int64
	for i := range 8 {
		s := newSweep(t, fmt.Sprint("gamma=", i))
		sweeps.Go(func() {
			if _, err := s.OpenStore(t.Context(), dir, testLayout); err == nil {
				successCount.Add(1)
			}
		})
	}
	if sweeps.Wait(); successCount.Load() != 1 {
		t.Errorf("%d sweeps opened the directory, expected 1", successCount.Load())
	}
}

func TestDamagedRecordsAreRecomputed(t *testing.T) {
	t.Parallel()
	s, dir, otherDir := newSweep(t, "p=0:1:7"), t.TempDir(), t.TempDir()
	_, err := fillStore(t.Context(), s, dir)
	_, otherErr := fillStore(t.Context(), newSweep(t, "gamma=0:1:7"), otherDir)
	if err != nil || otherErr != nil {
		t.Fatal(err, otherErr)
	}
	store, other := Store{dir: dir}, Store{dir: otherDir}
	readFile := func(path string) []byte {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	flipped := readFile(store.buildPath(2))
	flipped[60] ^= 1
	for index, data := range [][]byte{nil, readFile(store.buildPath(1))[:100], flipped, readFile(store.buildPath(5)), readFile(other.buildPath(4))} {
		if err := os.WriteFile(store.buildPath(index), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Remove(store.buildPath(6)); err != nil {
		t.Fatal(err)
	}
	origins, err := fillStore(t.Context(), s, dir)
	if err != nil || !slices.Equal(origins, append(slices.Repeat([]Origin{Repaired}, 5), Stored, Computed)) {
		t.Errorf("origins %v, error %v", origins, err)
	}
}
