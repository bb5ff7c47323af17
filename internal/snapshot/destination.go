package snapshot

import (
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Destination is a file that is known to be writable. It gets a whole snapshot, or stays as it was.
type Destination struct {
	name string
	file *os.File
	// target is what the file is renamed to. A device or a pipe has none, and is written directly.
	target string
}

// Reserve opens a destination, which the caller closes. One whose name ends in .gz is compressed.
func Reserve(name string) (*Destination, error) {
	d := &Destination{name: name}
	return d, d.explain(d.open())
}

func (d *Destination) open() error {
	mode := fs.FileMode(0o666)
	d.target = d.name
	switch info, err := os.Stat(d.name); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a folder")
	default:
		// A rename would also replace a file that is protected from writing.
		d.file, err = os.OpenFile(d.name, os.O_WRONLY, 0)
		if err != nil || !info.Mode().IsRegular() {
			d.target = ""
			return err
		}
		mode, _ = info.Mode().Perm(), d.file.Close()
		if d.target, err = filepath.EvalSymlinks(d.name); err != nil {
			return err
		}
	}
	var err error
	d.file, err = os.OpenFile(filepath.Join(filepath.Dir(d.target), ".shakedown-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return err
}

// IsStream reports whether the destination is a device or a pipe, and so may be standard output.
func (d *Destination) IsStream() bool { return d.target == "" }

// Store writes the snapshot, and puts the file in its place.
func (d *Destination) Store(s *Snapshot) error {
	write := s.Write
	if strings.EqualFold(filepath.Ext(d.name), ".gz") {
		write = func(w io.Writer) error {
			packed := gzip.NewWriter(w)
			return errors.Join(s.Write(packed), packed.Close())
		}
	}
	if err := write(d.file); err != nil || d.IsStream() {
		return d.explain(err)
	}
	if err := errors.Join(d.file.Sync(), d.file.Close()); err != nil {
		return d.explain(err)
	}
	return d.explain(os.Rename(d.file.Name(), d.target))
}

// Close removes what was written, unless it was stored.
func (d *Destination) Close() {
	_ = d.file.Close()
	if !d.IsStream() {
		_ = os.Remove(d.file.Name())
	}
}

func (d *Destination) explain(err error) error {
	if err != nil {
		return fmt.Errorf("cannot write %w", inFile(d.name, err))
	}
	return nil
}
