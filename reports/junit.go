package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
)

type junitSuite struct {
	XMLName    xml.Name        `xml:"testsuite"`
	Name       string          `xml:"name,attr"`
	Tests      int             `xml:"tests,attr"`
	Failures   int             `xml:"failures,attr"`
	Errors     int             `xml:"errors,attr"`
	Skipped    int             `xml:"skipped,attr"`
	Time       float64         `xml:"time,attr"`
	Timestamp  string          `xml:"timestamp,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
	Output     string          `xml:"system-out,omitempty"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Time    float64    `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the report as JUnit XML. A spec is a case, and so is an SLO with a limit, and a finding.
// An inconclusive one is an error. So is trouble outside the specs, as a case named "run": only a run that passed looks green.
func (r Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{
		Name:      "shakedown",
		Failures:  r.Count(Fail),
		Errors:    r.Count(Inconclusive),
		Skipped:   r.Count(Skipped),
		Time:      float64(r.Seconds),
		Timestamp: r.StartedAt.UTC().Format("2006-01-02T15:04:05"),
	}
	suite.Properties = []junitProperty{{"cluster", r.Cluster.Type + " " + r.Cluster.Version}}
	if r.OpenStack != nil {
		suite.Properties = append(suite.Properties, junitProperty{"openstack", r.OpenStack.String()})
	}
	for _, spec := range r.Specs {
		suite.Cases = append(suite.Cases, spec.junitCase())
	}
	for _, slo := range r.SLOs {
		switch slo.Verdict {
		case "":
			continue
		case Fail:
			suite.Failures++
		case Inconclusive:
			suite.Errors++
		}
		suite.Cases = append(suite.Cases, Spec{ID: "slo/" + slo.Name, Verdict: slo.Verdict, Reason: slo.Reason}.junitCase())
	}
	if r.Rehearsal != nil {
		suite.addRehearsal(r)
	}
	trouble := slices.Concat(r.Problems, r.Leftovers)
	if len(trouble) == 0 && r.Verdict != Pass && suite.Failures+suite.Errors == 0 {
		trouble = []string{"the run is " + string(r.Verdict)}
	}
	if len(trouble) > 0 {
		text := strings.Join(trouble, "\n")
		headline, _, _ := strings.Cut(text, "\n")
		suite.Errors++
		suite.Cases = append(suite.Cases, junitCase{Name: "run", Class: "shakedown", Error: &junitNote{headline, text}})
	}
	suite.Tests = len(suite.Cases)

	body, err := xml.MarshalIndent(suite, "  ", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s<testsuites>\n%s\n</testsuites>\n", xml.Header, body)
	return err
}

func (s Spec) junitCase() junitCase {
	area, _, _ := strings.Cut(s.ID, "/")
	result := junitCase{Name: s.ID, Class: "shakedown." + area, Time: float64(s.Seconds)}
	for _, m := range s.Measurements {
		result.Output += fmt.Sprintf("%s: %s from %s to %s, window %s\n", m.Name, m.Seconds, m.From, m.To, m.Window)
	}
	for _, note := range s.Notes {
		result.Output += "note: " + note + "\n"
	}
	note := &junitNote{s.Reason, s.Detail}
	if s.Again != "" {
		note.Text += "\nagain: " + s.Again
	}
	switch s.Verdict {
	case Pass:
	case Skipped:
		result.Skipped = note
	case Fail:
		result.Failure = note
	default:
		result.Error = note
	}
	return result
}
