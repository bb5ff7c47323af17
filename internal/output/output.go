// Package output owns the folder that a run writes to.
package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/shakedown/shakedown/reports"
)

const (
	reportFile  = "report.json"
	junitFile   = "junit.xml"
	historyFile = "history.jsonl"
	summaryFile = "summary.md"
	pageFile    = "report.html"
	logsFolder  = "logs"
	// earlierFolder holds a folder for each earlier run.
	earlierFolder = "earlier"
)

// A Folder is an output folder that this run alone writes to.
type Folder struct {
	// Path is absolute.
	Path    string
	lock    *flock.Flock
	history *os.File
	// held has the early entries of specs that are still running.
	held map[string]*os.File
}

// Check returns the error that Open would, as far as that can be known without changing anything.
func Check(path string) error {
	if path == "" {
		return unusable(path, errors.New("the name is empty"))
	}
	existing := path
	for !exists(existing) && existing != filepath.Dir(existing) {
		existing = filepath.Dir(existing)
	}
	probe, err := os.CreateTemp(existing, ".shakedown-")
	if err != nil {
		return unusable(path, err)
	}
	if err := errors.Join(probe.Close(), os.Remove(probe.Name())); err != nil {
		return unusable(path, err)
	}
	if exists(filepath.Join(path, logsFolder)) && !exists(filepath.Join(path, historyFile)) {
		return unusable(path, errors.New("it has a logs folder that is not ours"))
	}
	return nil
}

// Open takes the folder for a run, making it if need be, and moves an earlier run's files aside.
func Open(path string) (*Folder, error) {
	folder, err := take(path)
	if err != nil {
		return nil, err
	}
	if folder.history, err = os.Create(folder.file(historyFile)); err == nil {
		err = errors.Join(reports.WriteHistoryHeader(folder.history), os.Mkdir(folder.file(logsFolder), 0o755))
	}
	if err != nil {
		_ = folder.Close()
		return nil, unusable(path, err)
	}
	return folder, nil
}

func take(path string) (*Folder, error) {
	absolute, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(absolute, 0o755)
	}
	if err != nil {
		return nil, unusable(path, err)
	}
	folder := &Folder{Path: absolute, held: map[string]*os.File{}, lock: flock.New(absolute, flock.SetFlag(os.O_RDONLY))}
	if locked, err := folder.lock.TryLock(); err == nil && !locked { // some file systems have no locks
		return nil, unusable(path, errors.New("another run is writing to it"))
	}
	if err := folder.moveAside(); err != nil {
		_ = folder.lock.Close()
		return nil, unusable(path, err)
	}
	return folder, nil
}

func (f *Folder) moveAside() error {
	earlier := slices.DeleteFunc([]string{reportFile, junitFile, summaryFile, pageFile, logsFolder, historyFile}, func(name string) bool { return !exists(f.file(name)) })
	if len(earlier) == 0 {
		return nil
	}
	info, err := os.Lstat(f.file(earlier[0]))
	if err != nil {
		return err
	}
	base := filepath.Join(f.file(earlierFolder), info.ModTime().UTC().Format("2006-01-02T150405Z"))
	destination := base
	for n := 2; exists(destination); n++ {
		destination = fmt.Sprintf("%s-%d", base, n)
	}
	if err := os.MkdirAll(destination, 0o755); err != nil {
		return err
	}
	for _, name := range earlier {
		if err := os.Rename(f.file(name), filepath.Join(destination, name)); err != nil {
			return err
		}
	}
	return nil
}

// CreateLog makes a file among the logs.
func (f *Folder) CreateLog(name string) (*os.File, error) {
	return os.Create(filepath.Join(f.file(logsFolder), name))
}

// Close lets another run have the folder.
func (f *Folder) Close() error { return errors.Join(f.history.Close(), f.lock.Close()) }

func (f *Folder) file(name string) string { return filepath.Join(f.Path, name) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func unusable(path string, cause error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathErr.Err
	}
	return fmt.Errorf("cannot use the output folder %q (%w): name another with --out", path, cause)
}
