package output

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/internal/fault"
)

func assertFileNames(t testing.TB, dir string, expected ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	requireNoError(t, err)
	var actual []string
	for _, entry := range entries {
		actual = append(actual, entry.Name())
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("the directory contains %q, expected %q", actual, expected)
	}
}

func assertFileText(t *testing.T, path, expected string) {
	t.Helper()
	if actual, err := os.ReadFile(path); err != nil || string(actual) != expected {
		t.Errorf("%s holds %q (%v), expected %q", path, actual, err, expected)
	}
}

func writeText(w io.Writer, text string) error {
	_, err := io.WriteString(w, text)
	return err
}

// enterLinkedDirectory changes to a directory with old.csv, links to it, and a dangling link to new.csv.
func enterLinkedDirectory(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs links and file modes")
	}
	t.Chdir(t.TempDir())
	requireNoError(t, errors.Join(
		os.WriteFile("old.csv", []byte("old"), 0o600), os.Mkdir("dir.csv", 0o700), os.Link("old.csv", "hard.csv"),
		os.Symlink("../old.csv", "dir.csv/soft.csv"), os.Symlink("new.csv", "dangling.csv"),
		os.Symlink("loop.csv", "dir.csv/loop.csv"), os.Symlink("..", "dir.csv/up"),
	))
}

func TestRejectedPaths(t *testing.T) {
	enterLinkedDirectory(t)
	for path, expected := range map[string]string{
		"a.txt": "ending in .csv or .json", "csv": "ending in", "nowhere/a.csv": "no such file",
		"dir.csv": "is a directory", "old.csv/a.csv": "not a directory", "dir.csv/loop.csv": "symbolic links",
		"old.csv": "also an input", "hard.csv": "also an input", "dir.csv/soft.csv": "also an input",
		"./new.csv": "also --first", "NEW.csv": "also --first", "dangling.csv": "also --first", "dir.csv/up/new.csv": "also --first",
	} {
		files := NewFileTransaction(t.Context(), nil)
		files.AddInputs("old.csv")
		files.Create("--first", "new.csv", "csv")
		files.Create("--second", path, "csv", "json")
		bad, ok := errors.AsType[*fault.Input](files.Commit())
		if !ok || bad.Field != "--second" || !strings.Contains(bad.Expected, expected) {
			t.Errorf("%s: actual %v, expected %q", path, files.Err(), expected)
		}
		files.Discard()
		assertFileNames(t, ".", "dangling.csv", "dir.csv", "hard.csv", "old.csv")
	}
	assertFileText(t, "old.csv", "old")
}

func TestLinksAreFollowedAndModesKept(t *testing.T) {
	enterLinkedDirectory(t)
	for link, target := range map[string]string{"dir.csv/soft.csv": "old.csv", "dangling.csv": "new.csv"} {
		requireNoError(t, WriteFile(t.Context(), link, []byte("fresh")))
		assertFileText(t, target, "fresh")
		if info, err := os.Lstat(link); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			t.Errorf("%s is no longer a link", link)
		}
	}
	if info, err := os.Stat("old.csv"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the private file became %v (%v)", info.Mode(), err)
	}
}

type failingWriter struct{ err error }

func (f failingWriter) Write([]byte) (int, error) {
	return 0, &fs.PathError{Op: "write", Path: "hidden", Err: f.err}
}

func TestWriteFailureLeavesFilesUnchanged(t *testing.T) {
	full := errors.New("disk full")
	for _, format := range TableFormats {
		dir := t.TempDir()
		old, second := filepath.Join(dir, "old.csv"), filepath.Join(dir, "second."+format)
		requireNoError(t, os.WriteFile(old, []byte("old"), 0o600))
		files := NewFileTransaction(t.Context(), nil)
		requireNoError(t, writeText(files.Create("--first", old, "csv"), "fresh"))
		file := files.Create("--second", second, format)
		file.w = failingWriter{full}
		file.StartTable(Columns(Real, "a"), Metadata{})
		if err := files.Commit(); !errors.Is(err, full) || err.Error() != "writing "+second+": disk full" {
			t.Errorf("%s: actual %v", format, err)
		}
		files.Discard()
		assertFileText(t, old, "old")
		assertFileNames(t, dir, "old.csv")
	}
}

func TestCancellationCommitsNothing(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	files := NewFileTransaction(ctx, nil)
	requireNoError(t, writeText(files.Create("--out", filepath.Join(dir, "a.csv"), "csv"), "half"))
	cancel()
	err := files.Commit()
	if files.Discard(); !errors.Is(err, context.Canceled) {
		t.Errorf("actual %v", err)
	}
	assertFileNames(t, dir)
}

func TestStandardOutputWaitsForARow(t *testing.T) {
	var stdout bytes.Buffer
	files := NewFileTransaction(t.Context(), &stdout)
	files.CreateMain("--out", "").StartTable(Columns(Real, "a"), Metadata{})
	files.Discard()
	if stdout.Len() > 0 {
		t.Errorf("a discarded table wrote %q", stdout.String())
	}
}

func TestClosedPipeIsAnErrorOnlyWithoutOtherFiles(t *testing.T) {
	for plotPath, expected := range map[string]error{"": ErrClosedPipe, filepath.Join(t.TempDir(), "a.png"): nil} {
		files := NewFileTransaction(t.Context(), failingWriter{errBrokenPipe})
		stdout := files.CreateMain("--out", "")
		files.Create("--plot", plotPath, "png")
		if err := writeText(stdout, "row"); !errors.Is(err, expected) {
			t.Errorf("with the plot %q: error %v, expected %v", plotPath, err, expected)
		}
		files.Discard()
	}
}

// No caller checks the result of Render or Add, so their errors must reach Commit.
func TestCommitReturnsUncheckedErrors(t *testing.T) {
	failure := errors.New("failure")
	for name, write := range map[string]func(*File) error{
		"render": func(f *File) error {
			f.Render(func(io.Writer, string) error { return failure })
			return failure
		},
		"scratch file": func(f *File) error {
			f.target = filepath.Join(f.target, "absent", "a.npz")
			table := f.StartTable(Columns(Real, "a"), Metadata{})
			for range 2 * blockRows {
				table.Add(1)
			}
			return fs.ErrNotExist
		},
	} {
		dir, files := t.TempDir(), NewFileTransaction(t.Context(), nil)
		expected := write(files.Create("--out", filepath.Join(dir, "a.npz"), "npz"))
		if err := files.Commit(); !errors.Is(err, expected) {
			t.Errorf("%s: error %v, expected %v", name, err, expected)
		}
		files.Discard()
		assertFileNames(t, dir)
	}
}
