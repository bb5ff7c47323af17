package reports

import (
	"fmt"
	"strings"
)

func (s *junitSuite) addRehearsal(r Report) {
	rehearsal := r.Rehearsal
	class := "shakedown." + rehearsal.Drill
	s.Properties = append(s.Properties, junitProperty{"drill", rehearsal.Drill}, junitProperty{"from", rehearsal.From}, junitProperty{"to", rehearsal.To})
	s.Output = strings.Join(rehearsal.WaiverNotes, "\n")
	// Many CI systems take a file with no case for a broken job.
	if len(r.Findings) == 0 && r.Verdict == Pass {
		s.Cases = append(s.Cases, junitCase{Name: "rehearsal", Class: class})
	}
	for _, f := range r.Findings {
		result := junitCase{Name: f.Code + " " + f.Object, Class: class}
		text := f.junitText(rehearsal.Repeats)
		headline, _, _ := strings.Cut(f.Message, "\n")
		switch {
		case f.Particulars != nil && f.Waiver != nil:
			s.Skipped++
			result.Skipped = &junitNote{f.Waiver.Reason, text}
		case f.Severity == "blocker", f.Severity == "risk" && rehearsal.FailOn == "risk":
			s.Failures++
			result.Failure = &junitNote{headline, text}
		case f.Severity == "risk":
			result.Output = text
		default:
			s.Errors++
			result.Error = &junitNote{headline, text}
		}
		s.Cases = append(s.Cases, result)
	}
}

func (f Finding) junitText(repeats int) string {
	lines := []string{f.Severity + ": " + f.Message}
	if f.Fix != "" {
		lines = append(lines, "fix: "+f.Fix)
	}
	if f.Particulars == nil {
		return strings.Join(lines, "\n")
	}
	if len(f.Nodes) > 0 {
		lines = append(lines, "nodes: "+strings.Join(f.Nodes, ", "))
	}
	if len(f.Services) > 0 {
		lines = append(lines, "services: "+strings.Join(f.Services, ", "))
	}
	if repeats > 1 {
		lines = append(lines, fmt.Sprintf("seen in %d of %d", f.Seen, repeats))
	}
	if f.Waiver != nil {
		lines = append(lines, fmt.Sprintf("waived through %s: %s", f.Waiver.Expires, f.Waiver.Reason))
	}
	for _, caused := range f.Caused {
		text := fmt.Sprintf("forcing past it caused %s %s\n%s", caused.Code, caused.Object, caused.junitText(repeats))
		lines = append(lines, strings.ReplaceAll(text, "\n", "\n  "))
	}
	return strings.Join(lines, "\n")
}
