package decode

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/testsupport/tier"
)

const nodeYAML = "apiVersion: v1\nkind: Node\nmetadata:\n  name: n1\n"

// discard is a Document that accepts anything.
type discard struct{}

func (discard) AddField(string, []byte) error { return nil }
func (discard) BeginItems() error             { return nil }
func (discard) AddItem(Value) error           { return nil }
func (discard) CheckNotCut(int) error         { return nil }
func (discard) EndObject(int) error           { return nil }
func (discard) EndArray() error               { return nil }

func read(t *testing.T, text string) error {
	t.Helper()
	unpacked, err := Unpack(t.Context(), strings.NewReader(text))
	if err != nil {
		return err
	}
	return Read(unpacked, func(int) Document { return discard{} })
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func aliasBomb(level string) string {
	var bomb strings.Builder
	bomb.WriteString(nodeYAML + "a0: &a0 {a: b}\n")
	for i := range 30 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d "+level+"\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	return bomb.String()
}

func TestInputPastALimitIsRefused(t *testing.T) {
	tier.Integration(t)
	long := strings.Repeat("a", MaxObjectBytes)
	for name, c := range map[string]struct {
		text string
		want error
	}{
		"JSON nesting":         {`{"a": ` + nested(maxDepth+1) + "}", errTooDeep},
		"YAML nesting":         {"a: " + nested(maxDepth+1), errTooDeep},
		"vast nesting":         {"a: " + nested(1_000_000), errTooDeep},
		"an alias loop":        {"a: &a [*a]", errTooDeep},
		"a merge loop":         {"a: &a {<<: *a}", errTooDeep},
		"an alias bomb":        {aliasBomb("[%s]"), ErrObjectTooLarge},
		"a merge bomb":         {aliasBomb("{<<: [%s]}"), errAliases},
		"a bomb by items":      {"items:\n- &a {apiVersion: v1, kind: A, a: " + long[:1<<20] + "}\n" + strings.Repeat("- *a\n", 100), errAliases},
		"a long JSON text":     {`{"a": "` + long + `"}`, ErrObjectTooLarge},
		"a long YAML line":     {"a: " + long, ErrObjectTooLarge},
		"many YAML lines":      {"a: |\n" + strings.Repeat(" "+long[:1<<10]+"\n", MaxObjectBytes>>10), ErrObjectTooLarge},
		"a gzip bomb":          {strings.Repeat(gzipped(strings.Repeat(strings.Repeat(" ", 1<<10)+"\n", 1<<12)), 100), errGzipRatio},
		"vast JSON nesting":    {`{"a": ` + nested(1_000_000) + "}", errTooDeep},
		"an endless JSON text": {`{"a": "` + long + long, ErrObjectTooLarge},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(read(t, c.text)).To(MatchError(c.want)) })
	}
}

func TestAListMayBeLargerThanAnObject(t *testing.T) {
	tier.Integration(t)
	g, item := NewWithT(t), `{"a": "`+strings.Repeat("a", MaxObjectBytes/2)+`"}`
	g.Expect(read(t, `{"items": [`+strings.Repeat(item+",", 3)+"{}]}")).To(Succeed())
	g.Expect(read(t, "items:\n"+strings.Repeat("- "+item+"\n", 3))).To(Succeed())
}

func TestBracketsInAStringAreNoNesting(t *testing.T) {
	NewWithT(t).Expect(read(t, `{"a": ["\"`+nested(2*maxDepth)+`"], "b": `+nested(maxDepth)+"}")).To(Succeed())
}

// To reach this limit by reading would take minutes, so the counter starts past it.
func TestReadingStopsAtTheLimitOfAFile(t *testing.T) {
	full := &meter{ctx: t.Context(), source: strings.NewReader("a"), bytes: MaxFileBytes + 1}
	NewWithT(t).Expect(io.Copy(io.Discard, full)).Error().To(MatchError(ErrFileTooLarge))
}
