package sweep

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/internal/fault"
)

// No output can have these names, so none can replace them.
const (
	manifestName = "manifest"
	pointsName   = "points"
)

// A Record is the result of one point: its rows and its summary, each in row-major order, without the varied parameters.
type Record struct{ Rows, Summary []float64 }

// An Origin is the source of a record.
type Origin int

// The origins.
const (
	Computed Origin = iota
	Stored
	Repaired // computed, because the stored record was damaged
)

// A Store is a directory of finished points. Any number of processes may use one at the same time: files
// appear atomically, and every process that computes a point writes the same bytes.
//
// In format 1, "manifest" is a [manifest] in JSON, and "points/N.bin" is point N, counted from 1:
//
//	uint64     the number of values in the summary
//	float64... the summary, and then the rows
//	[32]byte   SHA-256 of: the SHA-256 of the manifest without white space, N as a uint64, and the above
//
// Numbers are little-endian. The checksum ties a file to its sweep and its index, so one that is damaged,
// renamed or copied from another sweep is never accepted as a result.
type Store struct {
	dir      string
	identity [sha256.Size]byte
}

// OpenStore returns the store in dir, which must exist. It rejects a directory that holds another sweep.
func (s Sweep) OpenStore(ctx context.Context, dir string, layout Layout) (*Store, error) {
	requested, err := s.buildManifest(layout)
	if err != nil {
		return nil, err
	}
	reject := func(format string, args ...any) (*Store, error) {
		return nil, &fault.Input{Field: "--dir", Value: dir, Expected: fmt.Sprintf(format, args...)}
	}
	text, err := claimDirectory(ctx, dir, requested)
	if err != nil {
		return reject("a directory for this sweep (%v)", err)
	}
	var compact bytes.Buffer
	var stored manifest
	if err = json.Compact(&compact, text); err == nil {
		err = json.Unmarshal(compact.Bytes(), &stored)
	}
	switch {
	case stored.Format > formatVersion:
		return reject("a directory of format %d or earlier, but a later rmf wrote this one in format %d", formatVersion, stored.Format)
	case err != nil || stored.Format < 1:
		return reject("a new directory, or one of this sweep; the file %q in this one is damaged or not from rmf", manifestName)
	}
	if difference := stored.describeDifference(requested); difference != "" {
		return reject("a new directory, or one of this sweep; this one was made for %s", difference)
	}
	if err := os.MkdirAll(filepath.Join(dir, pointsName), 0o777); err != nil {
		return reject("a directory for this sweep (%v)", err)
	}
	return &Store{dir, sha256.Sum256(compact.Bytes())}, nil
}

// claimDirectory returns the text of the directory's manifest, after putting the requested one there if it has none.
// Of processes that start together, the first to link its temporary file decides.
func claimDirectory(ctx context.Context, dir string, requested *manifest) ([]byte, error) {
	path := filepath.Join(dir, manifestName)
	_, pointsErr := os.Stat(filepath.Join(dir, pointsName)) // first, since points come after the manifest
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return text, err
	}
	if pointsErr == nil {
		return nil, fmt.Errorf("it has %q but no %q that describes them", pointsName, manifestName)
	}
	temporary := filepath.Join(dir, ".rmf-"+rand.Text()+".tmp")
	if text, err = json.Marshal(requested); err == nil {
		err = output.WriteFile(ctx, temporary, append(text, '\n'))
	}
	if err != nil {
		return nil, err
	}
	defer os.Remove(temporary)
	if err := os.Link(temporary, path); err != nil && !errors.Is(err, fs.ErrExist) {
		if err := os.Rename(temporary, path); err != nil { // for file systems without links
			return nil, err
		}
	}
	return os.ReadFile(path)
}

func (s *Store) buildPath(index int) string {
	return filepath.Join(s.dir, pointsName, strconv.Itoa(index+1)+".bin")
}

func (s *Store) computeChecksum(index int, body []byte) []byte {
	hash := sha256.New()
	hash.Write(binary.LittleEndian.AppendUint64(slices.Clone(s.identity[:]), uint64(index+1)))
	hash.Write(body)
	return hash.Sum(nil)
}

// LoadRecord returns the stored record, or an empty one and the reason why it has to be computed.
func (s *Store) LoadRecord(index int) (Record, Origin, error) {
	data, err := os.ReadFile(s.buildPath(index))
	if errors.Is(err, fs.ErrNotExist) {
		return Record{}, Computed, nil
	} else if err != nil {
		return Record{}, Computed, err
	}
	end := len(data) - sha256.Size
	if end < 8 || !bytes.Equal(data[end:], s.computeChecksum(index, data[:end])) {
		return Record{}, Repaired, nil
	}
	values := make([]float64, end/8-1)
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8+8*i:]))
	}
	summaryLength := min(binary.LittleEndian.Uint64(data), uint64(len(values)))
	return Record{Summary: values[:summaryLength], Rows: values[summaryLength:]}, Stored, nil
}

// SaveRecord stores the record of the point with the given index.
func (s *Store) SaveRecord(ctx context.Context, index int, record Record) error {
	data := make([]byte, 0, 8*(1+len(record.Summary)+len(record.Rows))+sha256.Size)
	data = binary.LittleEndian.AppendUint64(data, uint64(len(record.Summary)))
	for _, values := range [][]float64{record.Summary, record.Rows} {
		for _, value := range values {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(value))
		}
	}
	return output.WriteFile(ctx, s.buildPath(index), append(data, s.computeChecksum(index, data)...))
}
