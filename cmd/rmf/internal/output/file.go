package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A File is one output. Data is written to a temporary file in the target's directory, which is renamed to the
// target when the [FileTransaction] is committed. After an error, a File accepts no more data and the commit
// returns that error, so a writer need not check each write.
type File struct {
	ctx         context.Context
	name        string // as the user gave it
	target      string // absolute, with links resolved
	format      string
	threadCount int // for formatting its table
	w           io.Writer
	handle      *os.File // nil for standard output
	isTemporary bool     // false for a device or a named pipe
	isTransient bool     // see [FileTransaction.TransientPaths]
	table       *Table
	err         error

	backup          string // during the commit, the path of the previous contents; empty if the target is new
	isTargetChanged bool
}

// WriteFile atomically replaces the contents of path. It is for paths that the program chooses; paths given
// by the user belong in a [FileTransaction].
func WriteFile(ctx context.Context, path string, data []byte) error {
	f, err := openFile(ctx, path)
	if err != nil {
		return wrapPathError(path, err)
	}
	defer f.discard()
	_, _ = f.Write(data) // commitFiles returns an error
	return commitFiles(ctx, f)
}

// Render calls write with the file and its extension, in lower case and without the dot, unless f is nil.
func (f *File) Render(write func(w io.Writer, format string) error) {
	if f != nil {
		f.recordError(write(f, f.format))
	}
}

// Write implements [io.Writer]. It does not buffer.
func (f *File) Write(data []byte) (n int, err error) {
	if f.recordError(f.ctx.Err()); f.err == nil {
		n, err = f.w.Write(data)
		f.recordError(err)
	}
	return n, f.err
}

// recordError keeps the first error that is not nil.
func (f *File) recordError(err error) {
	if f.err == nil && err != nil {
		f.err = wrapPathError(f.name, err)
	}
}

// openFile creates the temporary file that will replace path, which also verifies that path is writable.
func openFile(ctx context.Context, path string) (*File, error) {
	f := &File{ctx: ctx, name: path, target: path}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	default:
		// A rename would replace even a read-only file, so test the file's own permissions.
		if f.handle, err = os.OpenFile(path, os.O_WRONLY, 0); err != nil {
			return nil, err
		}
		if !old.Mode().IsRegular() { // a device or a named pipe is written in place
			f.w = f.handle
			return f, nil
		}
		_ = f.handle.Close() // nothing was written
	}
	if f.target, err = resolvePath(path); err != nil {
		return nil, err
	}
	if f.handle, err = createTemporary(filepath.Dir(f.target), 0o666); err != nil {
		return nil, err
	}
	f.w, f.isTemporary = f.handle, true
	if old != nil {
		_ = f.handle.Chmod(old.Mode().Perm()) // fails only where files have no modes
	}
	return f, nil
}

// resolvePath returns the absolute path that writing to path would create or replace. Unlike
// [filepath.EvalSymlinks], it follows a link whose target does not exist.
func resolvePath(path string) (string, error) {
	dir, base := filepath.Split(path)
	dir, err := filepath.EvalSymlinks(dir + ".")
	if err != nil {
		return "", err
	}
	if link, err := os.Readlink(filepath.Join(dir, base)); err == nil {
		if !filepath.IsAbs(link) {
			link = dir + string(filepath.Separator) + link // Join would cancel ".." against a link
		}
		return resolvePath(link) // terminates: the caller's Stat found no cycle
	}
	if dir, err = filepath.Abs(dir); err == nil {
		dir, err = filepath.EvalSymlinks(dir) // the working directory may be a link too
	}
	return filepath.Join(dir, base), err
}

// finish completes the table, then syncs and closes the file.
func (f *File) finish() error {
	if f.table != nil {
		f.table.finish()
	}
	if f.isTemporary && !f.isTransient && f.err == nil {
		f.recordError(syncIfSupported(f.handle))
	}
	if f.handle != nil {
		f.recordError(f.handle.Close())
	}
	return f.err
}

func (f *File) discard() {
	if f.table != nil {
		removeTemporary(f.table.scratch)
	}
	if f.isTemporary {
		removeTemporary(f.handle)
	} else if f.handle != nil {
		_ = f.handle.Close() // the command has failed already, or finish has closed it
	}
}

// wrapPathError replaces the temporary path in err with the path that the user gave.
func wrapPathError(path string, err error) error {
	return fmt.Errorf("writing %s: %w", path, unwrapPathError(err))
}

// unwrapPathError removes the operation and the path from a file system error.
func unwrapPathError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}
