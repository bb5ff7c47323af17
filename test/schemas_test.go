//go:build linux

package test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/reports"
)

// A published schema is "report" or "history".
type published string

func (p published) load(g Gomega) *jsonschema.Schema {
	text, err := os.ReadFile("../docs/" + string(p) + ".schema.json")
	g.Expect(err).NotTo(HaveOccurred())
	var schema jsonschema.Schema
	g.Expect(json.Unmarshal(text, &schema)).To(Succeed())
	return &schema
}

// validate returns what is wrong with the first of the JSON values in content that breaks the schema.
func (p published) validate(g Gomega, content []byte) error {
	schema, err := p.load(g).Resolve(nil)
	g.Expect(err).NotTo(HaveOccurred())
	for decoder := json.NewDecoder(bytes.NewReader(content)); decoder.More() && err == nil; {
		var value any // as the validator takes it
		g.Expect(decoder.Decode(&value)).To(Succeed())
		err = schema.Validate(value)
	}
	return err
}

func TestStoredReportsAndHistoriesKeepToTheSchemas(t *testing.T) {
	g := NewWithT(t)
	for schema, name := range map[published]string{"report": "report.json", "history": "history.jsonl"} {
		samples, _ := filepath.Glob(storedSample("*/" + name))
		g.Expect(samples).NotTo(BeEmpty())
		for _, sample := range samples {
			content, err := os.ReadFile(sample)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(schema.validate(g, content)).To(Succeed(), sample)
		}
	}
}

func TestTheSchemasRefuseWhatIsWrong(t *testing.T) {
	g := NewWithT(t)
	report, err := os.ReadFile(storedSample("v1/report.json"))
	g.Expect(err).NotTo(HaveOccurred())
	for old, wrong := range map[string]string{
		`"schemaVersion": 1`: `"schemaVersion": 2`, `"verdict": "pass"`: `"verdict": "green"`, `"specs"`: `"tests"`, `"seconds": 6.54`: `"seconds": "6.54s"`,
	} {
		g.Expect(published("report").validate(g, bytes.Replace(report, []byte(old), []byte(wrong), 1))).NotTo(Succeed(), wrong)
	}
	for _, line := range []string{
		`{"schemaVersion": 2}`, `{"spec": "a/b", "at": 1}`, `{"at": 1, "step": "wait"}`,
		`{"spec": "a/b", "at": 1, "fault": {"name": "cordon", "stage": "done"}}`,
	} {
		g.Expect(published("history").validate(g, []byte(line))).NotTo(Succeed(), line)
	}
}

func TestTheSchemasHaveEveryFieldThatIsWritten(t *testing.T) {
	g := NewWithT(t)
	report, history := published("report").load(g), published("history").load(g)
	describes(g, maps.Clone(report.Defs), report, reflect.TypeFor[reports.Report]())
	describes(g, maps.Clone(history.Defs), history.Defs["entry"], reflect.TypeFor[reports.Entry]())
}

// describes holds a schema against one of our types. It takes each definition out as it meets it, since a finding holds findings.
func describes(g Gomega, definitions map[string]*jsonschema.Schema, schema *jsonschema.Schema, typ reflect.Type) {
	if name, refers := strings.CutPrefix(schema.Ref, "#/$defs/"); refers {
		if schema = definitions[name]; schema == nil {
			return
		}
		delete(definitions, name)
	}
	switch {
	case typ.Kind() == reflect.Pointer:
		describes(g, definitions, schema, typ.Elem())
	case typ.Kind() == reflect.Slice:
		describes(g, definitions, schema.Items, typ.Elem())
	case typ.Kind() == reflect.Struct && typ.PkgPath() == reflect.TypeFor[reports.Report]().PkgPath():
		var always []string
		fields := map[string]reflect.Type{}
		for _, field := range reflect.VisibleFields(typ) {
			name, _, omissible := strings.Cut(field.Tag.Get("json"), ",")
			if field.Anonymous {
				continue
			}
			fields[name] = field.Type
			// The first release did not write these, and its files must stay valid.
			added := slices.Contains([]string{"Report.unfinished", "Fault.probe"}, typ.Name()+"."+name)
			if !omissible && !added && len(field.Index) == 1 {
				always = append(always, name)
			}
		}
		g.Expect(slices.Collect(maps.Keys(schema.Properties))).To(ConsistOf(slices.Collect(maps.Keys(fields))), typ.Name())
		g.Expect(schema.Required).To(ConsistOf(always), typ.Name())
		for name, field := range fields {
			describes(g, definitions, schema.Properties[name], field)
		}
	}
}
