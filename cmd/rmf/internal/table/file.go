package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize is the limit on every input file, in bytes.
const maxFileSize = 256_000_000

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MB", maxFileSize/1_000_000)

// ReadText returns the contents of a text file as UTF-8, without a byte-order mark and with no line
// ended by a lone carriage return. It serves the model file as well as the tables.
func ReadText(path string) ([]byte, error) {
	text, err := openText(path)
	if err != nil {
		return nil, annotatePath(path, err)
	}
	defer text.Close()
	buffer := bytes.NewBuffer(make([]byte, 0, text.size+bytes.MinRead))
	_, err = buffer.ReadFrom(text)
	return buffer.Bytes(), annotatePath(path, err)
}

// A textFile streams what [ReadText] returns, so that a large table is never held whole.
type textFile struct {
	io.Closer
	size    int64
	raw     *io.LimitedReader // a pipe has no size to check beforehand
	decoded *bufio.Reader
}

func openText(path string) (*textFile, error) {
	file, size, err := openFile(path)
	if err != nil {
		return nil, err
	}
	raw := &io.LimitedReader{R: file, N: maxFileSize + 1}
	return &textFile{file, size, raw, bufio.NewReader(transform.NewReader(raw, unicode.BOMOverride(unicode.UTF8.NewDecoder())))}, nil
}

func (f *textFile) Read(p []byte) (int, error) {
	n, err := f.decoded.Read(p)
	switch {
	case err != nil:
		return n, err
	case f.raw.N == 0:
		return 0, errTooLarge
	case bytes.IndexByte(p[:n], 0) >= 0:
		return 0, errors.New("it is not text: save it as CSV or plain text, in UTF-8 or in UTF-16 with a byte-order mark")
	}
	next, err := f.decoded.Peek(1)
	text := p[:n]
	if len(next) == 0 {
		text = bytes.TrimSuffix(text, []byte("\x1a")) // the end-of-file mark of DOS tools
	}
	normalizeLineEndings(text, next)
	return len(text), err
}

// normalizeLineEndings turns each carriage return that has no line feed after it into one. next follows text.
func normalizeLineEndings(text, next []byte) {
	for i := bytes.IndexByte(text, '\r'); i >= 0; i = bytes.IndexByte(text, '\r') {
		after := text[i+1:]
		if len(after) == 0 {
			after = next
		}
		if len(after) == 0 || after[0] != '\n' {
			text[i] = '\n'
		}
		text = text[i+1:]
	}
}

// openFile opens an input file and returns its size, unless that exceeds the limit.
func openFile(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, 0, stripPath(err)
	case info.IsDir():
		return nil, 0, errors.New("it is a directory, not a file")
	case info.Size() > maxFileSize:
		return nil, 0, errTooLarge
	}
	file, err := os.Open(path)
	return file, info.Size(), stripPath(err)
}

func stripPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
