package output

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/shakedown/shakedown/internal/host/userfile"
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

// ScanHistory hands over the run's history an entry at a time, and puts the file's name before any error.
func (s Saved) ScanHistory(observe func(reports.Entry)) error {
	return s.readHistory(func(history io.Reader) error { return reports.ScanHistory(history, observe) })
}

// KilledWithinALine is true of the error that reading the history of a killed run may end with. All before that line is whole.
func KilledWithinALine(report reports.Report, err error) bool {
	return errors.Is(err, io.ErrUnexpectedEOF) && report.Unfinished
}

func (s Saved) readHistory(read func(io.Reader) error) error {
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
