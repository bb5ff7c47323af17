// Package sonobuoy hands the outcome of a run to Sonobuoy's worker, which shares a folder with us,
// and sends on the archive that a file named "done" there points to.
package sonobuoy

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/shakedown/shakedown/internal/output"
	"github.com/shakedown/shakedown/reports"
)

const (
	// The worker tells an archive by its extension.
	archiveFile = "shakedown.tar.gz"
	doneFile    = "done"
	// verdictFile is the result-files of docs/sonobuoy.yaml. Sonobuoy reads each file of that name at any depth,
	// so "junit.xml" would bring in those of earlier runs.
	verdictFile = "sonobuoy.xml"
)

// Results returns the shared folder, or "" unless the plugin's definition asks for a hand-over.
// Sonobuoy takes the first one as final, so a plugin that is a script of several commands must get none unasked.
func Results() string {
	if os.Getenv("SHAKEDOWN_SONOBUOY") != "true" {
		return ""
	}
	return os.Getenv("SONOBUOY_RESULTS_DIR")
}

// An Outcome is how the command ended.
type Outcome struct {
	Began    time.Time
	ExitCode int
	// Refusal is why nothing was started, or nil.
	Refusal error
	// Out is the output folder that was asked for. It may be missing, or hold only an earlier run.
	Out string
}

// HandOver gives Sonobuoy a failure for every outcome but a run that passed.
func HandOver(results string, outcome Outcome) error {
	archive, err := filepath.Abs(filepath.Join(results, archiveFile))
	if err != nil {
		return err
	}
	// The output folder may be the shared one, so nothing is written there while it is read.
	var packed bytes.Buffer
	if err := outcome.pack(&packed); err != nil {
		return err
	}
	if err := os.WriteFile(archive, packed.Bytes(), 0o644); err != nil {
		return err
	}
	partial := filepath.Join(results, doneFile+".partial")
	if err := os.WriteFile(partial, []byte(archive), 0o644); err != nil {
		return err
	}
	return os.Rename(partial, filepath.Join(results, doneFile))
}

func (o Outcome) pack(w io.Writer) error {
	zipper := gzip.NewWriter(w)
	archive := tar.NewWriter(zipper)
	report, err := o.report()
	if err != nil {
		report = reports.Report{Verdict: reports.Inconclusive, StartedAt: o.Began, Problems: []string{err.Error()}}
	} else if err := archive.AddFS(os.DirFS(o.Out)); err != nil {
		return err
	}
	var verdict bytes.Buffer
	if err := report.WriteJUnit(&verdict); err != nil {
		return err
	}
	header := &tar.Header{Name: verdictFile, Mode: 0o644, Size: int64(verdict.Len()), ModTime: time.Now()}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = verdict.WriteTo(archive)
	return errors.Join(err, archive.Close(), zipper.Close())
}

// report returns the one that this command wrote, or why there is none.
func (o Outcome) report() (reports.Report, error) {
	if o.Refusal != nil {
		return reports.Report{}, fmt.Errorf("refused: %w", o.Refusal)
	}
	report, err := output.Saved(o.Out).Report()
	if err != nil || report.StartedAt.Before(o.Began) {
		return reports.Report{}, fmt.Errorf("shakedown exited with %d, and left no report of a run: see the pod's log", o.ExitCode)
	}
	if o.ExitCode != 0 && report.Verdict == reports.Pass {
		report.Problems = append(report.Problems, fmt.Sprintf("shakedown exited with %d: see the pod's log", o.ExitCode))
	}
	return report, nil
}
