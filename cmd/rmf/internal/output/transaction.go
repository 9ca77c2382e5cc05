// Package output writes a command's files as one transaction, and its tables as CSV, JSON or NPZ.
//
// A command declares every output before it computes, so that an invalid path fails early, and commits them together
// at the end:
//
//	files := output.NewFileTransaction(ctx, os.Stdout)
//	defer files.Discard()
//	out := files.CreateMain("--out", outPath, output.TableFormats...) // standard output if outPath is ""
//	plot := files.Create("--plot", plotPath, figure.Formats...) // nil if plotPath is ""
//	if err := files.Err(); err != nil {
//		return err
//	}
//	out.StartTable(columns, metadata).Add(values...)
//	plot.Render(fig.Write)
//	return files.Commit() // returns any write error
package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// ErrClosedPipe means that the reader closed standard output, as head does, and that the command has no other
// output. The command should exit without a message.
var ErrClosedPipe = errors.New("standard output was closed")

// A FileTransaction holds the outputs of one command. It is not safe for concurrent use, though different
// files of it may be written at the same time.
type FileTransaction struct {
	// Threads is the maximum number of threads that format a table; 0 means 1. Set it before adding files.
	Threads int
	// TransientPaths are files that the calling program reads and then deletes. They are not synced, and an NPZ file
	// holds the model's edges as arrays, which is several times faster than JSON.
	TransientPaths []string

	ctx          context.Context
	stdout       io.Writer
	reservations []reservation
	files        []*File
	err          error
}

// A reservation is a file that no further output may replace.
type reservation struct {
	owner string      // for messages: "an input", "--out"
	path  string      // absolute, with links resolved; "" for standard output
	info  os.FileInfo // nil while the file does not exist
}

// NewFileTransaction returns an empty transaction. Writes fail once ctx is done.
func NewFileTransaction(ctx context.Context, stdout io.Writer) *FileTransaction {
	return &FileTransaction{ctx: ctx, stdout: stdout}
}

// AddInputs names files that no later output may replace. It ignores a path that does not exist.
func (s *FileTransaction) AddInputs(paths ...string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			s.reservations = append(s.reservations, reservation{owner: "an input", info: info})
		}
	}
}

// Create adds the output file of a flag, or returns nil if path is empty. The extension must be one of formats
// ("csv", without the dot). A rejected path also returns nil; see [FileTransaction.Err].
func (s *FileTransaction) Create(flag, path string, formats ...string) *File {
	if path == "" || s.err != nil {
		return nil
	}
	f, err := s.createFile(flag, path, formats)
	if err != nil {
		s.err = &fault.Input{Field: flag, Value: path, Expected: err.Error()}
		return nil
	}
	return s.addFile(f)
}

// CreateMain is like Create, but an empty path means CSV on standard output.
func (s *FileTransaction) CreateMain(flag, path string, formats ...string) *File {
	if path != "" {
		return s.Create(flag, path, formats...)
	}
	if stdout, ok := s.stdout.(*os.File); ok {
		if info, err := stdout.Stat(); err == nil && info.Mode().IsRegular() {
			s.reservations = append(s.reservations, reservation{owner: "standard output", info: info})
		}
	}
	return s.addFile(&File{ctx: s.ctx, name: "standard output", format: "csv", w: stdoutWriter{s}})
}

func (s *FileTransaction) addFile(f *File) *File {
	f.threadCount, s.files = s.Threads, append(s.files, f)
	return f
}

// Err returns the input error of the first rejected path.
func (s *FileTransaction) Err() error { return s.err }

// createFile validates and opens path. Its errors complete the sentence "expected ...".
func (s *FileTransaction) createFile(flag, path string, formats []string) (*File, error) {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	info, _ := os.Stat(path) // nil for a new file
	if format == "" && info != nil && info.Mode()&(os.ModeCharDevice|os.ModeNamedPipe) != 0 {
		format = "csv" // as for /dev/null, or the shell's >(gzip)
	}
	if !slices.Contains(formats, format) {
		return nil, fmt.Errorf("a name ending in .%s", strings.Join(formats, " or ."))
	}
	f, err := openFile(s.ctx, path)
	if err != nil {
		return nil, fmt.Errorf("a path that can be written (%w)", unwrapPathError(err))
	}
	f.format, f.isTransient = format, slices.Contains(s.TransientPaths, path)
	if path == os.DevNull { // may be used by several outputs
		return f, nil
	}
	for _, other := range s.reservations {
		// Many file systems ignore letter case, and there a.csv would replace A.csv.
		if strings.EqualFold(other.path, f.target) || os.SameFile(other.info, info) {
			f.discard()
			return nil, fmt.Errorf("a file of its own, but this one is also %s", other.owner)
		}
	}
	s.reservations = append(s.reservations, reservation{owner: flag, path: f.target, info: info})
	return f, nil
}

// Commit completes every table, syncs the files and replaces the targets. If it fails, every target is unchanged.
func (s *FileTransaction) Commit() error {
	if s.err != nil {
		return s.err
	}
	return commitFiles(s.ctx, s.files...)
}

// Discard removes the temporary files of an uncommitted transaction. Call it with defer.
func (s *FileTransaction) Discard() {
	for _, f := range s.files {
		f.discard()
	}
}

// stdoutWriter writes to standard output. It ignores a closed pipe if the transaction has other files to complete.
type stdoutWriter struct{ transaction *FileTransaction }

func (p stdoutWriter) Write(data []byte) (int, error) {
	n, err := p.transaction.stdout.Write(data)
	switch {
	case !errors.Is(err, errBrokenPipe):
		return n, err
	case len(p.transaction.files) > 1:
		return len(data), nil
	default:
		return n, ErrClosedPipe
	}
}
