package output

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/shakedown/shakedown/internal/userfile"
	"github.com/shakedown/shakedown/reports"
)

const maxReportBytes = 64 << 20

// Saved is the path of a folder that a run has written to.
type Saved string

// Report reads the run's report.
func (s Saved) Report() (reports.Report, error) {
	return readReport(filepath.Join(string(s), reportFile))
}

// ReportAt reads a report, given either its folder or the file itself, under any name.
func ReportAt(path string) (reports.Report, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return Saved(path).Report()
	}
	return readReport(path)
}

func readReport(path string) (report reports.Report, err error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return report, fmt.Errorf("%w: name the folder that a run wrote to", err)
	case !info.Mode().IsRegular(): // a pipe has no size to hold against the limit
		return report, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxReportBytes:
		return report, fmt.Errorf("%s is over the limit of 64 MiB", path)
	}
	err = readFile(path, func(text io.Reader) error {
		report, err = reports.ReadJSON(text)
		return err
	})
	return report, err
}

// ReadHistory hands the run's history to read, and puts the file's name before any error.
func (s Saved) ReadHistory(read func(io.Reader) error) error {
	return readFile(filepath.Join(string(s), historyFile), read)
}

func readFile(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := read(userfile.Decode(file)); err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	return nil
}

// CopyWith writes the run's history, with another report, to another folder.
func (s Saved) CopyWith(report reports.Report, path string) error {
	own, _ := os.Stat(string(s))
	if other, err := os.Stat(path); err == nil && os.SameFile(own, other) {
		return unusable(path, errors.New("it is the one being read"))
	}
	if err := Check(path); err != nil {
		return err
	}
	folder, err := Open(path)
	if err != nil {
		return err
	}
	err = s.ReadHistory(func(history io.Reader) error {
		_, err := io.Copy(io.NewOffsetWriter(folder.history, 0), history) // over the header, which it has too
		return err
	})
	return errors.Join(err, folder.Save(report), folder.Close())
}
