package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// replaceVariable sets *variable for the duration of a test, which must not be parallel.
func replaceVariable[T any](t *testing.T, variable *T, value T) {
	t.Helper()
	previous := *variable
	*variable = value
	t.Cleanup(func() { *variable = previous })
}

// commitThreeFiles writes "new" to a.csv, b.csv and c.csv in a new working directory, where a.csv and c.csv
// contain "old". It calls beforeCommit if that is not nil.
func commitThreeFiles(t *testing.T, beforeCommit func()) error {
	t.Helper()
	t.Chdir(t.TempDir())
	requireNoError(t, errors.Join(os.WriteFile("a.csv", []byte("old"), 0o600), os.WriteFile("c.csv", []byte("old"), 0o600)))
	files := NewFileTransaction(t.Context(), nil)
	defer files.Discard()
	for _, path := range []string{"a.csv", "b.csv", "c.csv"} {
		requireNoError(t, writeText(files.Create("--out", path, "csv"), "new"))
	}
	if beforeCommit != nil {
		beforeCommit()
	}
	return files.Commit()
}

// The test fails each rename and sync in turn, until the fault index exceeds the number of operations.
func TestFailureOfAnyOperationRollsBackEveryFile(t *testing.T) {
	for _, supportsLinks := range []bool{true, false} {
		if !supportsLinks {
			replaceVariable(t, &linkFile, func(_, _ string) error { return errors.ErrUnsupported })
		}
		var countdown int
		injectFault := func(operation func() error) error {
			if countdown--; countdown == 0 {
				return syscall.EIO
			}
			return operation()
		}
		replaceVariable(t, &renameFile, func(from, to string) error { return injectFault(func() error { return os.Rename(from, to) }) })
		replaceVariable(t, &syncFile, func(*os.File) error { return injectFault(func() error { return nil }) })
		for faultIndex := 1; ; faultIndex++ {
			countdown = faultIndex
			err := commitThreeFiles(t, nil)
			if countdown > 0 {
				requireNoError(t, err)
				break
			}
			if !errors.Is(err, syscall.EIO) {
				t.Errorf("fault %d: error %v, expected EIO", faultIndex, err)
			}
			assertFileNames(t, ".", "a.csv", "c.csv")
			assertFileText(t, "a.csv", "old")
			assertFileText(t, "c.csv", "old")
		}
		assertFileNames(t, ".", "a.csv", "b.csv", "c.csv")
		assertFileText(t, "c.csv", "new")
	}
}

func TestTargetThatBecameADirectoryIsPreserved(t *testing.T) {
	err := commitThreeFiles(t, func() { requireNoError(t, os.MkdirAll("b.csv/data", 0o700)) })
	if !errors.Is(err, syscall.EISDIR) {
		t.Errorf("error %v, expected EISDIR", err)
	}
	assertFileNames(t, ".", "a.csv", "b.csv", "c.csv")
	assertFileNames(t, "b.csv", "data")
	assertFileText(t, "a.csv", "old")
}

func TestFailedRollbackKeepsAndNamesTheBackup(t *testing.T) {
	renameCount := 0
	replaceVariable(t, &renameFile, func(from, to string) error {
		if renameCount++; renameCount > 1 {
			return syscall.EIO
		}
		return os.Rename(from, to)
	})
	err := commitThreeFiles(t, nil)
	backups, _ := filepath.Glob(".rmf-*.tmp/a.csv")
	if len(backups) != 1 || err == nil || !strings.Contains(err.Error(), backups[0]) {
		t.Fatalf("error %v with the backups %q, expected it to name one", err, backups)
	}
	assertFileText(t, backups[0], "old")
}

func TestUnsupportedSyncIsIgnoredAndTheDirectoryIsSynced(t *testing.T) {
	for _, errno := range []error{syscall.EINVAL, syscall.ENOTSUP} {
		directoryCount := 0
		replaceVariable(t, &syncFile, func(f *os.File) error {
			if info, err := f.Stat(); err == nil && info.IsDir() {
				directoryCount++
			}
			return &fs.PathError{Op: "sync", Path: f.Name(), Err: errno}
		})
		requireNoError(t, commitThreeFiles(t, nil))
		assertFileText(t, "a.csv", "new")
		if runtime.GOOS != "windows" && directoryCount != 1 {
			t.Errorf("the directory was synced %d times, expected 1", directoryCount)
		}
	}
}
