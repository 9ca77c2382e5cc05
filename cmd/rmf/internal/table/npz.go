package table

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
)

// maxValues bounds the numbers taken from an NPZ file, which may be compressed, to what fits the
// limit on files as float64.
const maxValues = maxFileSize / 8

func readArchive[T any](path string, read func(*zip.Reader) (T, error)) (result T, err error) {
	file, size, err := openFile(path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return result, fmt.Errorf("it is not a complete NPZ file: %w", err)
	}
	return read(archive)
}

func (q query) decodeArrays(archive *zip.Reader) ([]Array, error) {
	names := make([]string, len(archive.File))
	for i, entry := range archive.File {
		names[i] = strings.TrimSuffix(entry.Name, ".npy")
	}
	indices, err := q.locateArrays(names)
	if err != nil {
		return nil, err
	}
	arrays, remainingCount := make([]Array, len(indices)), maxValues
	for i, index := range indices {
		if index < 0 {
			continue
		}
		if arrays[i], err = readVector(archive.File[index], q.columns[i].Nodes != nil, &remainingCount); err != nil {
			return nil, fmt.Errorf("array %s: %w", names[index], err)
		}
	}
	return arrays, nil
}

// ReadString returns the text in a string array of an NPZ file.
func ReadString(path, name string) ([]byte, error) {
	text, err := readArchive(path, func(archive *zip.Reader) ([]byte, error) { return decodeString(archive, name) })
	return text, annotatePath(path, err)
}

// decodeString decodes a scalar array of UTF-32 or of bytes.
func decodeString(archive *zip.Reader, name string) ([]byte, error) {
	entry, err := archive.Open(name + ".npy")
	if err != nil {
		return nil, fmt.Errorf("expected the array %s: %w", name, stripPath(err))
	}
	if info, err := entry.Stat(); err != nil || info.Size() > maxFileSize { // package zip holds an entry to its declared size
		return nil, fmt.Errorf("unpacked, %w", errTooLarge)
	}
	data, err := io.ReadAll(entry)
	const prefixSize = 10 // of the magic string, the version and the length of the header, which ends in a newline
	header, characters, _ := bytes.Cut(data[min(prefixSize, len(data)):], []byte("\n"))
	switch {
	case err != nil:
		return nil, fmt.Errorf("array %s: %w", name, err)
	case bytes.Contains(header, []byte("|S")):
		return characters, nil
	case bytes.Contains(header, []byte("<U")):
		return decodeUTF32(characters)
	}
	return nil, fmt.Errorf("array %s: expected a string", name)
}
