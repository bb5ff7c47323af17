package runner

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/shakedown/shakedown/reports"
)

// A part is a report, and the folder that it was read from.
type part struct {
	folder string
	reports.Report
}

// relativeTo returns the report with paths to its logs and evidence that are relative to another folder.
func (p part) relativeTo(other string) reports.Report {
	p.Specs = slices.Clone(p.Specs)
	for i := range p.Specs {
		spec := &p.Specs[i]
		moved := p.pathFrom(other, spec.Evidence)
		if text, endsWithPath := strings.CutSuffix(spec.Detail, spec.Evidence); endsWithPath {
			spec.Detail = text + moved
		}
		spec.Evidence = moved
		spec.Logs = p.pathFrom(other, spec.Logs)
	}
	return p.Report
}

// pathFrom turns a path within the part's folder into one that starts from another folder.
func (p part) pathFrom(other, path string) string {
	from, _ := filepath.Abs(other)
	to, _ := filepath.Abs(filepath.Join(p.folder, path))
	if relative, err := filepath.Rel(from, to); err == nil && path != "" {
		return relative
	}
	return path
}
