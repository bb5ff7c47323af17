package config_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestThePublishedSchemaAndTheReaderAgree(t *testing.T) {
	g := NewWithT(t)
	text, err := os.ReadFile("../../docs/config.schema.json")
	g.Expect(err).NotTo(HaveOccurred())
	var schema jsonschema.Schema
	g.Expect(json.Unmarshal(text, &schema)).To(Succeed())
	published, err := schema.Resolve(nil)
	g.Expect(err).NotTo(HaveOccurred())

	// The reader lists its keys when it meets an unknown one.
	for path, keys := range map[string]map[string]*jsonschema.Schema{
		"x:": schema.Properties, "timing: {x: }": schema.Properties["timing"].Properties,
		"slos: {x: }": schema.Properties["slos"].Properties, "slos: {startup: {x: }}": schema.Defs["limits"].Properties,
	} {
		g.Expect(load(t, path)).Error().To(MatchError(HaveSuffix("use one of " + strings.Join(slices.Sorted(maps.Keys(keys)), ", "))))
	}
	for content, valid := range map[string]bool{
		sample(t, "v1.yaml"): true, sample(t, "v1-slos.yaml"): true, "slos:": true, "slos: {startup: {p99: 1.5s}}": true,
		"slos: {startup: {p99: 5}}": false, "slos: {startup: {p95: 5s}}": false, "slos: {startup: 5s}": false, "slos: {startup: {max: -1s}}": false,
		"slos: {startup: {max: }}": false, "schemaVersion: 2": false,
	} {
		var document any // as the validator takes it
		g.Expect(yaml.Unmarshal([]byte(content), &document)).To(Succeed())
		_, err := load(t, content)
		g.Expect([]bool{err == nil, published.Validate(document) == nil}).To(HaveEach(valid), content)
	}
}
