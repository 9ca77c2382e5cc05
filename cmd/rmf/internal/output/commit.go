package output

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/rogpeppe/go-internal/robustio"
)

// File system operations that tests replace to inject faults. robustio retries the transient sharing
// violations that virus scanners and indexers cause on Windows.
var (
	renameFile = robustio.Rename
	linkFile   = os.Link
	syncFile   = (*os.File).Sync
)

// commitFiles finishes the files and replaces the targets of all of them, or of none. It holds the lock of temporaries
// for the renames, so the signal handler runs before the first or after the last.
func commitFiles(ctx context.Context, files ...*File) error {
	for _, f := range files {
		if err := f.finish(); err != nil {
			return err
		}
	}
	temporaries.Lock()
	defer temporaries.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	err := replaceTargets(slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return !f.isTemporary }))
	for _, f := range slices.Backward(files) {
		if err != nil && f.isTargetChanged {
			if rollbackErr := f.rollBack(); rollbackErr != nil {
				err = errors.Join(err, rollbackErr)
				continue // keep the backup
			}
		}
		if f.backup != "" {
			_ = robustio.RemoveAll(filepath.Dir(f.backup)) // a leftover backup does not invalidate the result
		}
	}
	return err
}

// replaceTargets renames every file to its target, then syncs each directory so that the renames are durable.
func replaceTargets(files []*File) error {
	for _, f := range files {
		err := f.createBackup()
		if err == nil {
			err = renameFile(f.handle.Name(), f.target)
		}
		if err != nil {
			return wrapPathError(f.name, err)
		}
		f.isTargetChanged = true
		delete(temporaries.open, f.handle)
	}
	synced := map[string]bool{}
	for _, f := range files {
		if directory := filepath.Dir(f.target); !synced[directory] && !f.isTransient {
			synced[directory] = true
			if err := syncDirectory(directory); err != nil {
				return wrapPathError(f.name, err)
			}
		}
	}
	return nil
}

// createBackup preserves an existing target by a hard link, or by moving it if links are unsupported. The backup
// has its own subdirectory, because a link to another user's file cannot be removed from a sticky directory.
func (f *File) createBackup() error {
	switch info, err := os.Lstat(f.target); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return syscall.EISDIR
	}
	directory := newTemporaryPath(filepath.Dir(f.target))
	if err := os.Mkdir(directory, 0o700); err != nil {
		return err
	}
	f.backup = filepath.Join(directory, filepath.Base(f.target))
	if linkFile(f.target, f.backup) == nil {
		return nil
	}
	err := renameFile(f.target, f.backup)
	f.isTargetChanged = err == nil
	return err
}

// rollBack restores the previous state of the target.
func (f *File) rollBack() error {
	if f.backup == "" {
		if err := os.Remove(f.target); err != nil {
			return fmt.Errorf("removing the new file %s: %w", f.name, unwrapPathError(err))
		}
	} else if err := renameFile(f.backup, f.target); err != nil {
		return fmt.Errorf("restoring %s from its backup %s: %w", f.name, f.backup, unwrapPathError(err))
	}
	return nil
}

// syncIfSupported calls fsync. Some network and FUSE file systems do not implement it and return EINVAL or ENOTSUP.
func syncIfSupported(f *os.File) error {
	if err := syncFile(f); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// syncDirectory syncs the entries of a directory, except on Windows or without read permission, where it cannot.
func syncDirectory(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	directory, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(syncIfSupported(directory), directory.Close())
}
