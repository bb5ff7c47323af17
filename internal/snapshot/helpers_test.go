package snapshot

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	nodeYAML = "apiVersion: v1\nkind: Node\nmetadata:\n  name: n1\n"
	nodeJSON = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1"}}`
)

func readText(t *testing.T, text string) (*Snapshot, error) {
	t.Helper()
	return Read(t.Context(), []string{"-"}, strings.NewReader(text))
}

func mustRead(t *testing.T, text string) *Snapshot {
	t.Helper()
	s, err := readText(t, text)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return s
}

// besideANode reads documents along with the node that every input needs.
func besideANode(t *testing.T, documents ...string) *Snapshot {
	t.Helper()
	return mustRead(t, nodeYAML+"---\n"+strings.Join(documents, "\n---\n"))
}

func written(t *testing.T, s *Snapshot) string {
	t.Helper()
	var text strings.Builder
	NewWithT(t).Expect(s.Write(&text)).To(Succeed())
	return text.String()
}

// readBack writes a snapshot and reads it again. It keeps its FormatVersion, for comparison.
func readBack(t *testing.T, s *Snapshot) *Snapshot {
	t.Helper()
	again := mustRead(t, written(t, s))
	NewWithT(t).Expect(again.FormatVersion).To(Equal(schemaVersion))
	again.FormatVersion = s.FormatVersion
	return again
}

func sample(tb testing.TB, name string) string {
	tb.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	NewWithT(tb).Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	g, folder := NewWithT(t), t.TempDir()
	for name, content := range files {
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644)).To(Succeed())
	}
	return folder
}

func names[T Object](objects []T) []string {
	var all []string
	for _, o := range objects {
		all = append(all, strings.TrimPrefix(o.GetNamespace()+"/"+o.GetName(), "/"))
	}
	return all
}
